"""Checks gold segmentations, and takes their factorised score and its gradient out of the sums.

`rows` [M, 3] holds (start, end, label), item after item, and `items` [M] the item of each row.
"""

import numpy as np

from spanwise.dp.semimarkov.factorised import FIRST, INSIDE, LAST, FactorisedArguments, Sums
from spanwise.jit.arrays import Indices, Reals
from spanwise.jit.compiler import kernel


@kernel
def is_sound(items: Indices, rows: Indices, lengths: Indices, widths: int, labels: int) -> bool:
    """Whether the rows tile each item with segments whose width and label have a score."""
    covered, sound = np.zeros_like(lengths), True
    for m, b in enumerate(items):
        start, end, label = rows[m, 0], rows[m, 1], rows[m, 2]
        sound &= start == covered[b] and start < end <= start + widths and 0 <= label < labels
        covered[b] = end
    for b, length in enumerate(lengths):
        sound &= covered[b] == length
    return sound


@kernel
def subtract_parts(
    items: Indices, rows: Indices, offset: int, parts: Reals, marginals: Reals, scores: Reals
) -> None:
    """Add the gold parts' scores to `scores` [B], and subtract 1 from those parts' marginals.

    `parts` and `marginals` hold the stretch that starts at the position `offset`.
    """
    for m, b in enumerate(items):
        first, last, c, score = rows[m, 0] - offset, rows[m, 1] - 1 - offset, rows[m, 2], 0.0
        for t in range(max(first, 0), min(last + 1, parts.shape[1])):
            for part, used in (FIRST, t == first), (LAST, t == last), (INSIDE, t <= last):
                if used:
                    score += parts[b, t, part, c]
                    marginals[b, t, part, c] -= 1
        scores[b] += score


@kernel
def subtract_rest(
    items: Indices, rows: Indices, given: FactorisedArguments, scores: Reals, sums: Sums
) -> None:
    """Subtract the gold widths and transitions from the sums, and `scores` from the totals.

    A total becomes +inf where the gold path is forbidden.
    """
    for m, b in enumerate(items):
        w, c = rows[m, 1] - rows[m, 0] - 1, rows[m, 2]
        scores[b] += given.width_bias[w, c]
        sums.widths[b, w, c] -= 1
        if rows[m, 0] and len(given.transitions):
            scores[b] += given.transitions[rows[m - 1, 2], c]
            sums.transitions[b, rows[m - 1, 2], c] -= 1
    for b, score in enumerate(scores):
        forbidden = score == -np.inf and not np.isnan(sums.totals[b])
        sums.totals[b] = np.inf if forbidden else sums.totals[b] - score
