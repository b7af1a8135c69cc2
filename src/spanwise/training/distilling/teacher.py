"""A teacher's marginals and best analysis for each passage, whatever kind of model it is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanwise.architecture import WINDOW
from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.jit.arrays import Array, Ids, Singles
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.tagging import open_folder
from spanwise.tagging.decode import Decoder
from spanwise.tagging.grains import of_grain
from spanwise.text.features import Featurizer

UNLIKELY = 1e-3
"""Less likely spans are forbidden, and the rest is normalised again, to keep the output small."""


class TeacherOutput(NamedTuple):
    """All that is kept of one passage. Labels have their numbers in the teacher's architecture."""

    segments: Singles  # as in `SoftTarget`
    steps: Singles  # its transitions
    best: Ids  # [M, 3]: start, end, label
    intent: Ids  # its number, or empty


class Teacher:
    """A model that considers only the spans that are narrow enough for its student."""

    def __init__(self, folder: Path, config: TrainConfig) -> None:
        self.name = folder.resolve().name
        whole, scorer = open_folder(folder, config.threads, config.device)
        is_coarse = config.encoder == "table" and whole.labels.has_compounds
        own, self._scorer = of_grain(whole, scorer, "ordinary" if is_coarse else "fine")
        # The teacher's spans are numbered by the student's units.
        lexicon = own.lexicon or own.index
        self.featurizer = Featurizer(own.architecture, own.symbols, lexicon, unit_by_unit=True)
        self.architecture = self.featurizer.architecture
        self._decoder = Decoder(self.featurizer.labels, self.architecture.head)
        self._widest = config.max_width if isinstance(config.max_width, int) else WINDOW

    def teach(self, passages: Sequence[Doc]) -> Iterator[tuple[int, TeacherOutput]]:
        """Each passage's number and output, in the order in which they are computed."""
        featurizer = self.featurizer
        units = [list(featurizer.splitter.offsets(doc.text, doc.tokens)) for doc in passages]
        for chosen in featurizer.groups([len(each) for each in units]):
            batch = featurizer.batch(
                [featurizer.encode(passages[i].text, units[i]) for i in chosen]
            )
            batch.limits = batch.limits.clip(max=self._widest)
            scores = self._decoder.prepared(self._scorer.score(batch))
            layers = [self._of_layer(number, scores) for number in range(len(self._decoder.layers))]
            for item, parts in enumerate(zip(*layers, strict=True)):
                segments, steps, best = (
                    np.concatenate(each, dtype=np.float32) for each in zip(*parts, strict=True)
                )
                intent = [] if scores.intents is None else [scores.intents[item].argmax()]
                answer = best[:, :3].astype(np.int32), np.array(intent, np.int32)
                yield int(chosen[item]), TeacherOutput(segments, steps, *answer)

    def _of_layer(self, number: int, scores: Scores) -> Iterator[tuple[Array, ...]]:
        """Each sentence's marginals of spans and of transitions, and its best spans."""
        layer, candidates = self._decoder.layers[number], scores.candidates
        label = layer.columns // self.featurizer.labels.columns_per_label
        structure = self._decoder.structure(number, scores)
        best, likely = structure.decode()[0], structure.marginals().spans >= UNLIKELY
        likely[candidates.rows(best.first, best.last), best.column] = True
        marginals = layer.over(structure.scores.within(likely)).marginals()
        spans = LabelledSpans.of_marginals(candidates, marginals.spans)

        def of_item(found: LabelledSpans, item: int) -> Array:
            base = item * candidates.length
            first, last, column, probability = found.between(base, base + candidates.length)
            return np.column_stack([first - base, last + 1 - base, label[column], probability])

        for item, counts in enumerate(marginals.transitions):
            previous, following = pairs = counts.nonzero()
            steps = np.column_stack([label[previous], label[following], counts[pairs]])
            yield of_item(spans, item), steps, of_item(best, item)
