"""Lists every segmentation and scores it term by term, sharing no arithmetic with the package."""

import itertools
import math
from typing import NamedTuple

import torch
from hypothesis import settings
from hypothesis import strategies as st

from spanwise.crf import SemiCRFLayer

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


class Case(NamedTuple):
    scores: torch.Tensor
    transitions: torch.Tensor | None
    lengths: list[int]

    def leaves(self):
        """A copy whose tensors take gradients."""
        tensors = (None if t is None else t.clone().requires_grad_() for t in self[:2])
        return Case(*tensors, self.lengths)

    def gradients(self, value):
        tensors = [tensor for tensor in self[:2] if tensor is not None]
        if not value.requires_grad:
            return [torch.zeros_like(tensor) for tensor in tensors]
        return torch.autograd.grad(value, tensors, materialize_grads=True)

    def arrays(self):
        transitions = None if self.transitions is None else self.transitions.numpy()
        return self.scores.numpy(), transitions, torch.tensor(self.lengths).numpy()


def make_case(shape, lengths=None, *, seed=0, linked=True, scale=1.0, forbid=0.0, ties=False):
    """Random float64 input with NaN in the padding."""
    generator = torch.Generator().manual_seed(seed)

    def draw(*size):
        values = torch.randn(size, generator=generator, dtype=torch.float64)
        values = (values.round() if ties else values) * scale
        return values.masked_fill(torch.rand(size, generator=generator) < forbid, -math.inf)

    items, positions, widths, labels = shape
    lengths = [positions] * items if lengths is None else lengths
    scores = draw(*shape)
    ends = torch.arange(positions)[:, None] + torch.arange(widths) + 1
    scores[ends > torch.tensor(lengths)[:, None, None]] = math.nan
    return Case(scores, draw(labels, labels) if linked else None, lengths)


def make_layer(shape, dtype=torch.float64, seed=0, **options):
    """A layer with no projection, and its input [B, N, 3C], drawn as `make_case` draws scores."""
    items, positions, widths, labels = shape
    layer = SemiCRFLayer(3 * labels, labels, widths, transitions=options.get("linked", True))
    case = make_case((items, positions, 1, 3 * labels), seed=seed, **options)
    own = make_case((1, widths, 1, labels), seed=seed + 1, **options)
    layer.projection = torch.nn.Identity()
    layer.projection.in_features = 3 * labels
    layer.width_bias.data = own.scores[0, :, 0]
    if own.transitions is not None:
        layer.transitions.data = own.transitions
    return layer.to(dtype), case.scores[:, :, 0].to(dtype).requires_grad_()


def segment_scores(layer, parts):
    """[B, N, W, C] in float64, a segment at a time."""
    (first, last, inside), bias = parts.double().chunk(3, dim=2), layer.width_bias.double()
    scores = first.new_zeros(*first.shape[:2], *bias.shape)
    for i, j in itertools.combinations_with_replacement(range(first.shape[1]), 2):
        if j - i < len(bias):
            scores[:, i, j - i] = (
                first[:, i] + last[:, j] + inside[:, i : j + 1].sum(1) + bias[j - i]
            )
    return scores


@st.composite
def cases(draw):
    """Small ragged batches, some with ties, `-inf`, huge scores or more labels than lanes."""
    positions, labels = draw(st.sampled_from([(4, 3), (5, 2), (6, 1), (3, 4), (2, 17), (1, 33)]))
    lengths = [positions, *draw(st.lists(st.integers(0, positions), max_size=2))]
    return make_case(
        (len(lengths), positions, draw(st.integers(1, positions + 1)), labels),
        draw(st.permutations(lengths)),
        seed=draw(st.integers(0, 10**6)),
        linked=draw(st.sampled_from([True, True, False])),
        scale=draw(st.sampled_from([1.0, 1.0, 300.0, 4000.0])),
        forbid=draw(st.sampled_from([0.0, 0.2, 0.6])),
        ties=draw(st.booleans()),
    )


def segmentations(length, widths, labels):
    if length == 0:
        yield []
        return
    for cuts in itertools.product([False, True], repeat=length - 1):
        bounds = [0, *itertools.compress(range(1, length), cuts), length]
        spans = list(itertools.pairwise(bounds))
        if all(end - start <= widths for start, end in spans):
            for tags in itertools.product(range(labels), repeat=len(spans)):
                yield [(*span, tag) for span, tag in zip(spans, tags, strict=True)]


class Enumeration:
    """One item's legal paths, their differentiable scores [P] and their segments [P, N, W, C]."""

    def __init__(self, case, item):
        scores, (_, widths, labels) = case.scores[item], case.scores.shape[1:]
        paths = list(segmentations(case.lengths[item], widths, labels))
        uses = torch.zeros(len(paths), *scores.shape, dtype=torch.float64)
        links = torch.zeros(len(paths), labels, labels, dtype=torch.float64)
        used, linked = uses.numpy(), links.numpy()
        for index, path in enumerate(paths):
            for start, end, label in path:
                used[index, start, end - start - 1, label] = 1
            for left, right in itertools.pairwise(path):
                linked[index, left[2], right[2]] += 1
        totals = torch.where(uses > 0, scores, 0.0).sum((1, 2, 3))
        if case.transitions is not None:
            totals = totals + (links * torch.where(links > 0, case.transitions, 0.0)).sum((1, 2))
        legal = totals > -math.inf
        self.paths = list(itertools.compress(paths, legal.tolist()))
        self.scores, self.uses = totals[legal], uses[legal]

    def score(self, path):
        return self.scores[self.paths.index(path)]

    def costs(self, gold):
        return torch.tensor([len(set(path) - set(gold)) for path in self.paths])

    def log_partition(self):
        return self.scores.logsumexp(0)

    def marginals(self):
        return torch.tensordot(self.scores.softmax(0), self.uses, 1)

    def entropy(self):
        return -(self.scores.softmax(0) * self.scores.log_softmax(0)).sum()

    def max_marginals(self):
        through = torch.where(self.uses > 0, self.scores[:, None, None, None], -math.inf)
        return (
            through.amax(0) if self.paths else torch.full(self.uses.shape[1:], -math.inf).double()
        )


def enumerate_all(case):
    return [Enumeration(case, item) for item in range(len(case.lengths))]


def solvable(case):
    """The same case without the items that have no legal path."""
    keep = [item for item, truth in enumerate(enumerate_all(case)) if truth.paths]
    return Case(case.scores[keep], case.transitions, [case.lengths[item] for item in keep])
