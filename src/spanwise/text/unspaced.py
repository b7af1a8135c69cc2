"""Read Chinese, Thai and other unspaced text as an imported classifier's own tokenizer cuts it.

Spanwise gives a transformer each unit alone, and in these scripts a unit is one character. A
classifier that was trained elsewhere saw whole runs of characters, and tagged their sub-words.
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


class UnspacedRuns:
    """A run is a sequence of units with no space between them, and some of such a script."""

    def __init__(self, subwords: Subwords) -> None:
        self._subwords = subwords

    def merge(self, text: str, units: Iterable[Offsets]) -> Iterator[Offsets]:
        """Join the units of a run wherever they share a sub-word."""
        for run in _runs(text, units):
            cuts = [run[0][0]]
            if len(run) > 1:
                _, offsets = self._tokenise(text, run)
                starts = _starts(run)
                is_cut = offsets[_covering(offsets, starts), 0] >= starts
                cuts += (run[0][0] + starts[is_cut]).tolist()
            yield from pairwise([*cuts, run[-1][1]])

    def encode(self, text: str, units: Iterable[Offsets]) -> tuple[Indices, Indices]:
        """The sub-word ids of some units of a text, and where each one's first lies among them."""
        ids: list[int] = []
        firsts: list[int] = []
        for run in _runs(text, units):
            pieces, offsets = self._tokenise(text, run)
            firsts.append(len(ids))
            if len(run) > 1:
                firsts += (len(ids) + _covering(offsets, _starts(run))).tolist()
            ids += pieces if len(run) > 1 else pieces[:PIECES_A_UNIT]
        return np.array(ids, np.int64), np.array(firsts, np.int64)

    def _tokenise(self, text: str, run: list[Offsets]) -> tuple[list[int], Indices]:
        return self._subwords.as_trained(_SURROGATE.sub("\ufffd", text[run[0][0] : run[-1][1]]))


def _starts(run: list[Offsets]) -> Indices:
    """Where each unit but the first starts in its run."""
    return np.array([start for start, _ in run[1:]]) - run[0][0]


def _covering(offsets: Indices, starts: Indices) -> Indices:
    """For each start, the first sub-word that ends after it."""
    return offsets[:, 1].searchsorted(starts, side="right").clip(max=len(offsets) - 1)


def _runs(text: str, units: Iterable[Offsets]) -> Iterator[list[Offsets]]:
    """Any other unit is a run of its own."""
    for chunk in _chunks(units):
        if _HAS_UNSPACED(text, chunk[0][0], chunk[-1][1]):
            yield chunk
        else:
            yield from ([unit] for unit in chunk)


def _chunks(units: Iterable[Offsets]) -> Iterator[list[Offsets]]:
    chunk: list[Offsets] = []
    for unit in units:
        if chunk and chunk[-1][1] != unit[0]:
            yield chunk
            chunk = []
        chunk.append(unit)
    if chunk:
        yield chunk
