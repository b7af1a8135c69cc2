"""From a network's scores to the best analysis of each sentence, with its probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Architecture
from spanwise.dp import forest, semimarkov
from spanwise.text.features import Batch
from spanwise.text.grammar import Grammar

Floats = NDArray[np.float32]


class Scores(NamedTuple):
    """What a network says of a batch. A joint model's chart serves for pruning."""

    chart: Floats
    transitions: Floats | None
    intents: Floats | None
    score_forest: Callable[[Any], tuple[Floats, Floats]]


class Scorer(Protocol):
    """A network, whatever runs it."""

    def score(self, batch: Batch) -> Scores: ...


@dataclass(slots=True)
class Analysis:
    """A sentence's best analysis, in units.

    A segment is (start, end, chart column, probability); a phrase has a name for the column.
    """

    segments: list[tuple[int, int, int, float]]
    phrases: list[tuple[int, int, str, float]] = field(default_factory=list)
    intent: tuple[str, float] | None = None


class Decoder:
    """Exact inference over the scores of one model."""

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        grammar = architecture.grammar
        self._grammar = None if grammar is None else Grammar.from_json(grammar)

    def __call__(self, scores: Scores, lengths: NDArray[np.int64]) -> list[Analysis]:
        if self._grammar is None:
            chart = (scores.chart, scores.transitions, lengths)
            paths = semimarkov.viterbi(*chart)
            analyses = _analyses(paths, semimarkov.posteriors(*chart, paths)[1])
        else:
            analyses = self._parse(scores, lengths, self._grammar)
        if scores.intents is not None:
            self._add_intents(analyses, scores.intents)
        return analyses

    def prune(self, scores: Scores, lengths: NDArray[np.int64]) -> forest.Forest:
        """A joint model's surviving atoms, and the trees that can grow over them."""
        architecture = self._architecture
        assert self._grammar is not None
        assert architecture.pruning is not None
        return forest.build(
            scores.chart,
            scores.transitions,
            lengths,
            self._grammar,
            architecture.height or 0,
            rate=architecture.pruning,
            max_width=architecture.max_width,
        )

    def _parse(self, scores: Scores, lengths: NDArray[np.int64], rules: Grammar) -> list[Analysis]:
        pruned = self.prune(scores, lengths)
        parses = forest.decode(pruned, *scores.score_forest(pruned))
        analyses = _analyses(parses.leaves, parses.leaf_probabilities)
        shares = np.minimum(parses.phrase_probabilities, 1).tolist()
        for (item, start, end, symbol), share in zip(parses.phrases.tolist(), shares, strict=True):
            analyses[item].phrases.append((start, end, str(rules.names[symbol]), share))
        return analyses

    def _add_intents(self, analyses: list[Analysis], scores: Floats) -> None:
        shares = 1 / np.exp(scores - scores.max(1, keepdims=True)).sum(1)
        for analysis, best, share in zip(analyses, scores.argmax(1), shares.tolist(), strict=True):
            analysis.intent = self._architecture.intents[best], share


def _analyses(paths: semimarkov.Paths, probabilities: NDArray[np.floating]) -> list[Analysis]:
    columns = (*paths.segments.T.tolist(), np.minimum(probabilities, 1).tolist())
    rows: list[Any] = list(zip(*columns, strict=True))
    bounds = paths.offsets.tolist()
    return [Analysis(rows[bounds[item] : bounds[item + 1]]) for item in range(len(bounds) - 1)]
