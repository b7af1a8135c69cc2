"""Exact inference over sequences of height-limited trees whose leaves are labelled segments.

This is the inference of Wang et al. (2019), stated as parsing over a lattice of labelled spans.

    forest = build(chart, transitions, lengths, grammar, height, rate=0.001)
    atom_scores, branch_scores = ...  # one for each row of forest.atoms and of forest.branches
    parses = decode(forest, atom_scores, branch_scores)

The chart only chooses the atoms. An analysis scores the sum of its atoms and branches, and all
probabilities are exact over the analyses that can be built from the chosen atoms.
"""

from spanwise.dp.forest.construction import RATE, Forest, build
from spanwise.dp.forest.lookup import locate, lost_atoms
from spanwise.dp.forest.parsing import Analysis, Parses, decode, marginals, topk

__all__ = [
    "RATE",
    "Analysis",
    "Forest",
    "Parses",
    "build",
    "decode",
    "locate",
    "lost_atoms",
    "marginals",
    "topk",
]
