"""Read the span layers of WebAnno TSV 3, which WebAnno and INCEpTION export."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import OffsetMap, RawSpan, astral, spans_of
from spanwise.formats.lines import Line, filled
from spanwise.formats.options import Notes, ReadOptions, quote
from spanwise.formats.spacing import align, join

SIGNATURE = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t([^\t]*)\t?(.*)")
_ANNOTATION = re.compile(r"((?:[^\\|\[]|\\.)+)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrf])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_BUILT_IN = ("de.tudarmstadt.", "org.dkpro.")


class _Row(NamedTuple):
    """A token, or with ``is_part`` a piece of the token above. Offsets count UTF-16 units."""

    is_part: bool
    start: int
    end: int
    text: str
    cells: list[str]
    source: Source


@dataclass(slots=True)
class _Sentence:
    text: str
    rows: list[_Row] = field(default_factory=list)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    """A document for each sentence. Sentences that a span runs across stay together."""
    layers = [line for line in lines if line.text.startswith("#T_")]
    width = sum(len(_features(line.text)) for line in layers)
    sentences = _sentences(filled(lines), width)
    rows = [row for sentence in sentences for row in sentence.rows]
    columns = dict(_label_columns(layers, rows, reading))
    docs, group = [], []
    for sentence, following in pairwise([*sentences, _Sentence("")]):
        group.append(sentence)
        if _ids(sentence, columns).isdisjoint(_ids(following, columns)):
            docs.append(_document(group, columns, reading.notes))
            group = []
    if layers and not columns and not reading.texts_only:
        message = "no layer holds named entities or spans of your own; export one that does"
        raise DataError(message, layers[0].source)
    return docs


def _features(header: str) -> list[str]:
    """A layer has a column for each feature, and one if it has none."""
    return header.rstrip().split("|")[1:] or [""]


def _sentences(lines: Sequence[Line], width: int) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    texts: list[str] = []
    number = None
    for text, source in lines:
        if text.startswith("#"):
            texts += [_unescape(text[6:].rstrip())] if text.startswith("#Text=") else []
            continue
        match = _ROW.fullmatch(text.strip())
        cells = [cell.strip() for cell in match[6].split("\t")] if match and match[6] else []
        if match is None or len(cells) != width or (match[2] and match[1] != number):
            example = "\t".join(["1-1", "0-4", "Nora", *"_" * width])
            raise DataError(f"the row is not as {quote(example)}; mend it", source)
        if match[1] != number:
            sentences.append(_Sentence("\n".join(texts)))
            texts, number = [], match[1]
        row = _Row(bool(match[2]), int(match[3]), int(match[4]), _unescape(match[5]), cells, source)
        sentences[-1].rows.append(row)
    return sentences


def _label_columns(
    layers: list[Line], rows: list[_Row], reading: ReadOptions
) -> Iterator[tuple[int, str]]:
    """The column of each span layer's labels, and the label of a span that has none.

    The labels are the feature ``value``, or else the first that is filled in. Where no feature is,
    the layer's name is the label.
    """
    first = 0
    for text, source in layers:
        name, features = text.rstrip()[6:].split("|")[0], _features(text)
        columns, first = range(first, first + len(features)), first + len(features)
        is_other = name.startswith(_BUILT_IN) and not name.endswith(".NamedEntity")
        if is_other or not text.startswith("#T_SP="):
            reading.unread("relations, chains and built-in layers but named entities", [source])
            continue
        valued = {
            feature: column
            for feature, column in zip(features, columns, strict=True)
            if feature != "identifier" and not feature.startswith("ROLE_") and "." not in feature
            if any(label != "*" for row in rows for label, _ in _annotations(row.cells[column]))
        }
        reading.unread("a layer's other features", [source] * (len(valued) > 1))
        column = valued.get("value", next(iter(valued.values()), columns[0]))
        yield column, "" if valued else name.rpartition(".")[2]


def _annotations(cell: str) -> list[tuple[str, str]]:
    """Each label in a cell, and the id that it has if it covers several tokens or is stacked."""
    return [] if cell == "_" else _ANNOTATION.findall(cell)


def _ids(sentence: _Sentence, columns: dict[int, str]) -> set[tuple[int, str]]:
    cells = ((column, row.cells[column]) for row in sentence.rows for column in columns)
    return {(column, id) for column, cell in cells for _, id in _annotations(cell) if id}


def _document(sentences: list[_Sentence], columns: dict[int, str], notes: Notes) -> Doc:
    rows = [row for sentence in sentences for row in sentence.rows]
    tokens = [row for row in rows if not row.is_part]
    text, words = " ".join(each.text for each in sentences), [token.text for token in tokens]
    if (offsets := align(words, text)) is None:
        notes.add("the tokens do not spell #Text, so it is rebuilt from them", rows[0].source)
        glued = {at for at, (one, next) in enumerate(pairwise(tokens)) if one.end == next.start}
        text, offsets = join(words, glued)
    # For each annotation, its piece of each token. A part of a token replaces the whole.
    pieces: dict[object, dict[int, RawSpan]] = {}
    at = -1
    for row in rows:
        at += not row.is_part
        start, end = offsets[at]
        if row.is_part:
            index = OffsetMap(astral(words[at])).index
            start, end = (start + index(edge - tokens[at].start) for edge in (row.start, row.end))
        for column, unnamed in columns.items():
            for label, id in _annotations(row.cells[column]):
                name = unnamed if unnamed or label == "*" else _unescape(label)
                key = (column, id) if id else len(pieces)
                pieces.setdefault(key, {})[at] = RawSpan(start, end, name, row.source)
    spans = [each[min(each)]._replace(end=each[max(each)].end) for each in pieces.values()]
    visible = [(start, end) for start, end in offsets if start < end]
    checked = spans_of(text, spans, notes, notes_overlaps=False)
    return Doc(text, checked, tokens=visible, source=rows[0].source)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROLS.get(match[1], match[1]), text)
