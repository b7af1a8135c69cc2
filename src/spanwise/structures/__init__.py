"""Structures: the distributions over sets of spans that a layer's scores can define.

Each module that ``labels.Layer`` names has a function ``build(layer, labels, head)``, which gives
the constructor of its structure. Torch is loaded only by the members that return tensors.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from spanwise.architecture import HeadSpec
from spanwise.config import Loss
from spanwise.jit.arrays import Array, Doubles, Indices, Mask
from spanwise.labels import LabelSet
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.text.grammar import GoldAnalysis

if TYPE_CHECKING:
    from torch import Tensor

Ranked = list[tuple[float, LabelledSpans]]
"""Analyses of one sentence with their log probabilities, the best first."""


class Marginals(NamedTuple):
    """How often each labelled span, and each pair of adjacent labels, is expected."""

    spans: Array  # [S, C]
    transitions: Array  # [B, C, C]


class Evidence(NamedTuple):
    """What partial annotation says: M spans are present, and of the others only some may be."""

    rows: Indices  # [M]: the candidates that are present
    choices: Mask  # [M, C]: the columns of which each of those has one
    allowed: Mask  # [S, C]: what else may be present


class Structure(Protocol):
    """A distribution over the analyses of each sentence of a batch, in one layer.

    A result uses no cell of ``barred`` [S, C], but its probabilities are among all analyses.
    """

    scores: Scores

    def decode(self, barred: Mask | None = None) -> tuple[LabelledSpans, LabelledSpans | None]:
        """The best analysis: its spans, and any phrases above them, with their probabilities."""

    def marginals(self) -> Marginals:
        """The probability of every candidate with every label."""

    def entropy(self) -> Doubles:
        """[B] Each sentence's entropy, in nats."""

    def topk(self, k: int, barred: Mask | None = None) -> list[Ranked]:
        """Each sentence's ``k`` best analyses, or fewer if it has fewer."""

    def loss(self, gold: Sequence[GoldAnalysis], kind: Loss) -> "Tensor":
        """[B] The loss of one whole analysis for each sentence."""


class WithPartition(Structure, Protocol):
    """A structure with a differentiable partition function, as partial and soft targets need."""

    def log_partition(self, evidence: Evidence | None = None) -> "Tensor":
        """[B] The log of the summed weight of the analyses that agree with the evidence."""


class LayerStructure(NamedTuple):
    """A layer's columns of the span scores, and the constructor of its structure over them."""

    columns: Indices
    over: Callable[[Scores], Structure]


def layer_structures(labels: LabelSet, head: HeadSpec) -> list[LayerStructure]:
    """The structure of each layer. Only those in use are imported, as kernels load slowly."""
    return [
        LayerStructure(
            np.array(labels.columns_of(layer)),
            import_module(f"{__name__}.{layer.structure}").build(layer, labels, head),
        )
        for layer in labels.layers
    ]
