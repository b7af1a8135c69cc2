"""Score spans with an exported network, which ONNX Runtime or the kernels run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spanwise.architecture import Architecture
from spanwise.compiled import rectified
from spanwise.dp import charts
from spanwise.dp.charts import Places
from spanwise.runtime.decode import Floats, Scores
from spanwise.runtime.folder import FOREST_GRAPH, GRAPH, PANELS, SPAN_GRAPH
from spanwise.runtime.kernel_network import KernelNetwork
from spanwise.text.features import Batch, legality, steering_of


class ExportedScorer:
    """Scores batches on the CPU. Several threads may call it at once."""

    def __init__(self, folder: Path, architecture: Architecture, threads: int | None) -> None:
        self._again = partial(ExportedScorer, folder.resolve(), architecture, threads)
        self._threshold = architecture.gate or 0.0
        self._network: Callable[[Batch], Batch]
        self._spans: Callable[[Batch], Batch]
        self._forest = None
        if (folder / PANELS).exists():
            network = KernelNetwork(folder / PANELS)
            self._network, self._spans = network.encode, network.score_spans
            return
        from spanwise.runtime.onnx_session import Session  # the kernels start sooner without it

        self._network = Session(folder / GRAPH, threads)
        self._spans = Session(folder / SPAN_GRAPH, threads)
        if architecture.head == "joint":
            self._forest = Session(folder / FOREST_GRAPH, threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, ()

    def encode(self, batch: Batch) -> Batch:
        """A batch with its states, and with the spans that are to be scored."""
        batch = batch | self._network(batch)
        reach, gate = charts.reach_of(*legality(batch)), batch.get("gate", charts.OPEN_GATE)
        spans = charts.steered_candidates(reach, gate, self._threshold, steering_of(batch))
        return with_spans(batch, *spans)

    def score(self, batch: Batch) -> Scores:
        """The span scores, transitions and intent scores of a batch."""
        batch = self.encode(batch)
        batch |= self._spans(batch)
        if steering_of(batch) is None:  # else a forced match needs its score first
            charts.forbid(batch["scores"], batch["first"], batch["last"], *legality(batch)[1:])
        return Scores(
            lengths=batch["lengths"],
            length=batch["units"].shape[1],
            first=batch["first"],
            last=batch["last"],
            values=batch["scores"],
            transitions=batch.get("transitions"),
            intents=batch.get("intents"),
            score_forest=None if self._forest is None else partial(self._score_forest, batch),
        )

    def _score_forest(self, batch: Batch, forest: Any) -> tuple[Floats, Floats]:
        assert self._forest is not None
        length = batch["units"].shape[1]
        inputs = with_spans(batch, *_places(forest.leaf_spans, length))
        inputs["child_first"], inputs["child_last"] = _places(forest.child_spans, length)
        found = self._forest(inputs)
        span, previous, label = forest.atoms.T
        steps = np.pad(batch["transitions"], ((0, 1), (0, 0)))
        tables = found["leaves"], found["previous"], found["labels"], found["atom_output"]
        atoms = found["cheap"][span, label] + steps[previous, label]
        atoms += rectified.forward(forest.atoms, *tables)
        if "rules" not in found:
            return atoms, atoms[:0]
        tables = found["rules"], found["left"], found["right"], found["rule_output"]
        return atoms, rectified.forward(forest.branches, *tables)


def with_spans(batch: Batch, first: Places, last: Places) -> Batch:
    """A batch with the spans to score, and the lexicon's row for each."""
    inputs = batch | {"first": first, "last": last}
    if (rows := batch.get("word_rows")) is not None:
        extra, longest = last - first, rows.shape[2]
        found = rows.take(first * longest + extra, mode="clip")
        inputs["span_words"] = found * (extra < longest)
    return inputs


def _places(spans: Places, length: int) -> tuple[Places, Places]:
    item, start, end = spans.T
    return item * length + start, item * length + end - 1
