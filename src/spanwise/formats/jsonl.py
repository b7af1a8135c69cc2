"""JSON Lines: the one format that holds everything in a document."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NoReturn

from spanwise.doc import Alternative, Doc, Phrase, Span, in_order
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, Notes, Reading, filled, quote
from spanwise.formats.nesting import MAX_DEPTH
from spanwise.formats.sentences import Offsets, align, trim
from spanwise.formats.tokens import Writing

Record = dict[str, Any]

_KEYS = {"text", "spans", "tokens", "intent", "intent_score", "phrases", "alternatives"}
_SPAN_KEYS = {"start", "end", "label", "text", "score", "word", "words"}
_FOREIGN_KEYS = ("label", "labels", "entities", "annotations", "ner_tags", "tags")
_ARRAY = "this is a JSON array; write one object on each line, as jq -c '.[]' does"
# What JSON allows raw, but a terminal obeys, a line splitter splits at, or UTF-8 cannot hold.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def read(lines: Sequence[Line], reading: Reading) -> list[Doc]:
    return [from_record(parse(line), line.source, reading.notes) for line in filled(lines)]


def write(docs: Iterable[Doc], writing: Writing) -> Iterator[str]:
    for doc in docs:
        try:
            line = json.dumps(to_record(doc), ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError) as error:
            message = f"the document is not JSON ({error}); keep plain values in meta"
            raise DataError(message, doc.source) from None
        yield _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def parse(line: Line) -> Record:
    """One record, which has a ``text``."""
    try:
        record = json.loads(line.text, parse_constant=_refuse_constant)
        _check_depth(record)
    except RecursionError:
        message = f"the record is nested over {MAX_DEPTH} levels deep; flatten it"
        raise DataError(message, line.source) from None
    except ValueError as error:
        raise DataError(_not_json(line.text, error), line.source) from None
    if isinstance(record, list):
        raise DataError(_ARRAY, line.source)
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise DataError(
            'the record has no string under "text"; write one object such as '
            '{"text": "..."} on each line',
            line.source,
        )
    return record


def from_record(record: Record, source: Source, notes: Notes) -> Doc:
    return _Fields(record, source, notes).document()


def meta_of(record: Record, known: set[str]) -> Record:
    """A record's own ``meta``, and its keys that are not ``known``."""
    others = {key: value for key, value in record.items() if key not in known}
    own = others.get("meta")
    if not isinstance(own, dict) or own.keys() & others.keys() - {"meta"}:
        return others
    del others["meta"]
    return others | own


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
    record = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    is_tagged_word = span.is_word and span.label is not None
    words = [_span_record(word) for word in span.words] or None
    return record | _present({"score": span.score, "word": is_tagged_word or None, "words": words})


def _phrase_record(phrase: Phrase) -> Record:
    record = {"start": phrase.start, "end": phrase.end, "label": phrase.label}
    return record | _present({"score": phrase.score, "head": phrase.head})


def _not_json(text: str, error: ValueError) -> str:
    if re.match(r"\s*\[\s*(\{|$)", text):
        return _ARRAY
    if text.strip() == "{":
        return "the record is spread over several lines; put it on one, as jq -c . does"
    cause = re.sub(r"line \d+ | \(char \d+\)", "", str(error))
    return f"this is not JSON ({cause}); write one whole JSON object on each line"


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


def _check_depth(record: object) -> None:
    level = [record]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for value in level
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return
    raise RecursionError


class _Fields:
    """Checks one record's values against its text."""

    def __init__(self, record: Record, source: Source, notes: Notes) -> None:
        self.record = record
        self.text: str = record["text"]
        self.source = source
        self.notes = notes

    def document(self) -> Doc:
        record = self.record
        for key in _FOREIGN_KEYS:
            if "spans" not in record and isinstance(record.get(key), list):
                self.notes.add(
                    'the record has no "spans", and this key is kept as meta only', self.source, key
                )
        phrases = [self._phrase(item) for item in self._objects(record, "phrases")]
        return Doc(
            self.text,
            self._spans(record),
            tokens=self._tokens(),
            intent=self._name(record, "intent") or None,
            intent_score=self._number(record, "intent_score"),
            phrases=sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end)),
            alternatives=[self._alternative(x) for x in self._objects(record, "alternatives")],
            meta=meta_of(record, _KEYS),
            source=self.source,
        )

    def _fail(self, message: str) -> NoReturn:
        raise DataError(message, self.source)

    def _get(self, item: Record, key: str, kind: Any, name: str, *, needed: bool = False) -> Any:
        value = item.get(key)
        if value is None and not needed:
            return None
        if value is None:
            self._fail(f'{quote(item)} has no "{key}"; give it {name}')
        # A table library writes 3.0 for 3 once a column has a gap.
        if kind is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            self._fail(f'"{key}" is {quote(value)}; make it {name}')
        return value

    def _name(self, item: Record, key: str, *, needed: bool = False) -> Any:
        value = self._get(item, key, str, "a string", needed=needed)
        if value is None or value == value.strip():
            return value
        self.notes.add("whitespace around a label or an intent is trimmed", self.source, value)
        return value.strip()

    def _number(self, item: Record, key: str, *, needed: bool = False) -> Any:
        value = self._get(item, key, int | float, "a number", needed=needed)
        if value is not None and not abs(value) < 1e300:
            self._fail(f'"{key}" is {quote(value)}; make it a probability')
        return value

    def _objects(self, item: Record, key: str) -> list[Record]:
        values = self._get(item, key, list, "a list") or []
        for value in values:
            if not isinstance(value, dict):
                self._fail(f'"{key}" holds {quote(value)}; write each as an object with named keys')
        return values

    def _offsets(self, item: Record) -> tuple[int, int]:
        start, end = (self._get(item, k, int, "an integer", needed=True) for k in ("start", "end"))
        if not 0 <= start < end <= len(self.text):
            self._fail(
                f"{quote(start)} to {quote(end)} is not a stretch of the text's {len(self.text)} "
                "characters; count code points from 0, with the end exclusive"
            )
        found = self.text[start:end]
        if item.get("text") not in (None, found):
            self._fail(
                f"{start} to {end} is {quote(found)}, not {quote(item['text'])}; count code "
                "points from 0 (not bytes or UTF-16 units), with the end exclusive"
            )
        if found.isspace():
            self._fail(f"{start} to {end} is whitespace alone; mend or remove it")
        if found != found.strip():
            self.notes.add("whitespace at the edge of a span is trimmed", self.source, found)
        return trim(self.text, start, end)

    def _spans(self, item: Record) -> list[Span]:
        spans: dict[tuple[int, int, str | None, bool], Span] = {}
        for span in map(self._span, self._objects(item, "spans")):
            if spans.setdefault((span.start, span.end, span.label, span.is_word), span) is not span:
                self.notes.add("a repeated span is kept once", self.source, span.text)
        return in_order(spans.values())

    def _span(self, item: Record) -> Span:
        start, end = self._offsets(item)
        unknown = sorted(item.keys() - _SPAN_KEYS)
        label = self._name(item, "label", needed=bool(unknown) and "label" not in item)
        if label == "":
            self._fail('"label" is empty; name the label, or write null for a plain word')
        if unknown:
            self.notes.add("an unknown key of a span is left out", self.source, unknown[0])
        if any(map(unicodedata.combining, self.text[start] + self.text[end : end + 1])):
            self.notes.add(
                "a span parts a letter from its accent; check that the offsets were counted in "
                "this text's normal form",
                self.source,
                self.text[start:end],
            )
        is_word = bool(self._get(item, "word", bool, "true or false")) or label is None
        span = Span(start, end, label, self.text[start:end], self._number(item, "score"), is_word)
        span.words = tuple(in_order(map(self._span, self._objects(item, "words"))))
        for word in span.words:
            if is_word or word.words or not start <= word.start < word.end <= end:
                self._fail(f'{quote(word.text)} is no word inside an entity; move it to "spans"')
            word.is_word = True
        return span

    def _phrase(self, item: Record) -> Phrase:
        start, end = self._offsets(item)
        label = self._name(item, "label", needed=True)
        head = self._get(item, "head", int, "an integer")
        if head is not None and not start <= head < end:
            self._fail(f'"head" is {quote(head)}; make it an offset inside {start} to {end}')
        return Phrase(start, end, label, self.text[start:end], self._number(item, "score"), head)

    def _alternative(self, item: Record) -> Alternative:
        return Alternative(self._number(item, "probability", needed=True), self._spans(item))

    def _tokens(self) -> Offsets | None:
        values = self._get(self.record, "tokens", list, "a list")
        if values is None:
            return None
        if values and all(isinstance(value, str) for value in values):
            return align(values, self.text) or self._fail(
                '"tokens" do not spell the text; mend them, or give [start, end] pairs'
            )
        tokens: Offsets = []
        for value in values:
            if isinstance(value, list) and len(value) == 2:
                value = {"start": value[0], "end": value[1]}
            if not isinstance(value, dict):
                self._fail(f'"tokens" holds {quote(value)}; write each as [start, end]')
            start, end = self._offsets(value)
            if tokens and start < tokens[-1][1]:
                self._fail(
                    f"the token at {start} starts before the last one ends; put them in order"
                )
            tokens.append((start, end))
        return tokens
