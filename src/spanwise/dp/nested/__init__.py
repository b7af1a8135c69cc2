"""Exact inference over sets of labelled spans that do not cross.

The spans to choose from are a list, in order of their first and then their last unit:

    first, last  [S]     positions in the flattened [B * N]
    scores       [S, C]  `-inf` forbids a span's label, and `+inf` requires it

A span may take any number of its labels. A set's score is the sum over the labels that it takes,
leaving out the required ones, so the empty set scores 0.
"""

from spanwise.dp.nested.inference import Maxima, SpanList, Sums
from spanwise.dp.nested.kbest import topk

__all__ = ["Maxima", "SpanList", "Sums", "topk"]
