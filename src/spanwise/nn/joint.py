"""The joint head: a cheap semi-CRF that prunes, and the networks that score what is left."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.architecture import JointSpec
from spanwise.nn.head import Head, HeadParts
from spanwise.nn.inputs import SpanInputs, take
from spanwise.nn.span_features import SpanFeatures
from spanwise.text.grammar import Grammar

_LABEL_SIZE = 20
_RULE_SIZE = 40
_LENGTH_SIZE = 10
_PRUNER_SIZE = 32


class JointHead(Head):
    """A first-order semi-CRF joined with a tree-CRF; ``structures.forest`` says how they add up."""

    def __init__(self, spec: JointSpec, parts: HeadParts) -> None:
        super().__init__()
        labels, input_size, words = parts
        self.grammar = Grammar.from_json(spec.grammar)
        self.words = words
        self.dropout = nn.Dropout(0.0 if words is None else words.dropout)
        sizes = len(labels), labels.max_width, 0 if words is None else words.size
        self.pruner = _Pruner(input_size, *sizes)
        features = SpanFeatures(spec.span_features, input_size, spec.hidden_size)
        self.atoms = _AtomScorer(features, *sizes, spec.hidden_size)
        self.rules = None
        if spec.height and len(self.grammar.rules):
            features = SpanFeatures(spec.span_features, input_size, 2 * spec.hidden_size)
            self.rules = _RuleScorer(features, self.grammar, spec.hidden_size)

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        hidden = self._with_words(self.pruner(states, spans), spans, self.pruner.word)
        hidden, linear = hidden.split([_PRUNER_SIZE, len(self.pruner.transitions)], dim=1)
        return linear + self.pruner.output(hidden.relu())

    def transition_scores(self) -> Tensor:
        return self.pruner.transitions

    def tree_tables(
        self, states: Tensor, leaves: SpanInputs, children: SpanInputs
    ) -> dict[str, Tensor]:
        """The tables from which ``dp.forest.fused_relu`` scores atoms and branches."""
        tables = self.atoms(states, leaves)
        tables["leaves"] = self._with_words(tables["leaves"], leaves, self.atoms.word)
        return tables if self.rules is None else tables | self.rules(states, children)

    def _with_words(self, hidden: Tensor, spans: SpanInputs, layer: nn.Linear | None) -> Tensor:
        """Add the embeddings of those spans that are words of the lexicon. Few of them are."""
        if self.words is None or layer is None or spans.span_words is None:
            return hidden
        if torch.compiler.is_exporting():
            return hidden + layer(self.words(spans.span_words))
        found = spans.span_words.nonzero()[:, 0]
        vectors = self.dropout(self.words(spans.span_words[found]))
        return hidden.index_add_(0, found, layer(vectors).to(hidden.dtype))


class _Pruner(nn.Module):
    """Gives each span a narrow hidden layer, followed by a linear score for each label."""

    def __init__(self, input_size: int, labels: int, max_width: int, word_size: int) -> None:
        super().__init__()
        size = _PRUNER_SIZE + labels
        self.units = nn.ModuleList(nn.Linear(input_size, each) for each in (size, size, labels))
        self.width = nn.Parameter(torch.zeros(max_width, size))
        self.word = nn.Linear(word_size, size, bias=False) if word_size else None
        self.output = nn.Linear(_PRUNER_SIZE, labels, bias=False)
        self.transitions = nn.Parameter(torch.zeros(labels, labels))

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        first, last, within = (part(states).to(self.width.dtype) for part in self.units)
        running = within.cumsum(1)
        total = take(first + functional.pad(within - running, (_PRUNER_SIZE, 0)), spans.first)
        total += take(last + functional.pad(running, (_PRUNER_SIZE, 0)), spans.last)
        total += spans.by_width(self.width)
        return total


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

    def forward(self, states: Tensor, leaves: SpanInputs) -> dict[str, Tensor]:
        return {
            "leaves": self.features(states, leaves) + leaves.by_width(self.length()),
            # The row for the sentence's start is wanted last, and stored first as labels may grow.
            "previous": self.previous().roll(-1, 0),
            "labels": self.label(),
            "atom_output": self.output,
        }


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

    def forward(self, states: Tensor, children: SpanInputs) -> dict[str, Tensor]:
        left, right = self.features(states, children).chunk(2, dim=1)
        rules = self.rule() + self.label().index_select(0, self.parents)
        return {"rules": rules, "left": left, "right": right, "rule_output": self.output}


class _Projected(nn.Module):
    """A table of embeddings, multiplied by their part of a network's first layer."""

    def __init__(self, rows: int, size: int, hidden_size: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.5 * torch.randn(rows, size))
        self.project = nn.Linear(size, hidden_size, bias=False)

    def forward(self) -> Tensor:
        return self.project(self.table)


def _output_weights(size: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(size).uniform_(-(size**-0.5), size**-0.5))
