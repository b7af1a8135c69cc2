"""Give an imported classifier the sub-words that its own tokenizer makes of a text.

Spanwise gives its own transformers each unit alone. A classifier that was trained elsewhere saw
whole runs of Chinese, Thai and other unspaced scripts. If its tokenizer tells a word that follows a
space from one that does not, it saw all text with its whitespace as it stands.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import regex

from spanwise.jit.arrays import Indices
from spanwise.text.subwords import PIECES_A_UNIT, Subwords
from spanwise.text.units import UNSPACED, Offsets

_HAS_UNSPACED = regex.compile(f"[{UNSPACED}]").search
_SURROGATE = regex.compile(r"\p{Cs}")


class ClassifierInput:
    """Tokenises runs of units, where a run is as much as the classifier saw in one piece."""

    def __init__(self, subwords: Subwords) -> None:
        self._subwords = subwords
        self.verbatim = subwords.reads_spaces

    def merge(self, text: str, units: Iterable[Offsets]) -> Iterator[Offsets]:
        """Join neighbouring units wherever they share a sub-word."""
        for run in self._runs(text, units):
            start = run[0][0]
            cuts = [start]
            if len(run) > 1:
                _, offsets = self._tokenise(text, run, spaced=text[start - 1 : start] == " ")
                starts = _starts(run)
                is_cut = offsets[_covering(offsets, starts), 0] >= starts
                cuts += (start + starts[is_cut]).tolist()
            yield from pairwise([*cuts, run[-1][1]])

    def encode(self, text: str, units: Iterable[Offsets]) -> tuple[Indices, Indices]:
        """The sub-word ids of some units of a text, and where each one's first lies among them."""
        ids: list[int] = []
        firsts: list[int] = []
        for run in [list(units)] if self.verbatim else self._runs(text, units):
            pieces, offsets = self._tokenise(text, run, spaced=False)
            cuts = _covering(offsets, _starts(run)).tolist() if len(run) > 1 else []
            for first, stop in pairwise([0, *cuts, len(pieces)]):
                firsts.append(len(ids))
                ids += pieces[first : min(stop, first + PIECES_A_UNIT)]
        return np.array(ids, np.int64), np.array(firsts, np.int64)

    def _tokenise(
        self, text: str, run: list[Offsets], *, spaced: bool
    ) -> tuple[list[int], Indices]:
        stretch = _SURROGATE.sub("\ufffd", text[run[0][0] : run[-1][1]])
        return self._subwords.as_trained(stretch, spaced=spaced or not self.verbatim)

    def _runs(self, text: str, units: Iterable[Offsets]) -> Iterator[list[Offsets]]:
        """Units with no space between them, or single units where the classifier saw words."""
        for chunk in _chunks(units):
            if self.verbatim or _HAS_UNSPACED(text, chunk[0][0], chunk[-1][1]):
                yield chunk
            else:
                yield from ([unit] for unit in chunk)


def _starts(run: list[Offsets]) -> Indices:
    """Where each unit but the first starts in its run."""
    return np.array([start for start, _ in run[1:]]) - run[0][0]


def _covering(offsets: Indices, starts: Indices) -> Indices:
    """For each start, the first sub-word that ends after it."""
    return offsets[:, 1].searchsorted(starts, side="right").clip(max=len(offsets) - 1)


def _chunks(units: Iterable[Offsets]) -> Iterator[list[Offsets]]:
    chunk: list[Offsets] = []
    for unit in units:
        if chunk and chunk[-1][1] != unit[0]:
            yield chunk
            chunk = []
        chunk.append(unit)
    if chunk:
        yield chunk
