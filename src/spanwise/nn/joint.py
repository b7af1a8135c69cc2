"""The joint head: a cheap semi-CRF that prunes, and the networks that score what is left."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.crf import SemiCRF
from spanwise.crf.forest import negative_log_likelihood
from spanwise.dp.forest import RATE, Forest, build
from spanwise.nn.inputs import Inputs, SpanIndex, fill_chart, take
from spanwise.nn.joint_scorer import rectified_dot
from spanwise.nn.span_features import SpanFeatures
from spanwise.nn.words import WordEmbedding, rows_of
from spanwise.text.grammar import GoldForest, Grammar

_LABEL_SIZE = 20
_RULE_SIZE = 40
_LENGTH_SIZE = 10
_PRUNER_SIZE = 32

TRAINING_BUDGET = 1000
"""Hyperedges a position in training, where the gold atoms are kept whatever else is pruned."""


class _Words(NamedTuple):
    """Which of some spans are words of the lexicon, and their embeddings."""

    spans: Tensor
    vectors: Tensor


class _Pruner(nn.Module):
    """Label scores of spans, from a narrow network and from terms that are linear in the units."""

    def __init__(self, input_size: int, labels: int, max_width: int, word_size: int) -> None:
        super().__init__()
        size = _PRUNER_SIZE + labels
        self.units = nn.ModuleList(nn.Linear(input_size, each) for each in (size, size, labels))
        self.width = nn.Parameter(torch.zeros(max_width, size))
        self.word = nn.Linear(word_size, size, bias=False) if word_size else None
        self.output = nn.Linear(_PRUNER_SIZE, labels, bias=False)
        self.transitions = nn.Parameter(torch.zeros(labels, labels))

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """What a unit adds to the spans that it starts, and to those that it ends."""
        first, last, within = (part(states).to(self.width.dtype) for part in self.units)
        running = within.cumsum(1)
        return (
            first + functional.pad(within - running, (_PRUNER_SIZE, 0)),
            last + functional.pad(running, (_PRUNER_SIZE, 0)),
        )

    def forward(
        self, ends: tuple[Tensor, Tensor], spans: SpanIndex, words: _Words | None
    ) -> Tensor:
        total = take(ends[0], spans.item, spans.start)
        total += take(ends[1], spans.item, spans.end - 1)
        total += self.width.index_select(0, _width_ids(spans, len(self.width)))
        if words is not None and self.word is not None:
            total.index_add_(0, words.spans, self.word(words.vectors).to(total.dtype))
        hidden, linear = total.split([_PRUNER_SIZE, len(self.transitions)], dim=1)
        return linear + self.output(hidden.relu())


class _AtomScorer(nn.Module):
    """phi(previous label, label, span), from the span's word, length, labels and features."""

    def __init__(
        self, features: SpanFeatures, labels: int, max_width: int, word_size: int, hidden_size: int
    ) -> None:
        super().__init__()
        self.features = features
        self.word = nn.Linear(word_size, hidden_size, bias=False) if word_size else None
        self.length = _Projected(max_width, _LENGTH_SIZE, hidden_size)
        self.previous = _Projected(labels + 1, _LABEL_SIZE, hidden_size)
        self.label = _Projected(labels, _LABEL_SIZE, hidden_size)
        self.output = _output_weights(hidden_size)

    def forward(
        self, states: Tensor, forest: Forest, spans: SpanIndex, words: _Words | None
    ) -> Tensor:
        lengths = self.length()
        hidden = self.features(states, spans)
        hidden = hidden + lengths.index_select(0, _width_ids(spans, len(lengths)))
        if words is not None and self.word is not None:
            hidden = hidden.index_add(0, words.spans, self.word(words.vectors).to(hidden.dtype))
        labels = self.previous_labels(), self.label()
        return rectified_dot(forest.atoms, hidden, *labels, self.output)

    def previous_labels(self) -> Tensor:
        """A row for each label, then the start's. That is stored first, as labels may grow."""
        return self.previous().roll(-1, 0)


class _RuleScorer(nn.Module):
    """phi(rule), from the rule, its parent's label and the features of its two children's spans."""

    parents: Tensor

    def __init__(self, features: SpanFeatures, grammar: Grammar, hidden_size: int) -> None:
        super().__init__()
        parents = torch.from_numpy(grammar.rules[:, 0] - len(grammar.labels)).long()
        self.register_buffer("parents", parents, persistent=False)
        self.features = features
        self.label = _Projected(len(grammar.phrases), _LABEL_SIZE, hidden_size)
        self.rule = _Projected(len(parents), _RULE_SIZE, hidden_size)
        self.output = _output_weights(hidden_size)

    def forward(self, states: Tensor, forest: Forest) -> Tensor:
        spans = SpanIndex(*torch.from_numpy(forest.child_spans.T).to(states.device))
        left, right = self.features(states, spans).chunk(2, dim=1)
        return rectified_dot(forest.branches, self.table(), left, right, self.output)

    def table(self) -> Tensor:
        """What each rule, with its parent's label, adds to the hidden layer."""
        return self.rule() + self.label().index_select(0, self.parents)


class _Projected(nn.Module):
    """A table of embeddings, multiplied by their part of a network's first layer."""

    def __init__(self, rows: int, size: int, hidden_size: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.5 * torch.randn(rows, size))
        self.project = nn.Linear(size, hidden_size, bias=False)

    def forward(self) -> Tensor:
        return self.project(self.table)


class JointHead(nn.Module):
    """A first-order semi-CRF joined with a tree-CRF of limited height.

    An atom scores what the pruner gave it plus a correction by the atoms' network. ``dropout``
    applies to word embeddings; the states are taken as they come.
    """

    def __init__(
        self,
        *,
        input_size: int,
        grammar: Grammar,
        height: int,
        max_width: int,
        span_features: Sequence[str],
        words: WordEmbedding | None,
        hidden_size: int,
        dropout: float,
        pruning: float = RATE,
    ) -> None:
        super().__init__()
        self.grammar = grammar
        self.height = height
        self.max_width = max_width
        self.pruning = pruning
        self.words = words
        self.dropout = nn.Dropout(dropout)
        sizes = len(grammar.labels), max_width, 0 if words is None else words.size
        self.pruner = _Pruner(input_size, *sizes)
        features = SpanFeatures(span_features, input_size, hidden_size)
        self.atoms = _AtomScorer(features, *sizes, hidden_size)
        self.rules = None
        if height and len(grammar.rules):
            features = SpanFeatures(span_features, input_size, 2 * hidden_size)
            self.rules = _RuleScorer(features, grammar, hidden_size)

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The pruner's segment scores [B, N, W, C] and transitions [C, C]."""
        return self._chart(self.pruner.project(states), inputs), self.pruner.transitions

    def score(self, states: Tensor, inputs: Inputs, forest: Forest) -> tuple[Tensor, Tensor]:
        """A score for each row of ``forest.atoms``, and for each of ``forest.branches``."""
        return self._score(states, self.pruner.project(states), inputs, forest)

    def loss(self, states: Tensor, inputs: Inputs, gold: Sequence[GoldForest]) -> Tensor:
        """[B] The joint model's negative log-likelihood plus the pruner's."""
        ends = self.pruner.project(states)
        chart, transitions = self._chart(ends, inputs), self.pruner.transitions
        segments = [analysis.segments for analysis in gold]
        pruner_loss = -SemiCRF(chart, transitions, inputs.lengths).log_prob(segments)
        forest = build(
            chart.numpy(force=True),
            transitions.numpy(force=True),
            inputs.lengths.numpy(force=True),
            self.grammar,
            self.height,
            rate=self.pruning,
            max_width=self.max_width,
            budget=TRAINING_BUDGET,
            gold=segments,
        )
        scores = self._score(states, ends, inputs, forest)
        return pruner_loss + negative_log_likelihood(forest, *scores, gold)

    def _chart(self, ends: tuple[Tensor, Tensor], inputs: Inputs) -> Tensor:
        spans = SpanIndex.where(inputs.allowed.any(-1))
        scores = self.pruner(ends, spans, self._words(inputs, spans))
        return fill_chart(scores, spans, inputs.allowed)

    def _score(
        self, states: Tensor, ends: tuple[Tensor, Tensor], inputs: Inputs, forest: Forest
    ) -> tuple[Tensor, Tensor]:
        spans = SpanIndex(*torch.from_numpy(forest.leaf_spans.T).to(states.device))
        span, previous, label = torch.from_numpy(forest.atoms.T).to(states.device, torch.long)
        words = self._words(inputs, spans)
        transitions = functional.pad(self.pruner.transitions, (0, 0, 0, 1))
        cheap = take(self.pruner(ends, spans, words), span, label)
        cheap = cheap + take(transitions, previous, label)
        atoms = cheap + self.atoms(states, forest, spans, words)
        return atoms, atoms.new_zeros(0) if self.rules is None else self.rules(states, forest)

    def _words(self, inputs: Inputs, spans: SpanIndex) -> _Words | None:
        if self.words is None or inputs.word_rows is None:
            return None
        rows = rows_of(inputs.word_rows, spans)
        found = rows.nonzero()[:, 0]
        return _Words(found, self.dropout(self.words(rows[found])))


def _width_ids(spans: SpanIndex, max_width: int) -> Tensor:
    """A dictionary may force a span past the width limit; it counts as the widest."""
    return (spans.end - spans.start).clamp(max=max_width) - 1


def _output_weights(size: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(size).uniform_(-(size**-0.5), size**-0.5))
