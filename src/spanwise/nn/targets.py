"""Training targets: what is known of one layer of one sentence, and the loss that goes with it.

Spans count units of their sentence, ends exclusive, and columns count those of their layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from spanwise.config import Loss
from spanwise.jit.arrays import Array, Ids, Indices, Mask, Singles
from spanwise.structures import Evidence, Structure, WithPartition
from spanwise.structures.candidates import Candidates
from spanwise.structures.scores import LabelledSpans, Positions, positions
from spanwise.text.grammar import GoldAnalysis


class Target(Protocol):
    """What is known of a sentence. Each method gets a batch's targets of one kind together."""

    @property
    def spans(self) -> Array:
        """[M, 2] The starts and ends of the spans that must be scored, whatever a gate says."""

    @classmethod
    def loss(cls, structure: Any, targets: Sequence[Self]) -> Tensor:
        """[B] The loss of each sentence."""

    @classmethod
    def probabilities(cls, structure: Any, targets: Sequence[Self]) -> LabelledSpans:
        """How likely each span is to be in the true analysis, which is what a gate learns."""


@dataclass(frozen=True, slots=True)
class ExactTarget:
    """One whole analysis, which is learnt by the loss that ``kind`` names."""

    gold: GoldAnalysis
    kind: Loss

    @property
    def spans(self) -> Array:
        return self.gold.segments[:, :2]

    @classmethod
    def loss(cls, structure: Structure, targets: Sequence[Self]) -> Tensor:
        return structure.loss([each.gold for each in targets], targets[0].kind)

    @classmethod
    def probabilities(cls, structure: Structure, targets: Sequence[Self]) -> LabelledSpans:
        rows = _numbered([each.gold.segments for each in targets])
        return LabelledSpans.of_rows(rows, np.ones(len(rows)), structure.scores.candidates.length)


@dataclass(frozen=True, slots=True)
class PartialTarget:
    """Some spans, and where others are known to be absent. The loss is the marginal likelihood."""

    spans: Ids  # [M, 2]
    choices: Mask  # [M, C]: the columns of which each span has one
    annotated: Mask  # [units]: those in annotated stretches
    open_columns: Mask  # [C]: those that may occur there unmarked, as outside text does

    @classmethod
    def loss(cls, structure: WithPartition, targets: Sequence[Self]) -> Tensor:
        evidence = cls.evidence(structure.scores.candidates, targets)
        return structure.log_partition() - structure.log_partition(evidence)

    @classmethod
    def probabilities(cls, structure: WithPartition, targets: Sequence[Self]) -> LabelledSpans:
        """The model's own probabilities given the annotation: the gradient of the log partition."""
        candidates = structure.scores.candidates
        total = structure.log_partition(cls.evidence(candidates, targets)).sum()
        marginals = torch.autograd.grad(total, structure.scores.values)[0].numpy(force=True)
        return LabelledSpans.of_marginals(candidates, marginals)

    @classmethod
    def evidence(cls, candidates: Candidates, targets: Sequence[Self]) -> Evidence:
        """The annotation of a batch, in terms of its candidates."""
        annotated = np.zeros(candidates.chunks.shape, np.bool_)
        for item, each in enumerate(targets):
            annotated[item, : len(each.annotated)] = each.annotated
        is_open = np.stack([each.open_columns for each in targets])
        is_free = ~candidates.covering(annotated.ravel())
        return Evidence(
            rows=candidates.rows(*required_spans(targets, candidates.length)),
            choices=np.concatenate([each.choices for each in targets]),
            allowed=is_open[candidates.first // candidates.length] | is_free[:, None],
        )


@dataclass(frozen=True, slots=True)
class SoftTarget:
    """A teacher's marginals, which give the exact cross-entropy with its distribution."""

    segments: Singles  # [M, 4]: start, end, column, probability. Rows may repeat.
    transitions: Singles  # [K, 3]: previous column, column, expected count

    @property
    def spans(self) -> Array:
        return self.segments[:, :2]

    @classmethod
    def loss(cls, structure: WithPartition, targets: Sequence[Self]) -> Tensor:
        """The log partition, less the mean score of the analyses that the teacher would draw."""
        scores, spans = structure.scores, cls.probabilities(structure, targets)
        rows = scores.candidates.rows(spans.first, spans.last)
        items = spans.first // scores.candidates.length
        total = structure.log_partition()
        total = _subtract_cells(total, items, scores.values, rows, spans.column, spans.probability)
        if scores.transitions is None:
            return total
        tables = [each.transitions for each in targets]
        items, previous, column = _numbered([table[:, :2] for table in tables]).T
        return _subtract_cells(
            total, items, scores.transitions, previous, column, np.concatenate(tables)[:, 2]
        )

    @classmethod
    def probabilities(cls, structure: Structure, targets: Sequence[Self]) -> LabelledSpans:
        rows = _numbered([each.segments[:, :3] for each in targets])
        chances = np.concatenate([each.segments[:, 3] for each in targets])
        return LabelledSpans.of_rows(rows, chances, structure.scores.candidates.length)


def required_spans(targets: Sequence[Target], length: int) -> Positions:
    """The ``spans`` of one target for each sentence, in a batch that is padded to ``length``."""
    return positions(_numbered([each.spans for each in targets]), length)


def _numbered(tables: Sequence[Array]) -> Indices:
    """All rows of some tables as integers, each with its table's number in front."""
    items = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return np.column_stack([items, np.concatenate(tables).astype(np.int64)])


def _subtract_cells(
    totals: Tensor,
    items: Indices,
    table: Tensor,
    rows: Indices,
    columns: Indices,
    weights: Array,
) -> Tensor:
    """Subtract weighted cells of a table from the totals of their items."""
    cells = torch.as_tensor(rows * table.shape[1] + columns, device=table.device)
    terms = table.flatten().index_select(0, cells) * totals.new_tensor(weights)
    return totals.index_add(0, torch.as_tensor(items.copy(), device=table.device), terms, alpha=-1)
