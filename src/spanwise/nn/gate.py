"""A cheap tagger that says which spans are worth scoring."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from spanwise.architecture import Label
from spanwise.dp.charts import steered_candidates
from spanwise.nn.inputs import Inputs
from spanwise.text.expectations import Expectations


class Gate(nn.Module):
    """For words and for entities: whether a unit is outside one, begins one, or goes on."""

    def __init__(self, input_size: int, labels: Sequence[Label], threshold: float) -> None:
        super().__init__()
        kinds = sorted({label.kind for label in labels} - {"outside"}) or ["entity"]
        self._kinds = np.array([[label.kind == kind for kind in kinds] for label in labels])
        self.threshold = threshold
        self.tag = nn.Linear(input_size, 3 * len(kinds))

    def forward(self, states: Tensor) -> Tensor:
        """Log probabilities, [B, N, kinds, 3]."""
        return self.tag(states).float().unflatten(2, (-1, 3)).log_softmax(3)

    def passed(self, tags: Tensor, inputs: Inputs, gold: Sequence[Expectations] = ()) -> Tensor:
        """[B, N, W] The spans that are likely enough, or that a dictionary or ``gold`` wants."""
        legal = inputs.allowed.any(-1)
        reach, shares = legal.sum(2).numpy(force=True), tags.exp().numpy(force=True)
        first, last = steered_candidates(reach, shares, self.threshold, inputs.steering)
        mask = np.zeros(legal.shape, np.bool_)
        mask.reshape(-1, legal.shape[2])[first, last - first] = True
        for item, each in enumerate(gold):
            start, end = each.segments[:, :2].T.astype(np.int64)
            mask[item, start, end - start - 1] = True
        return torch.from_numpy(mask).to(legal.device)

    def loss(self, tags: Tensor, mask: Tensor, gold: Sequence[Expectations]) -> Tensor:
        """[B] The cross-entropy of the real units' tags."""
        batch, length, kinds, _ = tags.shape
        item = np.repeat(np.arange(batch), [len(each.segments) for each in gold])
        rows = np.concatenate([each.segments for each in gold])
        start, end, label = rows[:, :3].T.astype(np.int64)
        begin, past = np.zeros((2, batch, length + 1, kinds), np.float32)
        for total, place in (begin, start), (past, end):
            np.add.at(total, (item, place), rows[:, 3:] * self._kinds[label])
        within = (begin - past).cumsum(1)
        target = np.stack([1 - within, begin, within - begin], axis=3)[:, :length].clip(0, 1)
        return -((torch.from_numpy(target).to(tags) * tags).sum((2, 3)) * mask).sum(1)
