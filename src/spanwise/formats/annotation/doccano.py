"""Read and write doccano's JSON Lines, of projects for spans, relations or intents.

Its editor counts UTF-16 units, as JavaScript does. Scripts that write such files often count code
points, which ``utf16=False`` stands for.
"""

from collections.abc import Iterable, Iterator, Sequence

from spanwise.doc import Doc
from spanwise.formats.annotation.standoff import (
    OffsetMap,
    RawSpan,
    astral,
    is_word_aligned,
    label_of,
    spans_of,
)
from spanwise.formats.lines import Line, filled
from spanwise.formats.lookahead import peek_any
from spanwise.formats.notes import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.records import jsonl
from spanwise.formats.records.fields import Fields, Record, encode, flatten_meta, meta_of

_SPAN_LISTS = ("label", "labels", "entities")
_KEYS = (*_SPAN_LISTS, "cats", "relations")
_TRIPLE = ("start_offset", "end_offset", "label")
_OTHER_COUNT = {
    True: "if the file counts code points, add --format doccano-codepoints",
    False: "if the file counts UTF-16 units, add --format doccano",
}


def looks_like(records: Iterable[Record]) -> bool:
    """The first record that marks anything decides. Many before it may be unannotated."""
    has_lists = False
    for record in records:
        if "spans" in record:
            return False
        for items in (record[key] for key in _SPAN_LISTS if isinstance(record.get(key), list)):
            if items and isinstance(items[0], dict):
                return "start_offset" in items[0]
            if items:
                return isinstance(items[0], list)
            has_lists = True
    return has_lists


def read(lines: Sequence[Line], reading: ReadOptions, *, utf16: bool = True) -> list[Doc]:
    return [_document(line, reading.notes, utf16) for line in filled(lines)]


def write(docs: Iterable[Doc], writing: WriteOptions, *, utf16: bool = True) -> Iterator[str]:
    """Documents with intents take the form of a project for intents and slots."""
    with_intents, docs = peek_any(docs, lambda doc: doc.intent is not None)
    for doc in docs:
        offset = OffsetMap(astral(doc.text) if utf16 else ()).offset
        spans = [[offset(span.start), offset(span.end), label_of(span)] for span in doc.spans]
        record: Record = {"text": doc.text, "entities" if with_intents else "label": spans}
        if with_intents or doc.intent is not None:
            record["cats"] = [] if doc.intent is None else [doc.intent]
        yield encode(record | flatten_meta(doc.meta, ("text", "spans", *_KEYS)), doc.source) + "\n"


def _document(line: Line, notes: Notes, utf16: bool) -> Doc:
    # Some releases export the text as "data".
    record = jsonl.parse(line, text_keys=("text", "data"))
    text_key = "text" if isinstance(record.get("text"), str) else "data"
    text, fields = record[text_key], Fields(line.source, notes)
    if "spans" in record and not any(key in record for key in _SPAN_LISTS):
        fields.fail('the record has "spans", and not doccano\'s "label"; add --format jsonl')
    lists = [key for key in _SPAN_LISTS if isinstance(record.get(key), list)]
    if not lists:
        notes.add('a record has no list under "label" or "entities", and so no spans', line.source)
    if record.get("relations"):
        notes.add("relations are left out, as a document has no place for them", line.source)
    intents = [name for name in fields.names(record, "cats") if name]
    if len(intents) > 1:
        notes.add("of several categories the first is the intent", line.source, intents[0])
    marks = [_mark(item, fields) for key in lists for item in record[key]]
    return Doc(
        text,
        spans_of(text, _in_code_points(text, marks, fields, utf16), notes),
        intent=intents[0] if intents else None,
        meta=meta_of(record, {text_key, "cats", "relations", *lists}),
        source=line.source,
    )


def _mark(item: object, fields: Fields) -> RawSpan:
    if isinstance(item, list) and len(item) == len(_TRIPLE):
        item = dict(zip(_TRIPLE, item, strict=True))
    if not isinstance(item, dict):
        fields.fail(f'{quote(item)} is not a span; write it as [start, end, "LABEL"]')
    start, end = (fields.integer(item, key) for key in _TRIPLE[:2])
    return RawSpan(start, end, fields.name(item, "label", needed=True), fields.source)


def _in_code_points(text: str, marks: list[RawSpan], fields: Fields, utf16: bool) -> list[RawSpan]:
    """A record does not repeat its spans' text, so only their edges can betray a wrong count."""
    if not (doubles := astral(text)):
        return marks
    offset_map = OffsetMap(doubles)
    converted = list(map(offset_map.convert, marks))
    for mark, moved in zip(marks, converted, strict=True):
        stretch = f"{quote(mark.start)} to {quote(mark.end)}"
        if utf16 and (offset_map.offset(moved.start), offset_map.offset(moved.end)) != mark[:2]:
            fields.fail(f"{stretch} cuts a character in two; {_OTHER_COUNT[utf16]}")
        if not utf16 and moved.end <= len(text) < mark.end:
            fields.fail(f"{stretch} runs past the text's end; {_OTHER_COUNT[utf16]}")
        taken, other = (moved, mark) if utf16 else (mark, moved)
        if is_word_aligned(text, *other[:2]) and not is_word_aligned(text, *taken[:2]):
            kind = f"a span after an emoji looks shifted; {_OTHER_COUNT[utf16]}"
            fields.notes.add(kind, fields.source, text[taken.start : taken.end])
    return converted if utf16 else marks
