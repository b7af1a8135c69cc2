"""Read and write Label Studio's JSON and JSON-MIN exports, with their regions and choices.

Offsets count code points. Early releases counted UTF-16 units, which a region's own text shows.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import (
    AS_UTF16,
    OffsetMap,
    RawSpan,
    astral,
    label_of,
    spans_of,
)
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.records import scanning
from spanwise.formats.records.fields import Fields, Record, encode, flatten_meta, meta_of
from spanwise.formats.spacing import visible

_SIGNS = re.compile(r'"data"\s*:\s*\{|"(?:from_name|annotation_id)"\s*:')
_ADDRESS = re.compile(r"(?:[a-z][a-z0-9-]*://|/data/)\S+")
_INTENT = "intent"
_SAMPLED_REGIONS = 20
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")

_Chosen = tuple[Record, list[Record], Fields]
"""A task, and the results that are read of it."""


@dataclass(frozen=True, slots=True)
class _TaskSource(Source):
    """An export is often one line, so a place names its task too: by its id, or else its number."""

    task: int = 0

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}, task {self.task}"


def looks_like(lines: Iterable[Line]) -> bool:
    return any(_SIGNS.search(text) for text, _ in lines)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    tasks = _tasks(lines, reading.notes)
    if not tasks:
        return []
    if reading.texts_only:
        chosen: list[_Chosen] = [(task, [], fields) for task, fields in tasks]
    else:
        layer = _layer(tasks, reading)
        for other in sorted({"annotations", "predictions", "drafts"} - {layer}):
            reading.unread(other, (fields.source for task, fields in tasks if task.get(other)))
        every = ((task, _chosen(task, layer, fields), fields) for task, fields in tasks)
        chosen = [(task, found, fields) for task, found, fields in every if found is not None]
    key = _text_key(chosen)
    return [_document(task, key, results, fields) for task, results, fields in chosen]


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    """An array with a task on each line. A model's output makes predictions, for people to check.

    The first document that marks anything shows, by its scores, whether this is such output.
    """
    rest, first = iter(docs), []
    key = "predictions"
    for doc in rest:
        first.append(doc)
        if doc.spans or doc.intent is not None:
            is_gold = doc.intent_score is None and all(span.score is None for span in doc.spans)
            key = "annotations" if is_gold else key
            break
    yield "["
    for index, doc in enumerate(chain(first, rest)):
        yield (",\n" if index else "\n") + encode(_task(doc, key), doc.source)
    yield "\n]\n"


def _task(doc: Doc, key: str) -> Record:
    results = []
    for span in doc.spans:
        value = {"start": span.start, "end": span.end, "text": span.text}
        results.append(_result("label", "labels", value | {"labels": [label_of(span)]}, span.score))
    if doc.intent is not None:
        results.append(_result(_INTENT, "choices", {"choices": [doc.intent]}, doc.intent_score))
    analysis: Record = {"result": [{"id": f"r{n}"} | each for n, each in enumerate(results, 1)]}
    if key == "predictions":
        analysis["model_version"] = "spanwise"
        if scores := [each["score"] for each in results if "score" in each]:
            analysis["score"] = min(scores)
    return {"data": {"text": doc.text} | flatten_meta(doc.meta, ("text",)), key: [analysis]}


def _result(control: str, kind: str, value: Record, score: float | None) -> Record:
    result: Record = {"from_name": control, "to_name": "text", "type": kind, "value": value}
    return result if score is None else result | {"score": score}


def _tasks(lines: Sequence[Line], notes: Notes) -> list[tuple[Record, Fields]]:
    """Tasks in the full form. JSON-MIN repeats a task for each of its annotations."""
    tasks: dict[object, tuple[Record, Fields]] = {}
    for number, (record, source) in enumerate(scanning.objects(lines), 1):
        has_id = type(record.get("id")) is int
        place = _TaskSource(source.path, source.line, record["id"] if has_id else number)
        task = record if isinstance(record.get("data"), dict) else _in_full(record)
        if "completions" in task:
            task.setdefault("annotations", task["completions"])
        key = ("id", place.task) if has_id and "annotation_id" in record else number
        earlier, fields = tasks.setdefault(key, (task, Fields(place, notes)))
        if earlier is not task:
            both = (fields.objects(each, "annotations") for each in (earlier, task))
            earlier["annotations"] = list(chain.from_iterable(both))
    return list(tasks.values())


def _in_full(record: Record) -> Record:
    """JSON-MIN has the data's keys beside a list of regions for each control.

    A choice looks like any string of the data, so only the name that ``write`` uses tells one.
    """
    data, results = {}, []
    for key, value in record.items():
        if isinstance(value, list) and value and all(map(_is_region, value)):
            results += [{"type": "labels" if "labels" in v else key, "value": v} for v in value]
        elif key == _INTENT and isinstance(value, str):
            results.append({"type": "choices", "value": {"choices": [value]}})
        elif key not in _BOOKKEEPING:
            data[key] = value
    is_annotated = results or record.get("annotation_id") is not None
    return {"data": data, "annotations": [{"result": results}] if is_annotated else []}


def _is_region(value: object) -> bool:
    return isinstance(value, dict) and "start" in value


def _layer(tasks: list[tuple[Record, Fields]], reading: ReadOptions) -> str:
    """Whether the file's annotations or its predictions are read: never some of each."""
    keys = ["annotations", "predictions"]
    if reading.are_predictions:
        keys.reverse()
    for key in keys:
        if held := [(task[key], fields) for task, fields in tasks if task.get(key)]:
            first, fields = held[0]
            if key == "predictions" and isinstance(first, list) and type(first[0]) is int:
                fields.fail(
                    "the export has only the ids of its predictions; export a snapshot that "
                    "includes them whole, or choose Create Annotations From Predictions in Label "
                    "Studio and export again"
                )
            if key != keys[0] and not reading.are_predictions:
                kind = "no task has an annotation, so the predictions are read"
                reading.notes.add(kind, Source(tasks[0][1].source.path))
            return key
    message = "no task has an annotation or a prediction; label some, and export them as JSON"
    raise DataError(message, Source(tasks[0][1].source.path))


def _chosen(task: Record, key: str, fields: Fields) -> list[Record] | None:
    """The results of the ground truth, or else of the first annotation that was not skipped."""
    found = [each for each in fields.objects(task, key) if not each.get("was_cancelled")]
    if not found:
        fields.notes.add(f"a task that was skipped or has no {key} is left out", fields.source)
        return None
    if len(found) > 1:
        kind = f"of a task's several {key} the ground truth is read, or else the first"
        fields.notes.add(kind, fields.source)
    return fields.objects(next((x for x in found if x.get("ground_truth")), found[0]), "result")


def _document(task: Record, key: str, results: list[Record], fields: Fields) -> Doc:
    regions: list[RawSpan] = []
    choices: list[tuple[str, float | None]] = []
    for result in results:
        kind = fields.get(result, "type", str, "a string", needed=True)
        value = fields.get(result, "value", dict, "an object") or {}
        if kind == "labels":
            regions += _regions(result, value, fields)
        elif kind == "choices" and "start" not in value:
            score = fields.number(result, "score")
            choices += [(name, score) for name in fields.names(value, "choices") if name]
        else:
            loss = "a result that is no span or whole-text choice is left out"
            fields.notes.add(loss, fields.source, kind)
    if len(choices) > 1:
        fields.notes.add("of several choices the first is the intent", fields.source, choices[0][0])
    intent, score = choices[0] if choices else (None, None)
    if not isinstance(text := task["data"].get(key), str):
        fields.fail(f"the task's data has no string under {quote(key)}; put its text there")
    own = {name: task[name] for name in ("id", "meta") if task.get(name) not in (None, {})}
    return Doc(
        text,
        spans_of(text, _placed(text, regions, fields), fields.notes),
        intent=intent,
        intent_score=score,
        meta=meta_of(own, ()) | meta_of(task["data"], (key,)),
        source=fields.source,
    )


def _regions(result: Record, value: Record, fields: Fields) -> list[RawSpan]:
    """A mark for each of a region's labels, with the text that the region says it has."""
    start, end = fields.integer(value, "start"), fields.integer(value, "end")
    score = fields.number(result if "score" in result else value, "score")
    stated = fields.get(value, "text", str, "a string")
    labels = fields.names(value, "labels") or [""]
    return [RawSpan(start, end, label, fields.source, score, stated) for label in labels]


def _text_key(chosen: list[_Chosen]) -> str:
    """The labelling configuration names the key, but is no part of an export.

    The key whose strings hold the most regions' texts wins, then ``text``, then the longest.
    """
    held: Counter[str] = Counter()
    lengths: Counter[str] = Counter()
    for task, results, _ in chosen:
        values = (result["value"] for result in results if isinstance(result.get("value"), dict))
        stated = [value["text"] for value in values if isinstance(value.get("text"), str)]
        for key, text in task["data"].items():
            if isinstance(text, str):
                held[key] += sum(part in text for part in stated[:_SAMPLED_REGIONS])
                lengths[key] += len(text)
    best = max(lengths, key=lambda key: (held[key], key == "text", lengths[key]), default="text")
    if best != "text" and len(lengths) > 1 and not held[best]:
        fields = chosen[0][2]
        kind = 'the data has no key "text", so the key with the longest strings is the text'
        fields.notes.add(kind, Source(fields.source.path), best)
    return best


def _placed(text: str, marks: list[RawSpan], fields: Fields) -> list[RawSpan]:
    if any(mark.mention is None for mark in marks) and _ADDRESS.fullmatch(text):
        fields.fail(f"the task holds only the address {quote(text)}; put the text in its place")
    converted = list(map(OffsetMap(astral(text)).convert, marks))
    if sum(_fits(text, mark) for mark in converted) > sum(_fits(text, mark) for mark in marks):
        fields.notes.add(AS_UTF16, fields.source)
        marks = converted
    for wrong in (mark for mark in marks if not _fits(text, mark)):
        if wrong.end > len(text):
            past = f"the end {quote(wrong.end)} lies past the text's {len(text)} characters"
            fields.refuse(f"{past}, in the region {quote(wrong.mention)}; mend the region's end")
        else:
            found = f"{quote(text[wrong.start : wrong.end])}, not {quote(wrong.mention)}"
            remedy = "mend the region, or restore the text that was annotated"
            fields.refuse(f"{quote(wrong.start)} to {quote(wrong.end)} is {found}; {remedy}")
    return [mark for mark in marks if _fits(text, mark)]


def _fits(text: str, mark: RawSpan) -> bool:
    """The editor trims a region's text, and spells its line breaks as a backslash and n."""
    if mark.mention is None:
        return True
    texts = text[mark.start : mark.end], mark.mention
    return len({visible(each.replace("\\n", "")) for each in texts}) == 1 and mark.end <= len(text)
