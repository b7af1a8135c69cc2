import json

import pytest

from spanwise.errors import DataError, DataWarning
from spanwise.formats import read, write
from tests.formats.samples import FILES, load, make, pairs

pytestmark = pytest.mark.filterwarnings("error")

TEXT = "Norabel of the Bank of Norway"


def export(folder, *records, **options):
    return load(folder, "".join(json.dumps(r) + "\n" for r in records), "all.jsonl", **options)


def entity(start, end, label):
    return {"id": start, "label": label, "start_offset": start, "end_offset": end}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[23, 29, "LOC"]]},
        {"data": TEXT, "label": [[23, 29, "LOC"]]},
        {"text": TEXT, "labels": [[23, 29, "LOC"]]},
        {"text": TEXT, "entities": [[23, 29, "LOC"]], "cats": []},
        {"text": TEXT, "entities": [entity(23, 29, "LOC")], "relations": []},
    ],
)
def test_every_kind_of_project_is_recognised(tmp_path, record):
    assert export(tmp_path, record | {"id": 4}) == [make(TEXT, [(23, 29, "LOC")], meta={"id": 4})]


def test_unannotated_records_may_come_first(tmp_path):
    records = [{"text": "a", "label": []}] * 300 + [{"text": "Oslo", "label": [[0, 4, "LOC"]]}]
    assert pairs(export(tmp_path, *records)[-1].spans) == [("Oslo", "LOC")]


@pytest.mark.parametrize(
    ("fields", "message", "spans"),
    [
        ({"label": [[0, 4, "X"]]}, "inside a word, and is kept as it is: 'Nora'", ["Nora"]),
        ({"label": [[14, 20, "X"]]}, "trimmed: ' Bank '", ["Bank"]),
        ({"label": [[7, 8, "X"]]}, "whitespace alone is left out", []),
        ({"label": [[0, 7, ""]]}, "without a label", []),
        ({"label": [[0, 7, "X"], [0, 7, "X"]]}, "repeated", ["Norabel"]),
        ({"label": [[20, 29, "X"], [15, 22, "Y"]]}, "both are kept", ["Bank of", "of Norway"]),
        ({"text": "Zoe\u0301", "label": [[0, 3, "X"]]}, "from its accent", ["Zoe"]),
        ({"entities": [], "relations": [{"from_id": 1}]}, "relations are left out", []),
        ({"entities": [], "cats": ["a", "b"]}, "the first is the intent", []),
    ],
)
def test_each_rule_is_said_once_with_its_count(tmp_path, fields, message, spans):
    with pytest.warns(DataWarning, match=rf"line 1: .*{message}.*\(the first of 3\)") as caught:
        docs = export(tmp_path, *[{"text": TEXT} | fields] * 3)
    assert len(caught) == 1
    assert [span.text for span in docs[2].spans] == spans


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": [[0, 99, "X"]]}, "not a stretch"),
        ({"label": [[-1, 2, "X"]]}, "not a stretch"),
        ({"label": [[0, 2]]}, "not a span"),
        ({"label": [[0, 2, 7]]}, "make it a string"),
        ({"spans": []}, "--format jsonl"),
        ({"text": "🎉🎉", "label": [[0, 1, "X"]]}, "cuts a character in two.*doccano-codepoints"),
    ],
)
def test_bad_records_are_refused(tmp_path, fields, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        export(tmp_path, {"text": "a", "label": []}, {"text": TEXT} | fields, format="doccano")


def test_the_wrong_way_of_counting_is_noticed(tmp_path):
    record = {"text": "🎉 Nora Vale left", "label": [[2, 11, "PER"]]}
    assert export(tmp_path, record, format="doccano-codepoints")[0].spans[0].text == "Nora Vale"
    with pytest.warns(DataWarning) as caught:
        export(tmp_path, record)
    assert "add --format doccano-codepoints" in str(caught[0].message)
    with pytest.warns(DataWarning) as caught:
        read(FILES / "doccano-utf16.jsonl", format="doccano-codepoints")
    assert "counts UTF-16 units" in str(caught[0].message)


@pytest.mark.parametrize(("format", "start"), [("doccano", 3), ("doccano-codepoints", 2)])
def test_what_is_written(tmp_path, format, start):
    path, spans = tmp_path / "out.jsonl", [[start, start + 2, "PER"]]
    plain = make("🎉 Bo", [(2, 4, "PER")], meta={"id": 1, "label": "mine"})
    write([plain], path, format=format)
    record = {"text": "🎉 Bo", "label": spans, "id": 1, "meta": {"label": "mine"}}
    assert json.loads(path.read_text("utf-8")) == record
    assert read(path, format=format) == [plain]
    write([make("🎉 Bo", [(2, 4, "PER")], intent="hail")], path, format=format)
    record = {"text": "🎉 Bo", "entities": spans, "cats": ["hail"]}
    assert json.loads(path.read_text("utf-8")) == record
