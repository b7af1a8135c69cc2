"""Read the records of other tools, such as spaCy, Prodigy, Dataturks and Hugging Face datasets.

There is one reader for them all. It finds the text, the tokens, and the spans or tags by their
keys, finds the way of counting that fits the file, and checks each span against its mention. A
mention without offsets is looked for in the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.offset_units import Annotated, Counting, best_counting, placed
from spanwise.formats.annotation.standoff import RawSpan, spans_of
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.records import containers, mentions, prodigy, record_keys
from spanwise.formats.records.fields import Fields, Record, meta_of
from spanwise.formats.records.mentions import Mention
from spanwise.formats.spacing import Offsets, align, trim
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Sentence, assemble
from spanwise.text.tagsets import is_prefix, respell

_CHARACTER_UNITS = ("code points", "UTF-16 units", "bytes")
_FEW_SPANS = 20


@dataclass(slots=True)
class _Parts:
    """What was found in one record. ``words`` and ``offsets`` are two forms of its tokens."""

    record: Record
    fields: Fields
    used: set[str | None]
    text: str | None = None
    words: list[str] | None = None
    offsets: Offsets | None = None
    spans: list[RawSpan] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    is_utf16: bool = False
    tags: dict[str, list[str]] = field(default_factory=dict)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    return documents(containers.records(lines, reading.notes), reading)


def documents(records: list[tuple[Record, Source]], reading: ReadOptions) -> list[Doc]:
    records = prodigy.accepted(records, reading)
    records = [pair for pair in records if _is_annotated(*pair, reading)]
    found = [_parts(record, Fields(source, reading.notes), reading) for record, source in records]
    tokenised = [parts for parts in found if parts.words is not None and not _has_own_text(parts)]
    built = dict(zip(map(id, tokenised), _from_tokens(tokenised, reading), strict=True))
    docs = [built.get(id(parts)) or _from_text(parts) for parts in found]
    annotated = [Annotated(d.text, p.spans, p.offsets) for d, p in zip(docs, found, strict=True)]
    counting = _counting(annotated, found, reading)
    listed = mentions.oriented([doc.text for doc in docs], [parts.mentions for parts in found])
    for doc, parts, record, own in zip(docs, found, annotated, listed, strict=True):
        if parts.spans or own:
            spans = placed(record, counting, reading.notes)
            spans += mentions.located(doc.text, own, reading.notes)
            doc.spans = spans_of(doc.text, spans, reading.notes, notes_overlaps=False)
        if isinstance(parts.record.get("intent"), str):
            doc.intent = parts.fields.name(parts.record, "intent") or None
            parts.used.add("intent")
        doc.meta = meta_of(parts.record, [key for key in parts.used if key is not None])
    if not reading.texts_only:
        _check_unread(found, docs, reading)
    return docs


def _is_annotated(record: Record, source: Source, reading: ReadOptions) -> bool:
    """Dataturks has ``null`` for a text that was skipped, and ``[]`` for one without spans."""
    if is_skipped := record.get("annotation", []) is None and not reading.texts_only:
        reading.notes.add("a text that nobody has annotated is left out", source)
    return not is_skipped


def _parts(record: Record, fields: Fields, reading: ReadOptions) -> _Parts:
    text_key, tokens_key = record_keys.text_key(record), record_keys.tokens_key(record)
    if text_key is None and tokens_key is None:
        keys = quote(list(record))
        fields.fail(f'the record has no string under "text", and no "tokens"; rename one of {keys}')
    parts = _Parts(record, fields, {text_key, tokens_key}, text_key and record[text_key])
    if tokens_key is not None:
        _read_tokens(record[tokens_key], parts)
    span_keys = record_keys.span_keys(record)
    tag_keys = [] if span_keys else record_keys.tag_keys(record)
    empty = (key for key, value in record.items() if value in ([], {}, "", None))
    parts.used |= {*span_keys, *tag_keys, *filter(record_keys.names_labels, empty)}
    if not reading.texts_only:
        marks = [x for k in span_keys for x in record_keys.raw_spans(record[k], fields, reading)]
        parts.spans = [mark for mark in marks if isinstance(mark, RawSpan)]
        parts.mentions = [mark for mark in marks if isinstance(mark, Mention)]
        parts.is_utf16 = any(record_keys.are_azures(record[key]) for key in span_keys)
        parts.tags = {key: _tags(key, parts, reading) for key in tag_keys}
    return parts


def _read_tokens(items: list[object], parts: _Parts) -> None:
    fields = parts.fields
    objects = [item for item in items if isinstance(item, dict)]
    if parts.text is not None and objects and all("end" in item for item in objects):
        parts.offsets = [(fields.integer(x, "start"), fields.integer(x, "end")) for x in objects]
        return
    words = [item.get("text") if isinstance(item, dict) else item for item in items]
    if strays := [word for word in words if not isinstance(word, str)]:
        fields.fail(f"the tokens hold {quote(strays[0])}; give a list of strings")
    if "" in words:
        fields.notes.add("an empty token is read as a space", fields.source)
    parts.words = [str(word) or " " for word in words]


def _tags(key: str, parts: _Parts, reading: ReadOptions) -> list[str]:
    values, text, source = (
        record_keys.tag_list(parts.record[key]),
        parts.text or "",
        parts.fields.source,
    )
    if parts.words is None:
        # Without tokens, the tags are those of the words between spaces, or of the characters.
        spaced = [text[start:end] for start, end in parts.offsets or []] or text.split()
        parts.words = list(text) if len(spaced) != len(values) == len(text) else spaced
    if len(values) != len(parts.words):
        counts = f"{len(values)} tags in {quote(key)} for {len(parts.words)} tokens"
        parts.fields.fail(f"{counts}; give each token one tag")
    return [tag if isinstance(tag, str) else reading.tag_name(tag, source) for tag in values]


def _has_own_text(parts: _Parts) -> bool:
    """Offsets into a text need that very text, which tokens may fail to spell."""
    return parts.text is not None and not parts.tags


def _from_tokens(found: list[_Parts], reading: ReadOptions) -> list[Doc]:
    sentences = [Sentence(p.fields.source, p.words or [], text=p.text) for p in found]
    keys = dict.fromkeys(key for parts in found for key in parts.tags)
    for key in keys:
        rows = [parts.tags.get(key, []) for parts in found]
        usual = respell({tag for row in rows for tag in row})
        rows = [[usual.get(tag, tag) for tag in row] for row in rows]
        distinct = {tag for row in rows for tag in row}
        if len(keys) > 1 and "O" in distinct:  # Only its key tells one bare B from another.
            label = record_keys.label_of(key)
            rows = [[f"{tag}-{label}" if is_prefix(tag) else tag for tag in row] for row in rows]
        if any(tag != "O" and tags.is_tag(tag) for tag in distinct):
            tagged = [[(t, s.source) for t in row] for row, s in zip(rows, sentences, strict=True)]
            segments = tags.decode(tagged, reading.notes)
        else:
            segments = [list(tags.decode_plain(r, are_words="O" not in distinct)) for r in rows]
        for sentence, more in zip(sentences, segments, strict=True):
            sentence.segments += more
    docs = assemble(sentences, reading.notes)
    for parts, doc in zip(found, docs, strict=True):
        parts.offsets = align(parts.words or [], doc.text)
    return docs


def _from_text(parts: _Parts) -> Doc:
    text, source = parts.text or "", parts.fields.source
    if parts.words and (offsets := align(parts.words, text)) is None:
        parts.fields.notes.add("the tokens do not spell the text, and are left out", source)
    elif parts.words:
        parts.offsets = offsets
    edges = [0, *(edge for token in parts.offsets or [] for edge in token), len(text)]
    if edges != sorted(edges):
        parts.fields.fail("the tokens overlap or lie outside the text; put them in order")
    tokens = [trim(text, *token) for token in parts.offsets or [] if text[slice(*token)].strip()]
    return Doc(text, tokens=tokens or None, source=source)


def _counting(records: list[Annotated], found: list[_Parts], reading: ReadOptions) -> Counting:
    has_texts = any(parts.text is not None for parts in found)
    units = [*_CHARACTER_UNITS, "tokens"] if has_texts else ["tokens", "code points"]
    if any(parts.is_utf16 for parts in found):
        units.insert(0, "UTF-16 units")
    countings = [Counting(unit, is_inclusive) for unit in units for is_inclusive in (False, True)]
    counting = best_counting(records, countings)
    spans = [span for record in records for span in record.spans]
    if spans and all(span.mention is None for span in spans):
        # Inclusive ends show in any span of one token, which a larger file is sure to have.
        is_doubtful = counting.unit == "tokens" and len(spans) < _FEW_SPANS
        if counting != countings[0] or is_doubtful:
            ends = "" if counting.is_inclusive else ", with exclusive ends"
            kind = f"no span states its text, and offsets are taken to count {counting}{ends}"
            reading.notes.add(kind, Source(spans[0].source.path))
    return counting


def _check_unread(found: list[_Parts], docs: list[Doc], reading: ReadOptions) -> None:
    """A key that looks like labels and gave no span is an error, unless the file gave others."""
    is_bare = not any(doc.spans or doc.intent for doc in docs)
    read_elsewhere = {key for parts in found if parts.mentions for key in parts.used}
    for parts in found:
        for key, value in parts.record.items():
            if key in parts.used or not value:
                continue
            if is_bare and record_keys.names_labels(key):
                raise DataError(
                    f"no span was found, though {quote(key)} looks like labels: {quote(value)}; "
                    "give each span a start, an end and a label, or each token a tag, or else "
                    "rename the key",
                    parts.fields.source,
                )
            if isinstance(value, list | dict) and (
                record_keys.names_labels(key) or key == "relations" or key in read_elsewhere
            ):
                reading.notes.add("this key is kept as meta only", parts.fields.source, key)
