"""Read and write doccano's JSON Lines, of projects for spans, relations or intents.

Its editor counts UTF-16 units, as JavaScript does, or grapheme clusters if the project is set up
so. Scripts that write such files often count code points.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from spanwise.doc import Doc
from spanwise.errors import Source
from spanwise.formats.annotation.offset_units import Annotated, Counting, best_counting, placed
from spanwise.formats.annotation.standoff import OffsetMap, RawSpan, astral, label_of, spans_of
from spanwise.formats.lines import Line
from spanwise.formats.lookahead import peek
from spanwise.formats.options import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.records import record_keys, scanning
from spanwise.formats.records.fields import Fields, Record, encode, flatten_meta, meta_of

_SPAN_LISTS = ("label", "labels", "entities")
_KEYS = (*_SPAN_LISTS, "cats", "relations")
_TRIPLE = ("start_offset", "end_offset", "label")
_FORMATS = {
    "UTF-16 units": "doccano",
    "code points": "doccano-codepoints",
    "grapheme clusters": "doccano-graphemes",
}


def looks_like(records: Iterable[Record]) -> bool:
    """The first record that marks anything decides. Many before it may be unannotated."""
    has_lists = False
    for record in records:
        if "spans" in record or "tokens" in record:
            return False
        for items in (record[key] for key in _SPAN_LISTS if isinstance(record.get(key), list)):
            if items and isinstance(items[0], dict):
                return {*_TRIPLE} <= items[0].keys() <= {*_TRIPLE, "id"}
            if items:
                return isinstance(items[0], list) and [*map(type, items[0])] == [int, int, str]
            has_lists = True
        if has_lists and record_keys.span_keys(record):
            return False
    return has_lists


def read(lines: Sequence[Line], reading: ReadOptions, *, unit: str | None = None) -> list[Doc]:
    """Without a ``unit``, offsets count UTF-16 units unless the words show otherwise."""
    notes = reading.notes
    pairs = [_document(record, Fields(source, notes)) for record, source in scanning.objects(lines)]
    counting = Counting(unit or "UTF-16 units")
    best = best_counting([record for _, record in pairs], [counting, *map(Counting, _FORMATS)])
    if best != counting:
        outcome = "" if unit else ", and are read so"
        kind = f"the spans fit their words if the file counts {best}{outcome}"
        advice = f"if that is right, add --format {_FORMATS[best.unit]}"
        notes.add(f"{kind}; {advice}", Source(lines[0].source.path))
    for doc, record in pairs:
        doc.spans = spans_of(doc.text, placed(record, counting if unit else best, notes), notes)
    return [doc for doc, _ in pairs]


def merge_annotators(files: Sequence[list[Doc]], notes: Notes) -> list[Doc]:
    """Keep one copy of each text, where an export has a file with every text for each annotator.

    ``unknown.jsonl`` holds the texts that nobody has annotated. A record's own ``id`` takes the
    place of doccano's, so an id may be of any type, and need not be unique.
    """
    copies: dict[object, list[Doc]] = {}
    for docs in files:
        seen: Counter[object] = Counter()
        for doc in docs:
            key = (repr(doc.meta["id"]), doc.text) if "id" in doc.meta else id(doc)
            seen[key] += 1
            copies.setdefault((key, seen[key]), []).append(doc)
    merged = []
    for docs in copies.values():
        annotated = [doc for doc in docs if doc.spans or doc.intent is not None]
        names = {PurePath(doc.source.path).stem for doc in docs if doc.source}
        if not annotated and names == {"unknown"}:
            notes.add("a text that nobody has annotated is left out", docs[0].source)
            continue
        merged.append(kept := (annotated or docs)[0])
        for doc in (doc for doc in docs if doc is not kept):
            if not any(doc is each for each in annotated):
                notes.add("an annotator's copy without annotations is left out", doc.source)
            elif (doc.spans, doc.intent) != (kept.spans, kept.intent):
                notes.add("annotators differ, and the first file's spans are kept", doc.source)
    return merged


def write(docs: Iterable[Doc], writing: WriteOptions, *, utf16: bool = True) -> Iterator[str]:
    """Documents with intents take the form of a project for intents and slots."""
    first, docs = peek(docs)
    with_intents = any(doc.intent is not None for doc in first)
    for doc in docs:
        offset = OffsetMap(astral(doc.text) if utf16 else ()).offset
        spans = [[offset(span.start), offset(span.end), label_of(span)] for span in doc.spans]
        record: Record = {"text": doc.text, "entities" if with_intents else "label": spans}
        if with_intents or doc.intent is not None:
            record["cats"] = [] if doc.intent is None else [doc.intent]
        yield encode(record | flatten_meta(doc.meta, ("text", "spans", *_KEYS)), doc.source) + "\n"


def _document(record: Record, fields: Fields) -> tuple[Doc, Annotated]:
    """A document without its spans, and those as they were stored."""
    # Some releases export the text as "data".
    text_key = "text" if isinstance(record.get("text"), str) else "data"
    if not isinstance(text := record.get(text_key), str):
        fields.fail('the record has no string under "text"; add it')
    notes = fields.notes
    if "spans" in record and not any(key in record for key in _SPAN_LISTS):
        fields.fail('the record has "spans", and not doccano\'s "label"; add --format jsonl')
    lists = [key for key in _SPAN_LISTS if isinstance(record.get(key), list)]
    if not lists:
        notes.add(
            'a record has no list under "label" or "entities", and so no spans', fields.source
        )
    if record.get("relations"):
        notes.add("relations are left out, as a document has no place for them", fields.source)
    intents = [name for name in fields.names(record, "cats") if name]
    if len(intents) > 1:
        notes.add("of several categories the first is the intent", fields.source, intents[0])
    marks = [_mark(item, fields) for key in lists for item in record[key]]
    meta = meta_of(record, {text_key, "cats", "relations", *lists})
    doc = Doc(text, intent=intents[0] if intents else None, meta=meta, source=fields.source)
    return doc, Annotated(text, marks)


def _mark(item: object, fields: Fields) -> RawSpan:
    if isinstance(item, list) and len(item) == len(_TRIPLE):
        item = dict(zip(_TRIPLE, item, strict=True))
    if not isinstance(item, dict):
        fields.fail(f'{quote(item)} is not a span; write it as [start, end, "LABEL"]')
    start, end = (fields.integer(item, key) for key in _TRIPLE[:2])
    return RawSpan(start, end, fields.name(item, "label", needed=True), fields.source)
