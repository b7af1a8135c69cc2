"""Exact inference in a first-order semi-Markov model, on NumPy arrays.

    scores       [B, N, W, C]  `scores[b, i, w, c]` scores segment `[i, i + w + 1)` with label `c`
    transitions  [C, C] or None, indexed `[previous, next]`
    lengths      [B]

`-inf` forbids. Cells that reach past an item's length are never read. An item with no legal path
scores `-inf`, and one with NaN or `+inf` among its scores gets NaN; neither has any segments.
"""

from spanwise.dp.semimarkov.batch import Paths
from spanwise.dp.semimarkov.inference import expected_counts, log_partition, marginals, viterbi
from spanwise.dp.semimarkov.kbest import topk

__all__ = ["Paths", "expected_counts", "log_partition", "marginals", "topk", "viterbi"]
