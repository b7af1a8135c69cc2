"""A pattern's match or a kept span may be longer than a window. It is forced a piece at a time."""

import math
import warnings
from dataclasses import replace

import numpy as np

from spanwise.doc import Span
from spanwise.errors import DataWarning
from spanwise.jit.arrays import Doubles
from spanwise.rules.entries import LONGEST_ENTRY
from spanwise.rules.matches import Matches
from spanwise.rules.unit_cuts import in_characters
from spanwise.text.concatenation import JoinedTexts


class LongMatches:
    """``matches`` are those given, with each long forced one in pieces that any window can hold."""

    def __init__(self, matches: Matches, weights: Doubles, joined: JoinedTexts) -> None:
        self.matches, self._joined = matches, joined
        self._later_pieces: dict[int, set[tuple[int, int]]] = {}
        first, last, rule = matches
        if (last - first).max(initial=0) < LONGEST_ENTRY:
            return
        counts = (last - first) // LONGEST_ENTRY + 1
        is_forced = weights[rule] == math.inf
        if ((counts > 1) & ~is_forced & (weights[rule] > 0)).any():
            message = f"A favoured match has over {LONGEST_ENTRY} units, and is passed over."
            warnings.warn(f"{message} Force its pattern, or bound it.", DataWarning, stacklevel=2)
        counts[(counts > 1) & ~is_forced] = 0
        piece = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        first, last, rule = (np.repeat(part, counts) for part in matches)
        first = first + piece * LONGEST_ENTRY
        rows = np.column_stack([first, np.minimum(last, first + LONGEST_ENTRY - 1), rule])
        self.matches = Matches(*np.ascontiguousarray(rows[first.argsort(kind="stable")].T))
        for number, start, end, _ in in_characters(joined, rows[piece > 0]):
            self._later_pieces.setdefault(number, set()).add((start, end))

    def rejoin(self, number: int, spans: list[Span]) -> None:
        """Make one span of the pieces of each match, among a document's spans."""
        if later := self._later_pieces.get(number):
            whole: list[Span] = []
            for span in spans:
                if (span.start, span.end) in later:
                    ends = [each.end if each.end <= span.start else 0 for each in whole]
                    at = ends.index(max(ends))  # a nested model may find spans inside a piece
                    whole[at] = replace(whole[at], end=span.end, words=whole[at].words + span.words)
                else:
                    whole.append(span)
            origin = int(self._joined.origins[number])
            for span in whole:
                span.text = self._joined.text[origin + span.start : origin + span.end]
            spans[:] = whole
