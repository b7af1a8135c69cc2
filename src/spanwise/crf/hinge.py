"""Cost augmentation and the structured hinge, from which the margin losses are built."""

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.backend import Backend, KernelTensors
from spanwise.crf.segmentations import Segments, excess, path_scores


def with_cost(inputs: KernelTensors, gold: Segments) -> KernelTensors:
    """Add 1 to every segment that is not gold."""
    scores = inputs.scores + 1.0
    cells = torch.as_tensor(gold.cells(scores.shape), device=scores.device)
    # A constant shift leaves the gradient as it is, so autograd need not see this write.
    scores.detach().view(-1)[cells] = inputs.scores.detach().view(-1)[cells]
    return inputs._replace(scores=scores)


def hinge(inputs: KernelTensors, backend: Backend, gold: Segments, *, costed: bool) -> Tensor:
    """[B] The best path's score, with its cost if asked, less the gold score. In float64."""
    shape = inputs.scores.shape
    with torch.no_grad():
        paths = backend.viterbi(with_cost(inputs, gold) if costed else inputs)
    best = Segments.of_paths(paths)
    extra = np.where(np.isfinite(paths.scores), 0.0, paths.scores)
    if costed:
        wrong = ~np.isin(best.cells(shape), gold.cells(shape), kind="sort")
        extra += np.bincount(best.items, wrong, len(extra))
    rival, own = path_scores(inputs.scores, inputs.transitions, best, gold)
    return excess(rival + torch.as_tensor(extra, device=rival.device), own)
