"""Mentions without offsets, inline tags, the forms that become records, and bad spans."""

import json
import random
import re
import warnings

import pytest
from typer.testing import CliRunner

import spanwise
from spanwise.cli import app
from spanwise.errors import DataError, DataWarning
from spanwise.formats import read
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with
from spanwise.training.validation import split_dev
from tests.formats.samples import FILES, damaged, load, make, marked, save

pytestmark = pytest.mark.filterwarnings("error::spanwise.errors.DataWarning")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("expected", "mentions"),
    [
        ("[Al P] Also met [Al P]", "Al <> P"),
        ("[17 N] in 2017", "17 <> N"),
        ("[US C] and us", "US <> C"),
        ("[Oslo University O] in [Oslo L]", "Oslo <> L|Oslo University <> O"),
        ("[[Oslo L] University O]", "Oslo <> L|Oslo University <> O"),
        ("[Jordan P] saw [Jordan C]", "Jordan <> P|Jordan <> C"),
        ("[Bo P] and [Bo P] and [Bo P]", "Bo <> P|Bo <> P"),
        ("İ paid [$100. 00 M] at [Bo’s\nCafé O]", "$100.00 <> M|bo's café <> O"),
        ("我在[杭州 L]住", "杭州 <> L"),
        ("[서울 L]에 간다", "서울 <> L"),
    ],
)
def test_where_a_mention_is_marked(tmp_path, expected, mentions):
    warnings.filterwarnings("ignore", ".*inside a word")
    record = {"text": re.sub(r"\[| \w\]", "", expected), "entities": mentions.split("|")}
    assert marked(load(tmp_path, lines(record))) == [expected]


def test_a_file_decides_which_of_a_pair_is_the_label(tmp_path):
    records = [
        {"text": "a person, Bo", "entities": [["person", "Bo"]]},
        {"text": "Ada", "entities": [["person", "Ada"]]},
    ]
    assert marked(load(tmp_path, lines(*records))) == ["a person, [Bo person]", "[Ada person]"]


def test_a_table_of_a_language_models_answers(tmp_path):
    table = "input,output\nAda left,\"['Ada <> given name', '']\"\nNobody did,[]\n"
    for title in "", "Labels of May\n\n":
        docs = load(tmp_path, title + table, "a.csv")
        assert marked(docs) == ["[Ada given name] left", "Nobody did"]


GOOD = {"start": 0, "end": 3, "label": "P", "text": "Ada"}
BAD = [GOOD | {"text": "Eve"}, GOOD, GOOD | {"start": 50, "end": 53}]
REGIONS = [{"type": "labels", "value": span | {"labels": ["P"]}} for span in BAD]
WITH_TWO_BAD_SPANS = {
    "jsonl": lines({"text": "Ada left", "spans": BAD}),
    "records": lines({"text": "Ada left", "entities": ["Ada <> P", "Eve <> P", "lef <> P"]}),
    "doccano": lines({"text": "Ada left", "label": [[0, 3, "P"], [5, 60, "P"], [4, 2, "P"]]}),
    "label-studio": lines({"data": {"text": "Ada left"}, "annotations": [{"result": REGIONS}]}),
    "inline": "</P1><P1>Ada</P1> <P1>left\n".replace("P1", "PER"),
    "brat": "T1\tP 0 3\tEve\nT2\tP 0 3\tAda\nT3\tP 50 53\n",
}


@pytest.mark.parametrize("format", WITH_TWO_BAD_SPANS)
def test_bad_spans_are_listed_together_or_left_out(tmp_path, format):
    save(tmp_path, "Ada left", "a.txt")
    path = save(tmp_path, WITH_TWO_BAD_SPANS[format], "a.ann")
    listed = r"(?s)a\.ann, line \d.*\n.*a\.ann, line \d"
    with pytest.raises(DataError, match=listed + r".*\n2 bad spans .*--skip-bad"):
        read(path, format=format)
    with pytest.warns(DataWarning, match=listed):
        [doc] = read(path, format=format, skip_bad=True)
    assert (doc.text, [span.text for span in doc.spans]) == ("Ada left", ["Ada"])


@pytest.mark.parametrize("command", ["convert FILE", "check FILE", "eval FILE --predicted FILE"])
def test_commands_go_on_without_bad_spans(tmp_path, command):
    path = save(tmp_path, WITH_TWO_BAD_SPANS["records"], "a.jsonl")
    arguments = [str(path) if word == "FILE" else word for word in command.split()]
    for extra, status in ([], 2), (["--skip-bad"], 0):
        result = CliRunner().invoke(app, arguments + extra)
        assert result.exit_code == status
        assert re.search(r"does not have 'Eve'.*\n.*does not have 'lef'", result.stderr)


@pytest.mark.slow
def test_few_spans_train_without_dev_data(tmp_path):
    text = (FILES / "few-spans.jsonl").read_text() + WITH_TWO_BAD_SPANS["jsonl"].replace(
        "P", "DRUG"
    )
    with pytest.warns(DataWarning, match="2 bad spans"):
        model = spanwise.train(
            save(tmp_path, text), out=tmp_path / "m", encoder="compact", epochs=1, skip_bad=True
        )
    assert model.labels == ["DRUG"]
    docs = read(FILES / "few-spans.jsonl")
    assert all(any(doc.spans for doc in part) for part in split_dev(docs, 0.1))
    one = [make("Ada", [(0, 3, "P")]), *(make(f"text {n}") for n in range(20))]
    assert split_dev(one, 0.1) == (one, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<PER>Ada</PER> &amp; <b>Bo</b> <a@b.c>\n<LOC>Oslo</LOC>",
            "[Ada PER] & Bo <a@b.c>|[Oslo LOC]",
        ),
        ("<ORG><LOC>Oslo</LOC> Opera</ORG> AT&T 1 < 2", "[[Oslo LOC] Opera ORG] AT&T 1 < 2"),
        ("see <e label='a b'>New\nYork</e>\nnow", "see [New\nYork a b]|now"),
        ('at <b_enamex type="LOC" alt="x">Oslo<e_enamex>', "at [Oslo LOC]"),
        ("<all>\n<row><Nr>5</Nr> <St>Elm</St></row>\n</all>", "[5 Nr] [Elm St]"),
        (
            '<?xml version="1.0"?>\n<DOC>\n<DOCNO> 7 </DOCNO>\n<TEXT>\n<p>\nOn\n'
            '<TIMEX TYPE="DATE">Monday</TIMEX> it\nrained.\n<p>\nYes.\n</TEXT>\n</DOC>',
            "On\n[Monday DATE] it\nrained.|Yes.",
        ),
        ("<li> <START> Ada &amp; Bo <END> </li>\n\nno", "<li> [Ada &amp; Bo ENTITY] </li>|no"),
    ],
)
def test_inline_tags(tmp_path, text, expected):
    warnings.filterwarnings("ignore", ".*taken for layout.*'row'")
    assert marked(load(tmp_path, text)) == expected.split("|")


def test_inline_documents_know_their_lines_and_other_xml_is_not_taken_for_them(tmp_path):
    docs = load(tmp_path, "\n<X>a\nb</X> c\n\n<X>d</X> e\n")
    assert [doc.source.line for doc in docs] == [2, 5]
    with pytest.raises(DataError, match=r"format is not clear|not word/tag"):
        load(tmp_path, "<passage>\n  <offset>0</offset><words>Ada left</words>\n</passage>\n")


def test_pubtator(tmp_path):
    text = (FILES / "pubtator.txt").read_text()
    with pytest.warns(DataWarning, match="line 11: relations are left out"):
        docs = load(tmp_path, text.rstrip() + "\n\n102\tCID\tD1\tD2\n")
    assert marked(docs) == [
        "[Nora Vale PER] moved to [Oslo LOC]. She likes [Bergen LOC].",
        "Call [Raj PER] today. Nothing else.",
    ]
    assert docs[1].meta == {"id": "102"}
    assert load(tmp_path, text.replace("\n", "  \n")) == docs
    assert marked(load(tmp_path, "1|t|A \n1|a|Bo\n1\t3\t5\tBo\tP\n")) == ["A  [Bo P]"]
    warnings.simplefilter("ignore", DataWarning)
    generator, sources = random.Random(0), []
    for _ in range(100):
        try:
            load(tmp_path, damaged(text, generator))
        except DataError as error:
            sources.append(error.source)
    assert sources
    assert None not in sources


def test_a_docbin(tmp_path):
    tokens, vocab = pytest.importorskip("spacy.tokens"), pytest.importorskip("spacy.vocab")
    docs = read(FILES / "docbin.spacy")
    assert marked(docs) == marked(read(FILES / "llm-mentions.jsonl"))
    assert len(docs[0].tokens) == 6
    grouped, bare = (tokens.Doc(vocab.Vocab(), ["🎉", " ", "Oslo", "Opera"]) for _ in range(2))
    grouped.spans["sc"] = [tokens.Span(grouped, 2, 4, "ORG"), tokens.Span(grouped, 2, 3, "LOC")]
    grouped.cats = {"cheer": 1.0, "ask": 0.0}
    tokens.DocBin(docs=[grouped, bare]).to_disk(tmp_path / "a.spacy")
    with pytest.warns(DataWarning, match="nobody has annotated"):
        [doc] = read(tmp_path / "a.spacy")
    assert (marked([doc]), doc.intent) == (["🎉   [[Oslo LOC] Opera ORG] "], "cheer")
    with pytest.raises(DataError, match="not a whole DocBin"):
        load(tmp_path, "text", "b.spacy")


def test_azure_counts_utf16_units_and_may_have_intents_alone(tmp_path):
    assert {doc.intent for doc in read(FILES / "azure-clu.json")} == {"Note"}
    span = {"category": "L", "offset": 3, "length": 2}
    record = {"text": "🎉在杭州住", "intent": "None", "entities": [span]}
    assert marked(load(tmp_path, lines([record]))) == ["🎉在[杭州 L]住"]
    project = {"assets": {"utterances": [record | {"entities": []}]}}
    assert load(tmp_path, lines(project))[0].intent == "None"


def test_a_manifest_with_a_second_job_and_an_unlabelled_text(tmp_path):
    first = json.loads((FILES / "sagemaker.manifest").read_text().splitlines()[1])
    again = {"annotations": {"entities": [{"label": "V", "startOffset": 0, "endOffset": 4}]}}
    text = lines({"source": "Not yet."}, first | {"again": again, "again-metadata": {}})
    with pytest.warns(DataWarning, match="the last is read|nobody has annotated"):
        assert marked(load(tmp_path, text)) == ["[Call V] Raj today."]


def test_only_lines_with_a_dash_are_rasas_examples(tmp_path):
    text = "nlu:\n- intent: a\n  examples: |\n    # - old\n    - # 1 please\n"
    assert marked(load(tmp_path, text, "a.yml")) == ["# 1 please"]
    with pytest.warns(DataWarning, match="line 6: a line without a dash"):
        assert len(load(tmp_path, text + "    hello\n", "a.yml")) == 1


def test_label_studios_ids_of_predictions(tmp_path):
    task = {"data": {"text": "Ada"}, "annotations": [{"result": REGIONS[1:2]}], "predictions": [9]}
    path = save(tmp_path, lines([task]))
    assert marked(read(path)) == ["[Ada P]"]
    with pytest.raises(DataError, match="only the ids of its predictions"):
        read_with(path, None, ReadOptions(are_predictions=True))
    with pytest.raises(DataError, match="Create Annotations From Predictions"):
        load(tmp_path, lines([task | {"annotations": []}]))


def test_a_dictionary_with_every_cell_in_quotes(trips_model):
    dictionary = spanwise.Dictionary.read(FILES / "quoted-dictionary.tsv")
    doc = trips_model("Zorblat and Kestrel", dictionary=dictionary)
    assert [span.text for span in doc.spans if span.label == "ORG"] == ["Zorblat", "Kestrel"]
