"""Read and write Spanwise's own JSON Lines, which can hold everything in a document."""

from collections.abc import Iterable, Iterator, Sequence

from spanwise.doc import Alternative, Doc, Phrase, Span, in_order
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import is_word_aligned, note_parted_accent
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.records import prodigy, record_keys, scanning
from spanwise.formats.records.fields import Fields, Record, encode, meta_of
from spanwise.formats.spacing import Offsets, align, trim

_KEYS = {"text", "spans", "tokens", "intent", "intent_score", "phrases", "alternatives"}
_SPAN_KEYS = {"start", "end", "label", "text", "score", "word", "words"}
_FOREIGN_KEYS = ("label", "labels", "entities", "annotations", "ner_tags", "tags")


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    records = prodigy.accepted(scanning.objects(lines), reading)
    return [DocRecord(record, source, reading.notes).document() for record, source in records]


def looks_like(values: Iterable[object]) -> bool:
    """Whether records are in this form. The first that marks anything decides."""
    has_unknown_labels = False
    for record in values:
        if not isinstance(record, dict) or not isinstance(text := record.get("text"), str):
            return False
        spans, tokens = record.get("spans", []), record.get("tokens")
        is_prodigy = prodigy.answer_of(record) or "_task_hash" in record
        if is_prodigy or not isinstance(spans, list | None):
            return False
        if spans:
            has_words = isinstance(tokens, list) and any(isinstance(x, str) for x in tokens)
            return any(_is_own_span(span, text, has_words) for span in spans[:1])
        others = {key: value for key, value in record.items() if key not in _KEYS}
        if record_keys.span_keys(others) or record_keys.tag_keys(record):
            return False
        lists = (key for key, value in others.items() if record_keys.is_structure(value))
        has_unknown_labels |= "spans" not in record and any(map(record_keys.names_labels, lists))
    return not has_unknown_labels


def _is_own_span(span: object, text: str, has_words: bool) -> bool:
    """Beside a list of words, offsets that cut a word are likely to count those words."""
    if not isinstance(span, dict) or {type(span.get(key)) for key in ("start", "end")} != {int}:
        return False
    start, end = span["start"], span["end"]
    if span.keys() - _SPAN_KEYS and "label" not in span:
        return False
    if "text" in span:
        return span["text"] in (None, text[start:end])
    return not has_words or is_word_aligned(text, start, end)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    for doc in docs:
        yield encode(to_record(doc), doc.source) + "\n"


def to_record(doc: Doc) -> Record:
    """A document as plain values. Keys that do not apply are left out."""
    record: Record = {"text": doc.text, "spans": [_span_record(span) for span in doc.spans]}
    optional = {
        "tokens": None if doc.tokens is None else [list(token) for token in doc.tokens],
        "intent": doc.intent,
        "intent_score": doc.intent_score,
        "phrases": [_phrase_record(phrase) for phrase in doc.phrases] or None,
        "alternatives": [
            {"probability": other.probability, "spans": [_span_record(s) for s in other.spans]}
            for other in doc.alternatives
        ]
        or None,
        "meta": doc.meta or None,
    }
    return record | _present(optional)


def _present(values: Record) -> Record:
    return {key: value for key, value in values.items() if value is not None}


def _span_record(span: Span) -> Record:
    record: Record = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    if span.score is not None:
        record["score"] = span.score
    if span.is_word and span.label is not None:
        record["word"] = True
    if span.words:
        record["words"] = [_span_record(word) for word in span.words]
    return record


def _phrase_record(phrase: Phrase) -> Record:
    record = {"start": phrase.start, "end": phrase.end, "label": phrase.label}
    return record | _present({"score": phrase.score, "head": phrase.head})


class DocRecord(Fields):
    """Checks one record's values against its text."""

    def __init__(self, record: Record, source: Source, notes: Notes) -> None:
        super().__init__(source, notes)
        self.record = record
        if not isinstance(record.get("text"), str):
            self.fail('the record has no string under "text"; add it, or try --format records')
        self.text: str = record["text"]

    def document(self) -> Doc:
        record = self.record
        for key in _FOREIGN_KEYS:
            if "spans" not in record and isinstance(record.get(key), list):
                self.notes.add(
                    'the record has no "spans", and this key is kept as meta only', self.source, key
                )
        phrases = [self._phrase(item) for item in self.objects(record, "phrases")]
        return Doc(
            self.text,
            self._spans(record),
            tokens=self._tokens(),
            intent=self.name(record, "intent") or None,
            intent_score=self.number(record, "intent_score"),
            phrases=sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end)),
            alternatives=[self._alternative(x) for x in self.objects(record, "alternatives")],
            meta=meta_of(record, _KEYS),
            source=self.source,
        )

    def _offsets(self, item: Record) -> tuple[int, int]:
        start, end = self.integer(item, "start"), self.integer(item, "end")
        if not 0 <= start < end <= len(self.text):
            self.fail(
                f"{quote(start)} to {quote(end)} is not a stretch of the text's {len(self.text)} "
                "characters; count code points from 0, with the end exclusive"
            )
        found = self.text[start:end]
        if item.get("text") not in (None, found):
            self.fail(
                f"{start} to {end} is {quote(found)}, not {quote(item['text'])}; count code "
                "points from 0 (not bytes or UTF-16 units), with the end exclusive, or have the "
                "count found with --format records"
            )
        if found.isspace():
            self.fail(f"{start} to {end} is whitespace alone; mend or remove it")
        if found != found.strip():
            self.notes.add("whitespace at the edge of a span is trimmed", self.source, found)
        return trim(self.text, start, end)

    def _spans(self, item: Record) -> list[Span]:
        spans: dict[tuple[int, int, str | None, bool], Span] = {}
        for stored in self.objects(item, "spans"):
            try:
                span = self._span(stored)
            except DataError as fault:
                self.notes.refuse(fault)
                continue
            if spans.setdefault((span.start, span.end, span.label, span.is_word), span) is not span:
                self.notes.add("a repeated span is kept once", self.source, span.text)
        return in_order(spans.values())

    def _span(self, item: Record) -> Span:
        start, end = self._offsets(item)
        unknown = sorted(item.keys() - _SPAN_KEYS)
        label = self.name(item, "label", needed=bool(unknown) and "label" not in item)
        if label == "":
            self.fail('"label" is empty; name the label, or write null for a plain word')
        if unknown:
            self.notes.add("an unknown key of a span is left out", self.source, unknown[0])
        note_parted_accent(self.text, start, end, self.source, self.notes)
        is_word = bool(self.get(item, "word", bool, "true or false")) or label is None
        span = Span(start, end, label, self.text[start:end], self.number(item, "score"), is_word)
        span.words = tuple(in_order(map(self._span, self.objects(item, "words"))))
        for word in span.words:
            if is_word or word.words or not start <= word.start < word.end <= end:
                self.fail(f'{quote(word.text)} is no word inside an entity; move it to "spans"')
            word.is_word = True
        return span

    def _phrase(self, item: Record) -> Phrase:
        start, end = self._offsets(item)
        label = self.name(item, "label", needed=True)
        head = self.get(item, "head", int, "an integer")
        if head is not None and not start <= head < end:
            self.fail(f'"head" is {quote(head)}; make it an offset inside {start} to {end}')
        return Phrase(start, end, label, self.text[start:end], self.number(item, "score"), head)

    def _alternative(self, item: Record) -> Alternative:
        return Alternative(self.number(item, "probability", needed=True), self._spans(item))

    def _tokens(self) -> Offsets | None:
        values = self.get(self.record, "tokens", list, "a list")
        if values is None:
            return None
        if values and all(isinstance(value, str) for value in values):
            offsets = align(values, self.text) or self.fail(
                '"tokens" do not spell the text; mend them, or give [start, end] pairs'
            )
            return [(start, end) for start, end in offsets if start < end]
        tokens: Offsets = []
        for value in values:
            if isinstance(value, list) and len(value) == 2:
                value = {"start": value[0], "end": value[1]}
            if not isinstance(value, dict):
                self.fail(f'"tokens" holds {quote(value)}; write each as [start, end]')
            if isinstance(value.get("text"), str) and value["text"].isspace():
                continue
            start, end = self._offsets(value)
            if tokens and start < tokens[-1][1]:
                self.fail(
                    f"the token at {start} starts before the last one ends; put them in order"
                )
            tokens.append((start, end))
        return tokens
