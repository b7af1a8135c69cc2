"""Score spans with a network that is exported as ONNX graphs."""

from functools import partial
from pathlib import Path
from typing import Any

from spanwise.architecture import Architecture
from spanwise.backends.onnx_session import Session
from spanwise.jit.arrays import Arrays
from spanwise.storage.folder import FOREST_GRAPH, GRAPH, SPAN_GRAPH, damaged
from spanwise.structures.candidates import Candidates, propose, span_inputs
from spanwise.structures.scores import Positions, Scores
from spanwise.text.batch import Batch


class OnnxScorer:
    """Scores batches on the CPU, or on the numbered ``gpu``. It is thread-safe."""

    def __init__(
        self,
        folder: Path,
        architecture: Architecture,
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        self._again = partial(OnnxScorer, folder.resolve(), architecture, threads, gpu)
        self._folder, self.on_gpu = folder, gpu is not None
        self._outputs = {
            "scores": len(architecture.label_set.columns),
            "intents": len(architecture.intents),
        }
        self._threshold = architecture.gate
        self._forest = None
        self._network = Session(folder / GRAPH, threads, gpu)
        self._spans = Session(folder / SPAN_GRAPH, threads, gpu)
        if architecture.head.kind == "joint":
            self._forest = Session(folder / FOREST_GRAPH, threads, gpu)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, ()

    def encode(self, batch: Batch) -> tuple[Arrays, Candidates]:
        """The inputs of the graphs, the encoder's outputs, and the spans that are to be scored."""
        arrays = batch.encoder_inputs()
        arrays |= self._network(arrays)
        candidates = propose(batch, arrays.get("gate"), self._threshold)
        return arrays | span_inputs(batch, candidates.first, candidates.last), candidates

    def score(self, batch: Batch) -> Scores:
        arrays, candidates = self.encode(batch)
        found, intents = self._spans(arrays), arrays.get("intents")
        for name, array in ("scores", found["scores"]), ("intents", intents):
            if (0 if array is None else array.shape[-1]) != self._outputs[name]:
                raise damaged(self._folder, "its manifest lists other labels than its network has")
        tables = None if self._forest is None else partial(self._tree_tables, batch, arrays)
        return Scores(candidates, found["scores"], found.get("transitions"), tables, intents)

    def _tree_tables(
        self, batch: Batch, arrays: Arrays, leaves: Positions, children: Positions
    ) -> Arrays:
        assert self._forest is not None
        inputs = arrays | span_inputs(batch, *leaves)
        inputs["child_first"], inputs["child_last"] = children
        return self._forest(inputs)
