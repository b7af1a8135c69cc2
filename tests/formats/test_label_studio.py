import json

import pytest

from spanwise.doc import Doc, Span
from spanwise.documents import read_texts
from spanwise.errors import DataError, DataWarning
from spanwise.formats import read, write
from tests.formats.samples import load, make, pairs, save

pytestmark = pytest.mark.filterwarnings("error")

TEXT = "Fly to Oslo"
OSLO = {"start": 7, "end": 11, "text": "Oslo", "labels": ["LOC"]}
FLY = {"start": 0, "end": 3, "text": "Fly", "labels": ["ACT"]}


def analysis(*values, type="labels", **fields):
    names = {"from_name": "label", "to_name": "text", "type": type}
    return {"result": [names | {"value": value} for value in values]} | fields


def task(*annotations, text=TEXT, **fields):
    return {"data": {"text": text}, "annotations": list(annotations)} | fields


def export(folder, *tasks, **options):
    return load(folder, json.dumps(tasks), "project.json", **options)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([task(analysis(OSLO), id=5)]),
        json.dumps([task(analysis(OSLO), id=5)], indent="\t"),
        json.dumps(task(analysis(OSLO), id=5), indent=2),
        json.dumps({"id": 5, "data": {"text": TEXT}, "completions": [analysis(OSLO)]}),
        json.dumps([{"id": 5, "text": TEXT, "label": [OSLO], "annotator": 1, "annotation_id": 9}]),
    ],
    ids=["one line", "indented", "one task", "completions", "json-min"],
)
@pytest.mark.parametrize("name", ["project.json", "project"])
def test_every_layout_is_recognised(tmp_path, text, name):
    assert load(tmp_path, text, name) == [make(TEXT, [(7, 11, "LOC")], meta={"id": 5})]


def test_a_task_without_regions_is_kept_and_an_unlabelled_one_is_not(tmp_path):
    skipped = task(analysis(was_cancelled=True), id=8)
    with pytest.warns(DataWarning, match=r"task 8: .*skipped.*\(the first of 2\)"):
        assert export(tmp_path, task(analysis()), skipped, task()) == [Doc(TEXT)]


def test_of_several_annotations_the_ground_truth_or_the_first_is_read(tmp_path):
    marked = task(analysis(FLY), analysis(OSLO, ground_truth=True))
    with pytest.warns(DataWarning, match="several annotations"):
        docs = export(tmp_path, marked, task(analysis(FLY), analysis(OSLO)))
    assert [doc.spans[0].text for doc in docs] == ["Oslo", "Fly"]
    rows = [{"id": 1, "text": TEXT, "label": [each], "annotation_id": 2} for each in (FLY, OSLO)]
    with pytest.warns(DataWarning, match="several annotations"):
        assert [pairs(doc.spans) for doc in export(tmp_path, *rows)] == [[("Fly", "ACT")]]


def test_json_min_has_an_intent_only_under_that_name(tmp_path):
    [doc] = export(tmp_path, {"text": TEXT, "intent": "go", "mood": "calm", "annotation_id": 1})
    assert (doc.intent, doc.meta) == ("go", {"mood": "calm"})


def test_predictions_never_mix_with_annotations(tmp_path):
    guessed = task(predictions=[analysis(FLY)])
    with pytest.warns(DataWarning, match="has no annotations is left out"):
        [doc] = export(tmp_path, guessed, task(analysis(OSLO), predictions=[analysis(FLY)]))
    assert pairs(doc.spans) == [("Oslo", "LOC")]
    with pytest.warns(DataWarning, match="the predictions are read"):
        assert pairs(export(tmp_path, guessed)[0].spans) == [("Fly", "ACT")]


def test_the_text_is_under_the_key_that_holds_the_regions(tmp_path):
    data = {"text": "A headline that is long", "body": TEXT}
    docs = export(tmp_path, task(analysis(), data=data), task(analysis(OSLO), data=data))
    assert [(doc.text, doc.meta) for doc in docs] == [(TEXT, {"text": data["text"]})] * 2
    with pytest.warns(DataWarning, match="longest strings is the text: 'body'"):
        assert export(tmp_path, task(analysis(), data={"by": "me", "body": TEXT}))[0].text == TEXT


@pytest.mark.parametrize(
    ("annotation", "text", "message", "spans"),
    [
        (analysis(OSLO | {"start": 6}), TEXT, "trimmed", ["Oslo"]),
        (analysis(OSLO | {"labels": ["A", "B"]}), TEXT, "both are kept", ["Oslo", "Oslo"]),
        (analysis(OSLO | {"labels": []}), TEXT, "without a label", []),
        (analysis(OSLO | {"end": 9, "text": "Os"}), TEXT, "inside a word", ["Os"]),
        (analysis(OSLO), "🎉🎉🎉 Oslo", "UTF-16", ["Oslo"]),
        (analysis({}, type="relation"), TEXT, "left out: 'relation'", []),
        (analysis({"choices": ["a", "b"]}, type="choices"), TEXT, "first is the intent", []),
    ],
)
def test_each_rule_is_said(tmp_path, annotation, text, message, spans):
    with pytest.warns(DataWarning, match=f"line 1, task 1: .*{message}"):
        [doc] = export(tmp_path, task(annotation, text=text))
    assert [span.text for span in doc.spans] == spans


def test_a_line_break_as_the_editor_spells_it(tmp_path):
    region = FLY | {"end": 6, "text": "Fly\\nto"}
    assert export(tmp_path, task(analysis(region), text="Fly\nto"))[0].spans[0].text == "Fly\nto"


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (json.dumps(task(analysis(OSLO | {"start": 4}))), "is 'to Oslo', not 'Oslo'"),
        (json.dumps(task(analysis(OSLO | {"text": None}), text="/data/a.txt")), "only the address"),
        (json.dumps(task(analysis(), data={"image": 1})), "no string under 'text'"),
        ("3", "not an object"),
        ('{"data": }', "not JSON"),
        ('{"data": {}} {}', "comma"),
        ('{"a":' * 201 + "1" + "}" * 201, "200 levels"),
        ("[" * 100_000, "200 levels"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_tasks_are_refused_with_their_line(tmp_path, item, message):
    with pytest.raises(DataError, match=f"line 3.*: .*{message}"):
        load(tmp_path, f"[\n{json.dumps(task(analysis(OSLO)))},\n{item}]", "project.json")


def test_unlabelled_tasks_can_be_tagged_but_not_learnt(tmp_path):
    path = save(tmp_path, json.dumps([task(id=3)], indent=1), "project.json")
    assert list(read_texts(path)) == [Doc(TEXT, meta={"id": 3})]
    with pytest.raises(DataError, match="no task has an annotation"):
        read(path)


def test_a_models_output_is_written_as_predictions(tmp_path):
    docs = [Doc("Hi"), Doc(TEXT, [Span(7, 11, "LOC", "Oslo", 0.5)], intent="go", intent_score=0.75)]
    write(docs, path := tmp_path / "tasks.json", format="label-studio")
    [prediction] = json.loads(path.read_text("utf-8"))[1]["predictions"]
    names = {"id": "r1", "from_name": "label", "to_name": "text", "type": "labels"}
    assert prediction["result"][0] == names | {"value": OSLO, "score": 0.5}
    assert prediction["score"] == 0.5
    with pytest.warns(DataWarning, match="predictions are read"):
        assert read(path) == docs
