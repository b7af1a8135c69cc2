"""Read and write the CoNLL-2012 columns of OntoNotes: words, parse trees and entities."""

import re
from collections.abc import Iterable, Iterator, Sequence

from spanwise.doc import Doc, in_order
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, blocks
from spanwise.formats.options import ReadOptions, WriteOptions, quote
from spanwise.formats.tokens.sentences import Constituent, Segment, Sentence, assemble
from spanwise.formats.tokens.splitting import Tokens, safe_label
from spanwise.formats.trees.brackets import WRAPPERS, escape, phrase_label, unescape
from spanwise.formats.trees.from_spans import MAX_DEPTH, nest, too_deep

_WORD, _POS, _PARSE, _ENTITY = 3, 4, 5, 10
_BIT = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_MARKERS = ("#begin document", "#end document")
_UNFIT = r"[\s()*]"


def looks_like(text: str) -> bool:
    cells = text.split()
    is_row = len(cells) > _ENTITY and cells[2].isdecimal() and "*" in cells[_PARSE]
    return is_row or text.startswith(_MARKERS)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    reading.unread(
        "lemmas, senses, speakers, predicates and coreference",
        (source for text, source in lines if _has_other_columns(text.split())),
    )
    rows = (Line("", line.source) if line.text.startswith(_MARKERS) else line for line in lines)
    return assemble([_sentence(block) for block in blocks(rows)], reading.notes)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    yield "#begin document (spanwise); part 000\n"
    for doc in docs:
        yield from _rows(doc, writing)
        yield "\n"
    yield "#end document\n"


def _has_other_columns(row: list[str]) -> bool:
    return bool({*row[_PARSE + 1 : _ENTITY], *row[_ENTITY + 1 :]} - {"-", "*"})


def _sentence(block: list[Line]) -> Sentence:
    rows = [text.split() for text, _ in block]
    sources = [source for _, source in block]
    for row, source in zip(rows, sources, strict=True):
        if len(row) <= _ENTITY:
            raise DataError(
                f"expected at least {_ENTITY + 1} columns but found {len(row)}; "
                "write - in an empty one",
                source,
            )
        if row[_WORD] == "[WORD]":
            raise DataError(
                "this is a skeleton file, with [WORD] for each word; make the *_conll files from "
                "it and the OntoNotes release",
                source,
            )
    words = [
        Segment(index, index + 1, None if row[_POS] == "_" else row[_POS], is_word=True)
        for index, row in enumerate(rows)
        if row[_POS] != "-"
    ]
    entities = [Segment(*node[:3]) for node in _brackets([row[_ENTITY] for row in rows], sources)]
    phrases = [
        node._replace(label=phrase_label(node.label))
        for node in _brackets([row[_PARSE] for row in rows], sources)
        if node.label not in WRAPPERS and node.label != "NOPARSE"
    ]
    return Sentence(sources[0], [unescape(row[_WORD]) for row in rows], words + entities, phrases)


def _brackets(bits: list[str], sources: list[Source]) -> list[Constituent]:
    """The brackets of one column, in pre-order."""
    found: list[Constituent] = []
    path: list[int] = []
    for index, (bit, source) in enumerate(zip(bits, sources, strict=True)):
        match = _BIT.fullmatch("*" if bit == "-" else bit)
        if match is None:
            raise DataError(f"{quote(bit)} is not a bracket; write as in (NP*, * or *)", source)
        for label in match[1].split("(")[1:]:
            path.append(len(found))
            found.append(Constituent(index, index, label))
        if len(path) > MAX_DEPTH + 1:
            raise too_deep(source)
        if len(match[2]) > len(path):
            raise DataError(f"{quote(bit)} closes a bracket that is not open; remove a )", source)
        for _ in match[2]:
            closed = path.pop()
            found[closed] = found[closed]._replace(end=index + 1)
    if path:
        start, _, label, _ = found[path[-1]]
        raise DataError(f"the bracket {quote(label)} never closes; add a )", sources[start])
    return found


def _rows(doc: Doc, writing: WriteOptions) -> Iterator[str]:
    tokens = Tokens(doc, writing.notes)
    tokens.note_spacing()
    pos = ["-"] * len(tokens)
    for word in tokens.segments(doc.words):
        pos[word.start : word.end] = [word.label or "_"] * (word.end - word.start)
    crossing = {id(item) for item in nest(doc.phrases, [], doc.source)[1]}
    tree = [Segment(0, len(tokens), "TOP")]
    for phrase in doc.phrases:
        if id(phrase) in crossing:
            writing.notes.add("a phrase that crosses another is left out", doc.source, phrase.text)
        else:
            tree.append(Segment(*tokens.positions(phrase.start, phrase.end), phrase.label))
    crossing = {id(item) for item in nest([], doc.entities, doc.source)[1]}
    for span in (span for span in doc.entities if id(span) in crossing):
        writing.notes.add("a span that crosses another is left out", doc.source, span.text)
    entities = [tokens.segment(span) for span in in_order(doc.entities) if id(span) not in crossing]
    parse, names = _bits(tree, tokens), _bits(entities, tokens)
    for index, word_text in enumerate(tokens.texts):
        name = names[index].replace("*)", ")") if names[index][0] == "(" else names[index]
        columns = f"{index} {escape(word_text)} {pos[index]} {parse[index]}"
        yield f"spanwise 0 {columns} - - - - {name} -\n"


def _bits(segments: list[Segment], tokens: Tokens) -> list[str]:
    opening, closing = [""] * len(tokens), [""] * len(tokens)
    for start, end, label, _ in segments:
        opening[start] += "(" + safe_label(label or "", tokens.doc, tokens.notes, _UNFIT)
        closing[end - 1] += ")"
    return [f"{left}*{right}" for left, right in zip(opening, closing, strict=True)]
