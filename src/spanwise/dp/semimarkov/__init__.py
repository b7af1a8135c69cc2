"""Exact inference in a first-order semi-Markov model, on NumPy arrays.

    scores       [B, N, W, C]  `scores[b, i, w, c]` scores segment `[i, i + w + 1)` with label `c`
    transitions  [C, C] or None, indexed `[previous, next]`
    lengths      [B]

B is the batch, N the length, W the greatest width and C the number of labels. The recurrence is
that of Sarawagi and Cohen (2004), "Semi-Markov conditional random fields for information
extraction", in two steps, so that the previous label is summed out once a position:

    ending[t, c]   = logsumexp over w of entering[t - w - 1, c] + scores[t - w - 1, w, c]
    entering[t, c] = logsumexp over p of ending[t, p] + transitions[p, c];  entering[0] = 0

`-inf` forbids. Cells that reach past an item's length are never read. An item with no legal path
scores `-inf`, and one with NaN or `+inf` among its scores gets NaN; neither has any segments.
"""

from spanwise.dp.semimarkov.arguments import Paths
from spanwise.dp.semimarkov.inference import expected_counts, log_partition, marginals, viterbi
from spanwise.dp.semimarkov.kbest import topk

__all__ = ["Paths", "expected_counts", "log_partition", "marginals", "topk", "viterbi"]
