"""A cheap tagger whose probabilities prune the candidate spans before the head scores them."""

import numpy as np
import torch
from torch import Tensor, nn

from spanwise.jit.arrays import Indices
from spanwise.labels import LabelSet
from spanwise.structures.scores import LabelledSpans


class Gate(nn.Module):
    """Tags each unit as outside a span, at its beginning or inside it, for each kind of span."""

    def __init__(self, input_size: int, labels: LabelSet, threshold: float) -> None:
        super().__init__()
        kinds = sorted({label.kind for label in labels.labels} - {"outside"}) or ["entity"]
        self._kinds = np.column_stack([labels.is_kind(kind) for kind in kinds])
        self.threshold = threshold
        self.tag = nn.Linear(input_size, 3 * len(kinds))

    def forward(self, states: Tensor) -> Tensor:
        """Log probabilities, [B, N, kinds, 3]."""
        return self.tag(states).float().unflatten(2, (-1, 3)).log_softmax(3)

    def loss(self, tags: Tensor, lengths: Indices, spans: LabelledSpans) -> Tensor:
        """[B] The cross-entropy of the real units' tags, against those that ``spans`` imply."""
        batch, length, kinds, _ = tags.shape
        weights = spans.probability[:, None] * self._kinds[spans.column]
        begin, end = np.zeros((2, batch, length, kinds), np.float32)
        for total, positions in (begin, spans.first), (end, spans.last):
            np.add.at(total.reshape(-1, kinds), positions, weights.astype(np.float32))
        within = (begin - end).cumsum(1) + end
        target = np.stack([1 - within, begin, within - begin], axis=3).clip(0, 1)
        target[np.arange(length) >= lengths[:, None]] = 0
        return -(torch.from_numpy(target).to(tags) * tags).sum((1, 2, 3))
