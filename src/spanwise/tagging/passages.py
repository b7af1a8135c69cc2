"""Divide documents into passages, each of which the network reads without the others."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, pairwise

import numpy as np

from spanwise.architecture import WINDOW, Architecture
from spanwise.jit.arrays import Indices, Mask
from spanwise.structures.candidates import BARRIER
from spanwise.text.boundaries import layout_starts
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.line_ends import LINE_END, line_starts
from spanwise.text.sentence_ends import sentence_starts

_SHORT = 10
"""A document of no more units is taken for one sentence, whatever marks it has."""
_NONE = np.zeros(0, np.int64)


def divide(joined: JoinedTexts, architecture: Architecture, whole: Indices | None) -> Indices:
    """The first unit of each passage, and then the number of units. No passage is empty.

    This also puts barriers, which no candidate crosses, into ``joined.chunks``. No passage starts
    inside one of ``whole`` [2, M], the first and last units of what a dictionary has matched.
    """
    if (boundaries := architecture.boundaries) == "none":
        return _distinct(joined.bounds)
    sizes = joined.bounds[1:] - joined.bounds[:-1]
    barriers = _NONE
    if _has_lines(joined):
        barriers = _units(joined, sizes > 1, lambda text: layout_starts(text, boundaries))
        steps = np.zeros(len(joined.chunks), np.int64)
        steps[barriers] = BARRIER
        joined.chunks = joined.chunks + steps.cumsum()
    alone = boundaries == "sentences" or architecture.single_lines
    cuts = [_outside(barriers, whole)] if alone else []
    if boundaries == "sentences":
        cuts.append(_outside(_units(joined, sizes > _SHORT), whole))
    elif (is_long := sizes > WINDOW).any():
        lines = _outside(_units(joined, is_long, line_starts), whole)
        sentences = np.union1d(lines, _outside(_units(joined, is_long), whole))
        parts = pairwise(_distinct(joined.bounds, *cuts).tolist())
        cuts.append(
            np.array([at for each in parts for at in _packed(*each, lines, sentences)], np.int64)
        )
    return _distinct(joined.bounds, *cuts)


def is_one_passage(text: str, architecture: Architecture) -> bool:
    """Whether ``divide`` is sure to leave a short text whole and without barriers."""
    if architecture.boundaries != "none" and LINE_END.search(text):
        return False
    return architecture.boundaries != "sentences" or next(sentence_starts(text), None) is None


def _has_lines(joined: JoinedTexts) -> bool:
    """A quick test that may err towards yes. The texts themselves are joined by line feeds."""
    text = joined.text
    others = (end in text for end in "\r\x0b\x0c\x85\u2028\u2029")
    return text.count("\n") > len(joined.origins) - 2 or any(others)


def _units(
    joined: JoinedTexts,
    chosen: Mask,
    find: Callable[[str], Iterable[int]] = sentence_starts,
) -> Indices:
    """The first unit at or after each offset that ``find`` gives in the chosen texts."""
    texts = compress(pairwise(joined.origins.tolist()), chosen.tolist())
    offsets = [start + at for start, end in texts for at in find(joined.text[start : end - 1])]
    if not offsets:
        return _NONE
    units = joined.starts.searchsorted(offsets)
    return units[units < len(joined.starts)]


def _outside(cuts: Indices, whole: Indices | None) -> Indices:
    """The cuts that divide none of these runs of units."""
    if whole is None or not len(cuts):
        return cuts
    begun, ended = (np.sort(units).searchsorted(cuts) for units in whole)
    return cuts[begun == ended]


def _packed(start: int, end: int, lines: Indices, sentences: Indices) -> Iterator[int]:
    """Cuts that fill each window: at the last line in its second half, or else its last sentence.

    A sentence that is longer than a window stays one passage.
    """
    while end - start > WINDOW:
        line, sentence = (each.searchsorted(start + WINDOW, "right") for each in (lines, sentences))
        if line and lines[line - 1] > start + WINDOW // 2:
            start = lines[line - 1]
        elif sentence and sentences[sentence - 1] > start:
            start = sentences[sentence - 1]
        else:
            start = min(sentences[sentence], end) if sentence < len(sentences) else end
        yield start


def _distinct(bounds: Indices, *cuts: Indices) -> Indices:
    if len(bounds) == 2 and bounds[1] and not any(map(len, cuts)):
        return bounds  # a call for one sentence should not pay for sorting
    return np.unique(np.concatenate([bounds, *cuts]))
