import gzip
import io
import json
import sys

import pytest

from spanwise.documents import read_texts
from spanwise.errors import ConfigError, DataError, DataWarning
from spanwise.formats import lines, read
from tests.formats.samples import HABITS, SAMPLES, load, pairs, save


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("format", SAMPLES)
def test_files_as_people_save_them_are_recognised_and_read_alike(tmp_path, format, habit):
    clean = load(tmp_path, SAMPLES[format], format=format)
    assert clean[0].spans
    assert load(tmp_path, HABITS[habit](SAMPLES[format])) == clean


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("format", SAMPLES)
def test_another_encoding_needs_the_option(tmp_path, format, encoding):
    path = save(tmp_path, SAMPLES[format], "other.txt", encoding)
    assert read(path, encoding=encoding) == load(tmp_path, SAMPLES[format])
    with pytest.raises(DataError, match=r"other\.txt, line \d: .*--encoding"):
        read(path)


def test_missing_empty_and_unclear_input(tmp_path):
    with pytest.raises(DataError, match="absent: cannot be read"):
        read(tmp_path / "absent")
    with pytest.raises(DataError, match="empty"):
        load(tmp_path, "\ufeff\n \n")
    for raw in ("Plain words on a line.\n", "这是一段没有分词的文字。\n这也是。\n"):
        with pytest.raises(DataError, match="--format"):
            load(tmp_path, raw)
    with pytest.raises(ConfigError, match="choose from jsonl"):
        load(tmp_path, "a O", format="xml")
    with pytest.raises(ConfigError, match="unknown encoding"):
        load(tmp_path, "a O", encoding="base64")
    with pytest.raises(ConfigError, match="--column is for conll"):
        load(tmp_path, SAMPLES["jsonl"], "a.jsonl", column=2)


def test_an_archive_is_named_as_the_cause(tmp_path):
    (tmp_path / "all.jsonl.gz").write_bytes(gzip.compress(SAMPLES["doccano"].encode()))
    with pytest.raises(DataError, match="compressed; unpack it"):
        read(tmp_path / "all.jsonl.gz")


def test_an_overlong_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 8)
    with pytest.raises(DataError, match="line 2: the line has over 8"):
        load(tmp_path, "123456 O\n1234567 O\n")


def test_a_seq_folder(tmp_path):
    save(tmp_path, "\ufefffly  to Oslo \r\nstop\r\n\r\n", "seq.in")
    save(tmp_path, "O O B-city \nO", "seq.out")
    save(tmp_path, "book#ask\nstop\n", "label")
    first, second = read(tmp_path)
    assert (first.text, pairs(first.spans)) == ("fly to Oslo", [("Oslo", "city")])
    assert (first.intent, second.intent) == ("book#ask", "stop")
    assert read(tmp_path / "seq.in") == [first, second]
    save(tmp_path, "book\n", "label")
    with pytest.raises(DataError, match=r"seq\.in has 2 lines and label has 1"):
        read(tmp_path)
    save(tmp_path, "O O B-city\nO O\n", "seq.out")
    with pytest.raises(DataError, match=r"seq\.out, line 2: 2 tags for the 1 tokens"):
        read(tmp_path)


def test_colons_may_stand_in_a_word_and_in_its_label(tmp_path):
    [doc] = load(tmp_path, "at:NoLabel 7:30:B-reminder:date_and_time", "a.seq")
    assert (doc.text, pairs(doc.spans)) == ("at 7:30", [("7:30", "reminder:date_and_time")])


def test_a_folder_is_read_in_name_order_but_splits_are_not_mixed(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.conll", "b/z.conll", "a.conll", "README.md", "LICENSE", ".hidden"):
        save(tmp_path, f"{name} O\n", name)
    assert [doc.text for doc in read(tmp_path)] == ["a.conll", "b/z.conll", "c.conll"]
    save(tmp_path, "x O\n", "train.conll")
    save(tmp_path, "x O\n", "eng.testa")
    with pytest.raises(DataError, match="several splits"):
        read(tmp_path)


def record(**fields):
    return json.dumps({"text": "the Bank of Norway"} | fields) + "\n"


def span(start, end, label="X", **fields):
    return {"start": start, "end": end, "label": label} | fields


def test_json_lines_keeps_overlaps_and_other_keys(tmp_path):
    text = record(spans=[span(12, 18, "LOC"), span(4, 18, "ORG")], id=3, meta={"by": "me"})
    [doc] = load(tmp_path, text)
    assert pairs(doc.spans) == [("Bank of Norway", "ORG"), ("Norway", "LOC")]
    assert doc.meta == {"id": 3, "by": "me"}


@pytest.mark.parametrize(
    ("fields", "message", "spans"),
    [
        ({"spans": [span(3, 9)]}, "trimmed", ["Bank"]),
        ({"spans": [span(4, 8), span(4, 8)]}, "repeated", ["Bank"]),
        ({"spans": [span(4, 8, note=1)]}, "unknown key", ["Bank"]),
        ({"tags": ["O", "B-ORG"]}, 'no "spans"', []),
    ],
)
def test_json_lines_says_what_it_changed(tmp_path, fields, message, spans):
    with pytest.warns(DataWarning, match=message):
        [doc] = load(tmp_path, record(**fields), format="jsonl")
    assert [found.text for found in doc.spans] == spans


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a"', "not JSON"),
        ('{"text": "a", "x": NaN}', "NaN"),
        ("1", "not an object"),
        ("{}", 'no string under "text"'),
        ("[" * 100_000, "200 levels"),
        (record(spans=[span(4, 19)]), "not a stretch"),
        (record(spans=[span(True, 3)]), "make it an integer"),
        (record(spans=[span(4, 8, text="ank ")]), "UTF-16"),
        (record(spans=[span(4, 8, 7)]), "make it a string"),
        (record(spans=[{"start": 4, "end": 8, "type": "ORG"}]), 'no "label"'),
        (record(spans=[[4, 8, "ORG"]]), "named keys"),
        (record(tokens=[[4, 8], [0, 3]]), "in order"),
        (record(tokens=["the", "Bunk"]), "do not spell"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_records_are_refused_with_their_line(tmp_path, line, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        load(tmp_path, record() + line, format="jsonl")


def test_texts_are_split_at_real_line_ends_only(tmp_path):
    path = save(tmp_path, "\ufeff a\u2028b\x0c\x85\0 \r\n\n{not json}")
    assert [doc.text for doc in read_texts(path)] == [" a\u2028b\x0c\x85\0 ", "", "{not json}"]


def test_texts_come_lazily_from_standard_input(monkeypatch):
    data = b'{"text": "a", "id": 1}\n\n{"text": "\xff"}\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    docs = read_texts("-")
    first = next(docs)
    assert (first.text, first.meta) == ("a", {"id": 1})
    with pytest.raises(DataError, match=r"standard input, line 3: .*--encoding"):
        next(docs)
    assert not sys.stdin.closed


def test_a_labelled_file_gives_its_bare_texts(tmp_path):
    docs = list(read_texts(save(tmp_path, SAMPLES["conll"], "a.conll")))
    assert [(doc.text, doc.spans) for doc in docs] == [("Nora Valé left", []), ("Oslo won", [])]


def test_an_entity_file_leaves_the_words_inside_the_entities_that_it_replaces(tmp_path):
    entity = span(4, 11, "ORG", words=[span(4, 8, "NOUN"), span(9, 11, "ADP")])
    other = save(tmp_path, record(spans=[span(12, 18, "LOC")]), "entities.jsonl")
    with pytest.warns(DataWarning, match="replaces"):
        [doc] = load(tmp_path, record(spans=[entity]), entities=other)
    assert pairs(doc.spans) == [("Bank", "NOUN"), ("of", "ADP"), ("Norway", "LOC")]
