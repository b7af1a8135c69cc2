"""Each loss is the score of some rival paths less the score of the gold path. All in float64."""

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.backend import Backend, Inputs
from spanwise.crf.functions import LogPartition
from spanwise.crf.segmentations import Segments


def with_cost(inputs: Inputs, gold: Segments) -> Inputs:
    """Add 1 to every segment that is not gold."""
    scores = inputs.scores + 1.0
    cells = torch.as_tensor(gold.cells(scores.shape), device=scores.device)
    # A constant shift leaves the gradient as it is, so autograd need not see this write.
    scores.detach().view(-1)[cells] = inputs.scores.detach().view(-1)[cells]
    return inputs._replace(scores=scores)


def log_partition(inputs: Inputs, backend: Backend) -> Tensor:
    return LogPartition.apply(*inputs, backend.forward(inputs), backend)


def best_score(inputs: Inputs, backend: Backend, cost_against: Segments | None = None) -> Tensor:
    """The score of the best path, with its cost if gold is given."""
    shape = inputs.scores.shape
    with torch.no_grad():
        paths = backend.viterbi(inputs if cost_against is None else with_cost(inputs, cost_against))
    best = Segments.of_paths(paths)
    extra = np.where(np.isfinite(paths.scores), 0.0, paths.scores)
    if cost_against is not None:
        wrong = ~np.isin(best.cells(shape), cost_against.cells(shape), kind="sort")
        extra += np.bincount(best.items, wrong, len(extra))
    return best.score(inputs) + torch.as_tensor(extra, device=inputs.scores.device)


def excess(rival: Tensor, gold: Segments, inputs: Inputs) -> Tensor:
    """`rival` less the gold score; `inf`, with no gradient, where the gold path is forbidden."""
    score = gold.score(inputs)
    return (rival - score).masked_fill((score == -torch.inf) & ~rival.isnan(), torch.inf)
