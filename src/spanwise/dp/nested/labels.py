"""Sums and maxima over the labels of each span, and the spans that a required label rules out."""

import math

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Mask, Reals
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import decay


@kernel
def positive_totals(scores: Reals) -> tuple[Doubles, Mask]:
    """[S] Each span's total of positive scores, and whether it has a required label.

    A NaN among its scores makes the total NaN.
    """
    totals, required = np.empty(len(scores)), np.empty(len(scores), np.bool_)
    for span in range(len(scores)):
        total, infinite = 0.0, False
        for c in range(scores.shape[1]):
            score = scores[span, c]
            infinite |= score == math.inf
            total += 0.0 if (score <= 0) | (score == math.inf) else score
        totals[span], required[span] = total, infinite
    return totals, required


@kernel
def add_softplus_tails(scores: Reals, totals: Doubles) -> None:
    """Add `sum_c log(1 + exp -|s|)`, which turns positive totals into `sum_c log(1 + exp s)`."""
    cells, labels = scores.ravel(), scores.shape[1]
    tails = np.empty_like(cells)
    for cell in range(len(cells)):
        tails[cell] = decay(cells[cell])
    for span in range(len(scores)):
        for low in range(0, labels, 1000):  # so many factors of at most 2 cannot overflow
            product = 1.0
            for c in range(low, min(low + 1000, labels)):
                product *= 1.0 + tails[span * labels + c]
            totals[span] += math.log(product)


@kernel
def scaled_sigmoids(scores: Reals, factors: Doubles) -> Reals:
    """[S, C] `factors[span] * sigmoid(scores[span, c])`, in the precision of the scores."""
    result = np.empty_like(scores)
    cells, flat = scores.ravel(), result.ravel()
    for cell in range(len(cells)):
        tail = decay(cells[cell])
        flat[cell] = (1.0 if cells[cell] > 0 else tail) / (1.0 + tail)
    for span in range(len(scores)):
        for c in range(scores.shape[1]):
            result[span, c] *= factors[span]
    return result


@kernel
def crossing(first: Indices, last: Indices, chosen: Mask, positions: int) -> Mask:
    """[S] The spans that cross any of the `chosen` ones."""
    earliest, latest = np.zeros(positions, np.int64), np.full(positions, positions)
    for span in range(len(first)):
        for t in range(first[span], last[span] if chosen[span] else 0):
            earliest[t] = max(earliest[t], first[span])  # for the spans that end with unit t
            latest[t + 1] = min(latest[t + 1], last[span])  # for those that start with unit t + 1
    result = np.empty(len(first), np.bool_)
    for span in range(len(first)):
        result[span] = first[span] < earliest[last[span]] or last[span] > latest[first[span]]
    return result
