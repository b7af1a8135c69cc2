"""From stretches of characters to stretches of units, cutting the units that their edges lie in."""

from itertools import pairwise

import numpy as np

from spanwise.jit.arrays import Indices, Mask
from spanwise.text.concatenation import JoinedTexts, Splitter

CHARACTERS = Splitter("characters", whole_runs=False, simplify=False)


def cut_units(joined: JoinedTexts, starts: Indices, ends: Indices) -> None:
    """Make each offset in the joined text a boundary of units. No grapheme cluster is cut."""
    edges = np.concatenate([starts, ends])
    if not _inside_a_unit(joined, edges, edges).any():
        return
    texts = [joined.text[start : end - 1] for start, end in pairwise(joined.origins.tolist())]
    clusters = CHARACTERS.join(texts, [None] * len(texts))
    following = np.union1d(
        clusters.ends.searchsorted(starts, "right"), clusters.starts.searchsorted(ends)
    )
    following = following[(following > 0) & (following < len(clusters.starts))]
    left, right = clusters.ends[following - 1], clusters.starts[following]
    inside = _inside_a_unit(joined, left, right)
    joined.cut(np.union1d(joined.starts, right[inside]), np.union1d(joined.ends, left[inside]))


def touched_units(joined: JoinedTexts, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """The first and last unit that each stretch overlaps. If there is none, last < first."""
    return joined.ends.searchsorted(starts, "right"), joined.starts.searchsorted(ends) - 1


def in_characters(joined: JoinedTexts, rows: Indices) -> list[list[int]]:
    """Rows of (first unit, last unit, x) as rows of (text's number, start, end, x) in that text."""
    first, last, rest = rows.T
    numbers = joined.bounds.searchsorted(first, "right") - 1
    origins = joined.origins[numbers]
    starts, ends = joined.starts[first] - origins, joined.ends[last] - origins
    return np.column_stack([numbers, starts, ends, rest]).tolist()


def _inside_a_unit(joined: JoinedTexts, left: Indices, right: Indices) -> Mask:
    """Whether one unit starts before ``left`` and ends after ``right``."""
    return joined.starts.searchsorted(left) > joined.ends.searchsorted(right, "right")
