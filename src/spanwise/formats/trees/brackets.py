"""Read and write bracketed trees, as in the Penn and Chinese Treebanks.

So that any document can be written, ``LOC-NE`` marks an entity, ``_`` a word without a tag, and
``O`` a token outside every span.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from spanwise.doc import Doc, Phrase, Span, is_plain_word
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, WriteOptions, quote
from spanwise.formats.tokens.sentences import Constituent, Segment, Sentence, assemble
from spanwise.formats.tokens.splitting import Tokens, safe_label
from spanwise.formats.trees.from_spans import MAX_DEPTH, Node, nest, too_deep

WRAPPERS = {"", "ROOT", "TOP"}
_ENTITY = "-NE"
_PIECE = re.compile(r"\([ \t]*[^\s()]*|\)|[^\s()]+")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].+")
_LEAF_FUNCTION_TAGS = re.compile(r"([A-Z]+)(?:[-=][A-Z0-9]+)+")
_UNREAD = re.compile(r"\((?:-NONE-|[A-Z]+(?:[-=](?!NE\b)[A-Z0-9]+)+)(?!\S)")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile("|".join(_BRACKETS))


@dataclass(slots=True)
class _Open:
    """A bracket that has not closed: its first token, and its place among phrases and spans."""

    label: str
    source: Source
    start: int
    slot: int
    span_slot: int
    atoms: list[str] = field(default_factory=list)
    has_children: bool = False


def is_markup(text: str) -> bool:
    """Whether a line between trees is the treebank's own markup or header."""
    return text.lstrip().startswith(("<", "*x*", "#"))


def unescape(word: str) -> str:
    return _ESCAPE.sub(lambda match: _BRACKETS[match[0]], word)


def escape(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def phrase_label(label: str) -> str:
    """``NP-SBJ=2`` is ``NP``."""
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    reading.unread(
        "function tags and empty elements",
        (source for text, source in lines if _UNREAD.search(text)),
    )
    parser = _Parser()
    for text, source in lines:
        if parser.path or not is_markup(text):
            for piece in _PIECE.findall(text):
                parser.take(piece, source)
    if parser.path:
        raise _unclosed(parser.path[0])
    for sentence in parser.sentences:
        if not sentence.tokens:
            reading.notes.add("a tree without words is left out", sentence.source)
    return assemble([sentence for sentence in parser.sentences if sentence.tokens], reading.notes)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    """A line a document: its trees and bare leaves under one ``ROOT``."""
    for doc in docs:
        tokens = Tokens(doc, writing.notes)
        tokens.note_spacing()
        forest, crossing = nest(doc.phrases, doc.spans, doc.source)
        for item in crossing:
            writing.notes.add(
                "a phrase or span that crosses another is left out", doc.source, item.text
            )
        yield f"(ROOT {' '.join(_children(forest, 0, len(tokens), tokens))})\n"


def _unclosed(bracket: _Open) -> DataError:
    return DataError("the tree that opens here never closes; add the missing )", bracket.source)


class _Parser:
    def __init__(self) -> None:
        self.sentences: list[Sentence] = []
        self.path: list[_Open] = []

    def take(self, piece: str, source: Source) -> None:
        if piece[0] == "(":
            self._open(piece[1:].strip(), source)
        elif not self.path:
            remedy = "remove it, or add the missing (" if piece == ")" else "check the brackets"
            raise DataError(f"{quote(piece)} stands outside any tree; {remedy}", source)
        elif piece == ")":
            self._close(self.path.pop(), self.sentences[-1])
        elif not (self.path[-1].label or self.path[-1].has_children):
            self.path[-1].label = piece
        else:
            self.path[-1].atoms.append(piece)

    def _open(self, label: str, source: Source) -> None:
        if not self.path:
            self.sentences.append(Sentence(source))
        elif len(self.path) > MAX_DEPTH + 2:
            raise too_deep(source)
        elif self._meets_next_tree(label):
            raise _unclosed(self.path[0])
        else:
            self.path[-1].has_children = True
        sentence = self.sentences[-1]
        sizes = len(sentence.tokens), len(sentence.constituents), len(sentence.segments)
        self.path.append(_Open(label, source, *sizes))

    def _meets_next_tree(self, label: str) -> bool:
        """A wrapper inside a tree is the start of the next tree."""
        inside_unlabelled = len(self.path) > 1 and not self.path[-1].label
        return inside_unlabelled or (label in ("ROOT", "TOP") and self.path[0].label == label)

    def _close(self, bracket: _Open, sentence: Sentence) -> None:
        label, start = bracket.label, bracket.start
        if bracket.atoms and bracket.has_children:
            raise DataError(
                f"{quote(bracket.atoms[0])} stands beside brackets; write each word as (TAG word)",
                bracket.source,
            )
        if not (bracket.atoms or bracket.has_children or label in WRAPPERS):
            raise DataError(
                f"the bracket holds only {quote(label)}; write each word as (TAG word)",
                bracket.source,
            )
        if label != "-NONE-":
            sentence.tokens += map(unescape, bracket.atoms)
        end = len(sentence.tokens)
        if start == end or (label == "O" and bracket.atoms):
            return
        if label.endswith(_ENTITY) and label != _ENTITY:
            entity = Segment(start, end, label.removesuffix(_ENTITY))
            sentence.segments.insert(bracket.span_slot, entity)
        elif bracket.atoms:
            sentence.segments.append(Segment(start, end, _leaf_label(label), is_word=True))
        elif not label and self.path:
            raise _unclosed(self.path[0])
        elif label not in WRAPPERS or any(above.label not in WRAPPERS for above in self.path):
            sentence.constituents.insert(bracket.slot, Constituent(start, end, phrase_label(label)))


def _leaf_label(label: str) -> str | None:
    if match := _LEAF_FUNCTION_TAGS.fullmatch(label):
        return match[1]
    return None if label == "_" else label


def _children(nodes: list[Node], start: int, end: int, tokens: Tokens) -> Iterator[str]:
    for node in nodes:
        first, last = tokens.positions(node.item.start, node.item.end)
        yield from (f"(O {escape(token)})" for token in tokens.texts[start:first])
        yield _bracket(node, first, last, tokens)
        start = last
    yield from (f"(O {escape(token)})" for token in tokens.texts[start:end])


def _bracket(node: Node, start: int, end: int, tokens: Tokens) -> str:
    item = node.item
    label = safe_label(item.label or "_", tokens.doc, tokens.notes, r"[\s()]")
    if isinstance(item, Span) and not is_plain_word(item):
        label += _ENTITY
    if node.children or isinstance(item, Phrase):
        return f"({label} {' '.join(_children(node.children, start, end, tokens))})"
    text = tokens.doc.text[tokens.offsets[start][0] : tokens.offsets[end - 1][1]]
    return f"({label} {escape(' '.join(text.split()))})"
