"""The joint model's structure (Wang et al., 2019): a sequence of trees of limited height.

An atom is a labelled span together with the label before it, and a branch is a rule over two
adjacent spans. The span scores and transitions choose the atoms that are kept. A kept atom scores
their sum, plus a correction that comes from ``Scores.tree_tables`` as a branch's score does.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from spanwise.architecture import HeadSpec, JointSpec
from spanwise.config import Loss
from spanwise.dp import forest
from spanwise.dp.forest import fused_relu
from spanwise.jit.arrays import Doubles, Indices, Mask
from spanwise.labels import LabelSet, Layer
from spanwise.structures import Marginals, Ranked
from spanwise.structures.scores import LabelledSpans, Scores, Values, positions
from spanwise.structures.segmentation import Segmentation, chart
from spanwise.text.grammar import GoldAnalysis, Grammar

if TYPE_CHECKING:
    from torch import Tensor

_OF_ATOMS = "leaves", "previous", "labels", "atom_output"
_OF_BRANCHES = "rules", "left", "right", "rule_output"
_TRAINING_BUDGET = 1000
"""The most hyperedges for each position in training, where the gold atoms are always kept."""


def build(layer: Layer, labels: LabelSet, head: HeadSpec) -> Callable[[Scores], "TreeSequence"]:
    assert isinstance(head, JointSpec)
    prune = partial(
        forest.build,
        grammar=Grammar.from_json(head.grammar),
        height=head.height,
        rate=head.pruning,
        max_width=labels.max_width,
    )
    return partial(TreeSequence, prune=prune, temperature=layer.temperature)


class TreeSequence:
    """See ``Structure``. It is a model's first layer, so nothing is ever barred in it."""

    def __init__(
        self, scores: Scores, *, prune: Callable[..., forest.Forest], temperature: float
    ) -> None:
        self.scores, self._prune, self._temperature = scores, prune, temperature
        self._length = scores.candidates.length
        self._forest: tuple[forest.Forest, Values, Values] | None = None

    def pruned(self) -> forest.Forest:
        """The atoms that survive, and the trees that can be built over them."""
        scores = self.scores
        return self._prune(chart(scores), scores.transitions, scores.candidates.lengths)

    def decode(self, barred: Mask | None = None) -> tuple[LabelledSpans, LabelledSpans]:
        parses = forest.decode(*self._scored())
        items = np.repeat(np.arange(len(parses.leaves.scores)), np.diff(parses.leaves.offsets))
        leaves = np.column_stack([items, parses.leaves.segments])
        return (
            LabelledSpans.of_rows(leaves, parses.leaf_probabilities, self._length),
            LabelledSpans.of_rows(parses.phrases, parses.phrase_probabilities, self._length),
        )

    def marginals(self) -> Marginals:
        return self._marginals(*self._scored())

    def entropy(self) -> Doubles:
        """The entropy of leaves and trees together: the log partition less the mean score."""
        pruned, *scores = self._scored()
        entropies, *posteriors = forest.marginals(pruned, *scores)
        offsets = pruned.atom_offsets, pruned.branch_offsets
        for score, posterior, bounds in zip(scores, posteriors, offsets, strict=True):
            items = np.repeat(np.arange(len(entropies)), np.diff(bounds))
            entropies -= np.bincount(items, score * posterior, len(entropies))
        return entropies

    def topk(self, k: int, barred: Mask | None = None) -> list[Ranked]:
        """The leaves of the best trees, each with its probability under any trees."""
        scored = self._scored()
        marginals = self._marginals(*scored).spans

        def leaves(item: int, analysis: forest.Analysis) -> LabelledSpans:
            rows = np.array([(item, *leaf) for leaf in analysis.segments])
            found = self.scores.candidates.rows(*positions(rows[:, :3], self._length))
            return LabelledSpans.of_rows(rows, marginals[found, rows[:, 3]], self._length)

        ranked = []
        for item, analyses in enumerate(forest.topk(*scored, k)):
            likely = sorted(analyses, key=lambda each: -each.leaf_probability)
            possible = (each for each in likely if each.leaf_probability)
            ranked.append([(math.log(a.leaf_probability), leaves(item, a)) for a in possible])
        return ranked

    def loss(self, gold: Sequence[GoldAnalysis], kind: Loss) -> "Tensor":
        """The negative log-likelihood of the trees, plus that of their leaves before pruning."""
        import torch

        from spanwise.crf.forest import negative_log_likelihood, rectified_dot

        values, segments = self.scores.values, [each.segments.tolist() for each in gold]
        pruner = Segmentation(self.scores).crf()
        assert pruner.transitions is not None
        arrays = pruner.scores.numpy(force=True), pruner.transitions.numpy(force=True)
        lengths = self.scores.candidates.lengths
        pruned = self._prune(*arrays, lengths, budget=_TRAINING_BUDGET, gold=segments)
        cells, pairs = (torch.from_numpy(each).to(values.device) for each in self._cells(pruned))
        transitions = torch.nn.functional.pad(pruner.transitions, (0, 0, 0, 1))
        atoms, branches = self._corrections(pruned, rectified_dot)
        atoms = atoms + values.flatten().index_select(0, cells)
        atoms = atoms + transitions.flatten().index_select(0, pairs)
        return negative_log_likelihood(pruned, atoms, branches, gold) - pruner.log_prob(segments)

    def _scored(self) -> tuple[forest.Forest, Values, Values]:
        """The pruned forest, with a score for each of its atoms and each of its branches."""
        if self._forest is not None:
            return self._forest
        pruned, transitions = self.pruned(), self.scores.transitions
        assert transitions is not None
        cells, pairs = self._cells(pruned)
        atoms, branches = self._corrections(pruned, fused_relu.forward)
        from_start = np.pad(transitions, ((0, 1), (0, 0)))
        first_pass = self.scores.values.take(cells) + from_start.take(pairs)
        self._forest = pruned, first_pass + atoms / self._temperature, branches / self._temperature
        return self._forest

    def _cells(self, pruned: forest.Forest) -> tuple[Indices, Indices]:
        """Each atom's place in the flattened [S, C], and in [C + 1, C] with the start's row."""
        span, previous, label = pruned.atoms.T.astype(np.int64)
        rows = self.scores.candidates.rows(*positions(pruned.leaf_spans, self._length))
        return rows[span] * pruned.labels + label, previous * pruned.labels + label

    def _corrections(self, pruned: forest.Forest, dot: Callable[..., Any]) -> tuple[Values, Values]:
        assert self.scores.tree_tables is not None
        spans = (positions(each, self._length) for each in (pruned.leaf_spans, pruned.child_spans))
        tables = self.scores.tree_tables(*spans)
        atoms = dot(pruned.atoms, *map(tables.get, _OF_ATOMS))
        if "rules" not in tables:
            return atoms, atoms[:0]
        return atoms, dot(pruned.branches, *map(tables.get, _OF_BRANCHES))

    def _marginals(self, pruned: forest.Forest, atoms: Values, branches: Values) -> Marginals:
        of_atoms, (cells, pairs) = forest.marginals(pruned, atoms, branches)[1], self._cells(pruned)
        items, size = len(pruned.graphs), (pruned.labels + 1) * pruned.labels
        pairs += np.repeat(np.arange(items) * size, np.diff(pruned.atom_offsets))
        spans = np.bincount(cells, of_atoms, self.scores.values.size).reshape(-1, pruned.labels)
        transitions = np.bincount(pairs, of_atoms, items * size).reshape(items, -1, pruned.labels)
        return Marginals(spans, transitions[:, :-1])
