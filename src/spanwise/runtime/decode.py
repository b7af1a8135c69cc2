"""From a network's scores to the best analysis of each sentence, with its probabilities."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Architecture
from spanwise.dp import sparse
from spanwise.text.features import Batch
from spanwise.text.joined import Indices

if TYPE_CHECKING:
    from spanwise.dp.forest import Forest

Floats = NDArray[np.float32]


class Scores(NamedTuple):
    """What a network says of a batch of sentences, padded to ``length``; see ``dp.sparse``.

    A joint model's values serve for pruning.
    """

    lengths: Indices
    length: int
    first: Indices
    last: Indices
    values: Floats
    transitions: Floats | None
    intents: Floats | None
    score_forest: Callable[[Any], tuple[Floats, Floats]] | None

    def only(self, rows: NDArray[Any] | slice) -> "Scores":
        return self._replace(first=self.first[rows], last=self.last[rows], values=self.values[rows])

    def chart(self) -> Floats:
        """The values as [B, N, W, C]."""
        extra, items = self.last - self.first, len(self.lengths)
        shape = items * self.length, extra.max() + 1, self.values.shape[1]
        chart = np.full(shape, -np.inf, np.float32)
        chart[self.first, extra] = self.values
        return chart.reshape(items, self.length, *shape[1:])


class Scorer(Protocol):
    """A network, whatever runs it. With ``wanted`` in a batch, it may leave illegal cells open."""

    def score(self, batch: Batch) -> Scores: ...


class Pieces(NamedTuple):
    """Segments or phrases in order, by their first and last places in the flattened [B * N]."""

    first: Indices
    last: Indices
    column: Indices
    probability: NDArray[np.float64]

    def only(self, chosen: NDArray[Any] | slice) -> "Pieces":
        return Pieces._make(part[chosen] for part in self)


class Analyses(NamedTuple):
    """A batch's best analyses. ``segments`` cover it; ``entities`` lie over a layered model's."""

    segments: Pieces
    entities: Pieces | None = None
    phrases: Pieces | None = None


class Decoder:
    """Exact inference over the scores of one model."""

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self.layers = [np.array(columns) for columns in architecture.layers]
        self.is_entity = np.array([label.kind == "entity" for label in architecture.chart_labels])
        self._inverse_temperatures = np.ones(len(self.is_entity), np.float32)
        for columns, temperature in zip(self.layers, architecture.temperatures, strict=False):
            self._inverse_temperatures[columns] = 1 / temperature
        self.grammar = None
        if architecture.grammar is not None:
            from spanwise.text.grammar import Grammar

            self.grammar = Grammar.from_json(architecture.grammar)

    def tempered(self, scores: Scores) -> Scores:
        """A network's scores as the log-odds that the model stands by. They are a copy."""
        factors, steps = self._inverse_temperatures, scores.transitions
        inner = scores.score_forest

        def score_forest(forest: "Forest") -> tuple[Floats, Floats]:
            assert inner is not None
            atoms, branches = inner(forest)
            return atoms * factors[0], branches * factors[0]

        return scores._replace(
            values=scores.values * factors,
            transitions=None if steps is None else steps * factors,
            score_forest=inner and score_forest,
        )

    def __call__(self, scores: Scores) -> Analyses:
        if self.grammar is not None:
            return self._parse(scores)
        segments = _best(scores, self.layers[0])
        if len(self.layers) == 1:
            return Analyses(segments)
        edges = np.zeros((2, len(scores.lengths) * scores.length), np.bool_)
        edges[0, segments.first] = edges[1, segments.last] = True
        inside_a_word = ~(edges[0].take(scores.first) & edges[1].take(scores.last))
        barred = inside_a_word[:, None] & self.is_entity[self.layers[1]]
        upper = _best(scores, self.layers[1], barred)
        return Analyses(segments, upper.only(self.is_entity[upper.column]))

    def intents(self, scores: Floats) -> list[tuple[str, float]]:
        """Each sentence's likeliest intent, and its probability."""
        shares = 1 / np.exp(scores - scores.max(1, keepdims=True)).sum(1)
        names = (self._architecture.intents[best] for best in scores.argmax(1))
        return list(zip(names, shares.tolist(), strict=True))

    def prune(self, scores: Scores) -> "Forest":
        """A joint model's surviving atoms, and the trees that can grow over them."""
        from spanwise.dp import forest  # its kernels would slow every other model's start

        architecture = self._architecture
        assert self.grammar is not None
        assert architecture.pruning is not None
        return forest.build(
            scores.chart(),
            scores.transitions,
            scores.lengths,
            self.grammar,
            architecture.height or 0,
            rate=architecture.pruning,
            max_width=architecture.max_width,
        )

    def _parse(self, scores: Scores) -> Analyses:
        from spanwise.dp import forest

        pruned = self.prune(scores)
        assert scores.score_forest is not None
        parses = forest.decode(pruned, *scores.score_forest(pruned))
        items = np.repeat(np.arange(len(scores.lengths)), np.diff(parses.leaves.offsets))
        leaves = np.column_stack([items, parses.leaves.segments])
        return Analyses(
            placed(leaves, parses.leaf_probabilities, scores.length),
            phrases=placed(parses.phrases, parses.phrase_probabilities, scores.length),
        )


def placed(rows: Indices, probabilities: NDArray[Any], length: int) -> Pieces:
    """From rows of (item, start, end, column)."""
    item, start, end, column = rows.T
    base = item * length
    return Pieces(base + start, base + end - 1, column, np.minimum(probabilities, 1.0))


def layer_of(scores: Scores, columns: Indices) -> tuple[Floats, NDArray[np.float64]]:
    """The values and the transitions of some columns."""
    values = scores.values
    if len(columns) < values.shape[1]:
        values = values.take(columns, axis=1)
    if scores.transitions is None:
        return values, np.zeros((len(columns), len(columns)))
    return values, scores.transitions.take(columns, 0).take(columns, 1).astype(np.float64)


def _best(scores: Scores, columns: Indices, barred: NDArray[np.bool_] | None = None) -> Pieces:
    """The best path that uses no ``barred`` cell. Its probabilities are among all paths."""
    values, transitions = layer_of(scores, columns)
    first, last, rest = scores.first, scores.last, (transitions, scores.lengths, scores.length)
    open_values = values if barred is None else np.where(barred, -np.inf, values)
    spans, labels = sparse.viterbi(first, last, open_values, *rest)
    probabilities = sparse.posteriors(first, last, values, *rest, spans, labels)
    return Pieces(first[spans], last[spans], columns[labels], probabilities)
