import json
import re

import pytest

from spanwise.errors import DataError, DataWarning
from spanwise.formats import read, write
from tests.formats.samples import FILES, load, make, pairs, save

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
    ],
)
def test_bad_records_are_refused(tmp_path, fields, message):
    with pytest.raises(DataError, match=f"line 2: .*{message}"):
        export(tmp_path, {"text": "a", "label": []}, {"text": TEXT} | fields, format="doccano")


def test_the_wrong_way_of_counting_is_noticed(tmp_path):
    record = {"text": "🎉 Nora Vale left", "label": [[2, 11, "PER"]]}
    assert export(tmp_path, record, format="doccano-codepoints")[0].spans[0].text == "Nora Vale"
    with pytest.warns(DataWarning, match="are read so.*add --format doccano-codepoints"):
        assert export(tmp_path, record)[0].spans[0].text == "Nora Vale"
    with pytest.warns(DataWarning) as caught:
        read(FILES / "doccano-utf16.jsonl", format="doccano-codepoints")
    assert "counts UTF-16 units" in str(caught[0].message)


@pytest.mark.parametrize(("name", "span"), [("graphemes", "Nora Vale"), ("crlf", "Oslo")])
def test_a_project_may_count_grapheme_clusters(name, span):
    path = FILES / f"doccano-{name}.jsonl"
    with pytest.warns(DataWarning, match="grapheme clusters.*--format doccano-graphemes"):
        [doc] = read(path)
    assert [found.text for found in doc.spans] == [span]
    assert read(path, format="doccano-graphemes") == [doc]


def test_each_annotators_file_has_every_text_and_one_copy_is_kept(tmp_path):
    def line(id, *spans):
        return json.dumps({"id": id, "text": "Ada met Bo", "label": spans}) + "\n"

    ada, bo = [0, 3, "PER"], [8, 10, "PER"]
    save(tmp_path, line(1, ada) + line(2) + line(3, ada) + line(4), "ann.jsonl")
    save(tmp_path, line(1) + line(2, bo) + line(3, bo) + line(4), "ben.jsonl")
    save(tmp_path, line(5), "unknown.jsonl")
    with pytest.warns(DataWarning) as caught:
        docs = read(tmp_path)
    found = {doc.meta["id"]: [span.text for span in doc.spans] for doc in docs}
    assert (len(docs), found) == (4, {1: ["Ada"], 2: ["Bo"], 3: ["Ada"], 4: []})
    messages = " ".join(str(each.message) for each in caught)
    assert re.search(r"without annotations.*of 3.*annotators differ.*nobody", messages)


@pytest.mark.parametrize("ids", [["7", "8"], ["a", "a"], [1.5, None]])
def test_copies_are_merged_whatever_a_records_own_id_is(tmp_path, ids):
    for name, marks in ("ann", [[[0, 3, "PER"]], []]), ("ben", [[], [[8, 10, "PER"]]]):
        rows = (
            {"id": n, "text": "Ada met Bo", "label": x} for n, x in zip(ids, marks, strict=True)
        )
        save(tmp_path, "\n".join(map(json.dumps, rows)), f"{name}.jsonl")
    with pytest.warns(DataWarning, match="copy without annotations"):
        docs = read(tmp_path)
    assert [[span.text for span in doc.spans] for doc in docs] == [["Ada"], ["Bo"]]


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
