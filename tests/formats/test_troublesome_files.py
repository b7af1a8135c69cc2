"""Files of the kinds that other taggers misread, each with its right value."""

import csv
import io
import json

import pytest

import spanwise
from spanwise.errors import DataError, DataWarning
from spanwise.formats import dump, read, read_scored
from tests.formats.samples import FILES, SAMPLES, load, pairs, save

pytestmark = pytest.mark.filterwarnings("error")


def record(text, *spans, **fields):
    keys = ("start", "end", "label")
    spans = [dict(zip(keys, span, strict=True)) for span in spans]
    return json.dumps({"text": text, "spans": spans} | fields) + "\n"


@pytest.mark.parametrize(
    ("name", "tokens", "spans"),
    [
        ("hash-tokens-no-final-newline.conll", [4, 2], ["#Oslo", "Nora Vale"]),
        ("token-with-space.conll", [4], ["New York"]),
        ("adjacent-iobes.conll", [7], ["Nora Vale", "Omar Reed", "Ida", "Bo"]),
        ("iob1-docstart-crlf.conll", [3], ["Oslo", "Bergen"]),
        ("doccano-utf16.jsonl", [0], ["Nora Vale"]),
    ],
)
def test_files_give_their_tokens_and_spans(name, tokens, spans):
    docs = read(FILES / name)
    assert [len(doc.tokens or ()) for doc in docs] == tokens
    assert [span.text for doc in docs for span in doc.spans] == spans


def test_a_missing_tag_is_refused():
    with pytest.raises(DataError, match=r"missing-tag\.conll, line 2: "):
        read(FILES / "missing-tag.conll")


def test_overlapping_spans_survive_json_lines():
    docs = read(FILES / "overlapping-spans.jsonl")
    dump(docs, stream := io.StringIO(), "jsonl")
    written = json.loads(stream.getvalue())["spans"]
    assert [span["text"] for span in written] == ["Bank of Norway", "Norway"]


@pytest.mark.parametrize(
    ("name", "report", "learnt"),
    [
        ("span-inside-a-word.jsonl", "line 1: 'Nora' .* became 'Norabel'", ["LOC", "PER"]),
        ("overlapping-spans.jsonl", "line 1: 'Norway' overlaps 'Bank of Norway'", ["ORG"]),
    ],
)
def test_training_says_what_it_did_with_a_span(tmp_path, name, report, learnt):
    settings = {"out": tmp_path / "model", "encoder": "compact", "epochs": 1, "threads": 1}
    with pytest.warns(DataWarning, match=report):
        model = spanwise.train(FILES / name, dev=FILES / name, **settings)
    assert model.labels == learnt


def test_a_span_inside_a_word_is_kept_and_columns_cut_the_word():
    docs = read(FILES / "span-inside-a-word.jsonl")
    assert pairs(docs[0].spans) == [("Nora", "PER"), ("Oslo", "LOC")]
    with pytest.warns(DataWarning) as caught:
        dump(docs, stream := io.StringIO(), "conll")
    assert str(caught[0].message).endswith("line 1: a word is cut at the edge of a span: 'Nora'")
    assert stream.getvalue().startswith("Nora\tB-PER\nbel\tO\n")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("text", ['"\tO\n12"\tB-SIZE\n,\tO\n\nOslo\tB-LOC\n', SAMPLES["mtod"]])
def test_a_table_saved_by_a_csv_library(tmp_path, text, quoting):
    writer = csv.writer(stream := io.StringIO(), dialect="excel-tab", quoting=quoting)
    writer.writerows(line.split("\t") for line in text.splitlines())
    with pytest.warns(DataWarning, match="quotes are removed"):
        docs = load(tmp_path, stream.getvalue())
    assert docs == load(tmp_path, text)


@pytest.mark.parametrize("tokens", [['"hi"', "x"], ['""', "x"], ['""""', '"']])
def test_quotes_that_no_csv_library_wrote_are_text(tmp_path, tokens):
    [doc] = load(tmp_path, "".join(f"{token}\tO\n" for token in tokens))
    assert doc.text == " ".join(tokens)


@pytest.mark.parametrize("header", ["token\ttag\n", "Word Label\n\n", "tokens\tner_tags\n"])
def test_a_header_row_is_passed_over(tmp_path, header):
    rows = "word\tB-X\ntag\tO\n"
    assert load(tmp_path, header + rows) == load(tmp_path, rows)


@pytest.mark.parametrize("name", ["a.csv", "a.conll"])
@pytest.mark.parametrize("text", ["token,tag\nNora,B-PER\nleft,O\n", "Nora;B-PER\nleft;O\n"])
def test_commas_or_semicolons_may_part_the_columns(tmp_path, name, text):
    assert load(tmp_path, text, name) == load(tmp_path, "Nora B-PER\nleft O\n")


def test_conllevals_boundary_row_ends_a_sentence(tmp_path):
    gold, _ = read_scored(save(tmp_path, "a B-X B-X\n-X- B-X B-X\nb B-X O\n"))
    assert [doc.text for doc in gold] == ["a", "b"]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("他 叫 José Ángel 吗", "他叫José Ángel吗"),
        ("他 叫 做 Лев Толстой 的 人", "他叫做Лев Толстой的人"),
        ("买 了 Ａ Ｂ 两个 2 3 G", "买了ＡＢ两个2 3G"),
        ("コーヒー A を", "コーヒーAを"),
    ],
)
def test_foreign_words_in_an_unspaced_script_stay_apart(tmp_path, words, text):
    assert load(tmp_path, words, format="words")[0].text == text


def test_offsets_written_as_whole_floats(tmp_path):
    assert load(tmp_path, record("Zoé", (0.0, 3.0, "X"))) == load(
        tmp_path, record("Zoé", (0, 3, "X"))
    )
    with pytest.raises(DataError, match="make it an integer"):
        load(tmp_path, record("Zoé", (0, 2.5, "X")))


def test_spaces_around_names_make_no_new_labels(tmp_path):
    with pytest.warns(DataWarning, match="around a label"):
        [doc] = load(tmp_path, record("Zoé", (0, 3, " PER "), intent="greet\n"))
    assert (doc.spans[0].label, doc.intent) == ("PER", "greet")


def test_offsets_of_another_normal_form_are_noticed(tmp_path):
    with pytest.warns(DataWarning, match="line 1: a span parts a letter from its accent"):
        load(tmp_path, record("Zoe\u0301 left", (0, 3, "PER")))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_array", [False, True])
def test_json_may_be_laid_out_in_any_way(tmp_path, indent, is_array):
    value = json.loads(SAMPLES["jsonl"])
    text = json.dumps([value] if is_array else value, indent=indent)
    assert load(tmp_path, text, "a.json") == load(tmp_path, SAMPLES["jsonl"])
