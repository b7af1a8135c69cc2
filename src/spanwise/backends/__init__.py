"""What scores spans: torch, ONNX Runtime, and the compiled network."""

from typing import Protocol

from spanwise.structures.scores import Scores
from spanwise.text.batch import Batch


class Scorer(Protocol):
    """A network, whatever runs it. It scores every label of a candidate, legal or not."""

    @property
    def on_gpu(self) -> bool:
        """Whether it wants large batches, and leaves the CPU free while it works on one."""

    def score(self, batch: Batch) -> Scores: ...
