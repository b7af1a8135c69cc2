"""Split a document into tokens, for the writers of formats that list tokens."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from spanwise.doc import Doc, Span, in_order, is_plain_word, outermost
from spanwise.formats.options import Notes
from spanwise.formats.spacing import Offsets, is_unspaced, join, trim, unspaced_glue, visible
from spanwise.formats.tokens.sentences import Segment
from spanwise.text.units import UNSPACED, graphemes, split_units

_RUN = re.compile(r"\S+")
_RUN_WITH_SPACES = re.compile(r"\S+(?: \S+)*")
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")


class Tokens:
    """A document's visible text, cut so that every span and phrase is a run of whole tokens.

    The document's own tokens and words stay whole. The rest is cut into words and punctuation as a
    model cuts it, or into characters in an unspaced script. ``spaces`` lets a token keep its inner
    spaces, and ``characters`` cuts all of an unspaced text into characters.
    """

    def __init__(
        self, doc: Doc, notes: Notes, *, spaces: bool = False, characters: bool = False
    ) -> None:
        self.doc = doc
        self.notes = notes
        self.offsets = list(_cut(doc, spaces, characters))
        self.texts = [doc.text[start:end] for start, end in self.offsets]
        self._starts = {start: index for index, (start, _) in enumerate(self.offsets)}
        self._ends = {end: index + 1 for index, (_, end) in enumerate(self.offsets)}
        if doc.tokens and not characters and self.offsets != doc.tokens:
            notes.add("tokens are cut at a space or at a span's edge", doc.source)
        elif not doc.tokens and not doc.words:
            for span in doc.spans:
                if in_word(doc.text, span.start) or in_word(doc.text, span.end):
                    notes.add("a word is cut at the edge of a span", doc.source, span.text)

    def __len__(self) -> int:
        return len(self.offsets)

    def positions(self, start: int, end: int) -> tuple[int, int]:
        """The tokens of a span or a phrase, end exclusive."""
        start, end = trim(self.doc.text, start, end)
        return self._starts[start], self._ends[end]

    def segments(self, spans: Iterable[Span]) -> list[Segment]:
        """Disjoint segments: of overlapping spans, the outer or the earlier one."""
        kept, covered = outermost(spans)
        for span in covered:
            self.notes.add("a span that another overlaps is left out", self.doc.source, span.text)
        return list(map(self.segment, kept))

    def segment(self, span: Span) -> Segment:
        label = None if span.label is None else safe_label(span.label, self.doc, self.notes)
        return Segment(*self.positions(span.start, span.end), label, is_plain_word(span))

    def note_spacing(self) -> None:
        """Say so if a reader cannot rebuild the text from the tokens alone."""
        text = self.doc.text
        if _UNSPACED_LETTER.search(text):
            rebuilt = [visible(text), join(self.texts, unspaced_glue(self.texts))[0]]
        else:
            rebuilt = [" ".join(self.texts)]
        if text not in rebuilt:
            self.notes.add("the format cannot hold the text's own spacing", self.doc.source)


def nesting_levels(spans: Iterable[Span]) -> list[list[Span]]:
    """Sort spans into sets without overlaps: the outermost, then the outermost of the rest."""
    levels: list[list[Span]] = []
    for span in in_order(spans):
        level = next((level for level in levels if level[-1].end <= span.start), None)
        if level is None:
            levels.append(level := [])
        level.append(span)
    return levels


def safe_label(label: str, doc: Doc, notes: Notes, unfit: str = r"\s") -> str:
    """A label with ``_`` for each character that would break a row."""
    fitted = re.sub(unfit, "_", label) or "_"
    if fitted != label:
        notes.add(
            "the format cannot hold a label's spaces or signs, which become _", doc.source, label
        )
    return fitted


def in_word(text: str, offset: int) -> bool:
    """Whether an offset parts two letters of a script that is written with spaces."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isalpha() and not _UNSPACED_LETTER.search(pair)


def _cut(doc: Doc, spaces: bool, characters: bool) -> Iterator[tuple[int, int]]:
    text = doc.text
    unspaced = is_unspaced([text])
    whole: Offsets = [*(doc.tokens or []), *((word.start, word.end) for word in doc.words)]
    in_token = bytearray(len(text))
    for start, end in whole:
        in_token[start:end] = b"\1" * (end - start)
    edges = {0, len(text)}.union(
        *whole,
        *((span.start, span.end) for span in doc.spans),
        *((phrase.start, phrase.end) for phrase in doc.phrases),
    )
    for start, end in pairwise(sorted(edges)):
        by_character = unspaced and (characters or not in_token[start])
        pattern = _RUN_WITH_SPACES if spaces and in_token[start] and not by_character else _RUN
        for run in pattern.finditer(text, start, end):
            if by_character:
                yield from graphemes(run[0], run.start())
            elif in_token[start] or run[0].isalpha():
                yield run.span()
            else:
                # A character that a model passes over stays with the token before it.
                starts = [start for start, _ in split_units(run[0], "words")][1:]
                yield from pairwise(run.start() + cut for cut in (0, *starts, len(run[0])))
