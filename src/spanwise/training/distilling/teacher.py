"""What a model of any kind believes of a sentence, in a form that a student can learn."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import WINDOW
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.dp import forest, semimarkov
from spanwise.runtime import open_folder
from spanwise.runtime.decode import Decoder, Floats, Scores, layer_of
from spanwise.text.joined import Indices

UNLIKELY = 1e-3
"""Less likely segments are forbidden, and the rest is normalised again, to keep a lesson small."""

Belief = tuple[Floats, Floats, list[tuple[int, int, int]]]
"""The parts of ``Expectations``, and the best path."""


class Lesson(NamedTuple):
    """The teacher's distribution for a passage, and its best answer."""

    segments: Floats  # as in `Expectations`
    steps: Floats
    best: NDArray[np.int32]  # [., 3]: start, end, label
    intent: NDArray[np.int32]  # its number, or empty


class Teacher:
    """A model that considers only the spans that are narrow enough for its student."""

    def __init__(self, folder: Path, config: TrainConfig) -> None:
        self.name = folder.resolve().name
        self.featurizer, self._scorer = open_folder(folder, config.threads, config.device)
        self.architecture = self.featurizer.architecture
        self._decoder = Decoder(self.architecture)
        self._widest = config.max_width if isinstance(config.max_width, int) else WINDOW

    def teach(self, passages: Sequence[Doc]) -> Iterator[tuple[int, Lesson]]:
        """Each passage's number and lesson, in the order in which they are computed."""
        featurizer = self.featurizer
        units = [list(featurizer.splitter.offsets(doc.text, doc.tokens)) for doc in passages]
        for chosen in featurizer.groups([len(each) for each in units]):
            batch = featurizer.batch(
                [featurizer.encode(passages[i].text, units[i]) for i in chosen]
            )
            batch["limits"] = batch["limits"].clip(max=self._widest)
            scores = self._decoder.tempered(self._scorer.score(batch))
            if self.architecture.head == "joint":
                layers = [self._of_forest(scores)]
            else:
                layers = [self._of_chart(scores, np.array(c)) for c in self.architecture.layers]
            for item, beliefs in enumerate(zip(*layers, strict=True)):
                segments, steps, best = map(np.concatenate, zip(*beliefs, strict=True))
                intent = [] if scores.intents is None else [scores.intents[item].argmax()]
                answer = best.astype(np.int32), np.array(intent, np.int32)
                yield int(chosen[item]), Lesson(segments, steps, *answer)

    def _of_chart(self, scores: Scores, columns: Indices) -> Iterator[Belief]:
        label = columns // (len(self.architecture.chart_labels) // len(self.architecture.labels))
        values, steps = layer_of(scores, columns)
        chart, lengths = scores._replace(values=values).chart(), scores.lengths
        paths = semimarkov.viterbi(chart, steps, lengths).tolist()
        likely = semimarkov.marginals(chart, steps, lengths) >= UNLIKELY
        for item, path in enumerate(paths):
            start, end, column = np.array(path).T
            likely[item, start, end - start - 1, column] = True
        chart[~likely] = -np.inf
        shares, counts = semimarkov.expected_counts(chart, steps, lengths)
        for share, count, path in zip(shares, counts, paths, strict=True):
            start, extra, column = cells = share.nonzero()
            previous, following = pairs = count.nonzero()
            yield (
                _rows(start, start + extra + 1, label[column], share[cells]),
                _rows(label[previous], label[following], count[pairs]),
                [(start, end, label[column]) for start, end, column in path],
            )

    def _of_forest(self, scores: Scores) -> Iterator[Belief]:
        """Trees are summed over: a student learns only their leaves."""
        pruned = self._decoder.prune(scores)
        assert scores.score_forest is not None
        atoms, branches = scores.score_forest(pruned)
        paths = forest.decode(pruned, atoms, branches).leaves.tolist()
        likely = forest.marginals(pruned, atoms, branches)[1] >= UNLIKELY
        for item, path in enumerate(paths):
            likely[forest.locate(pruned, item, path, np.empty((0, 4), np.int32))[0]] = True
        shares = forest.marginals(pruned, np.where(likely, atoms, -np.inf), branches)[1]
        owned = np.split(shares, pruned.atom_offsets[1:-1])
        for graph, share, path in zip(pruned.graphs, owned, paths, strict=True):
            (start, end, previous, label), share = graph.atoms[share > 0].T, share[share > 0]
            steps = _rows(previous, label, share)[start > 0]
            yield _rows(start, end, label, share), steps, path


def _rows(*columns: NDArray[np.generic]) -> Floats:
    return np.column_stack(columns).astype(np.float32)
