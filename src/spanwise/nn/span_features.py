"""Ways to describe a span by its units' states.

Each gives the feature already multiplied by the first weight matrix of a scoring network. Adding
those equals concatenating the features and multiplying once, and lets what is linear be projected
for each unit rather than for each span.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from spanwise.nn.inputs import SpanInputs, take

_ATTENTION_SIZE = 100
_ATTENTION_BOUND = 6.0
_RNN_SIZE = 48


class _Boundaries(nn.Module):
    """``W [h_i; h_j]`` for a span's first unit i and last unit j."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.first = nn.Linear(input_size, output_size)
        self.last = nn.Linear(input_size, output_size, bias=False)

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        first = take(self.first(states), spans.first)
        return first + take(self.last(states), spans.last)


class Endpoints(nn.Module):
    """``W [h_i; h_j; h_i - h_j; h_i * h_j]``. The difference folds into the first two terms."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.boundaries = _Boundaries(input_size, output_size)
        self.product = nn.Linear(input_size, output_size, bias=False)

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        linear = self.boundaries(states, spans)
        states = states.to(linear.dtype)
        first, last = take(states, spans.first), take(states, spans.last)
        return linear + self.product(first * last)


class Subtraction(nn.Module):
    """``W [f_j - f_(i-1); b_i - b_(j+1)]``, for the forward and backward halves of the states."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.project = nn.Linear(input_size, output_size, bias=False)

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        ahead, back = states.chunk(2, dim=-1)
        posts = [functional.pad(ahead, (0, 0, 1, 0)), -functional.pad(back, (0, 0, 0, 1))]
        return spans.difference(self.project(torch.cat(posts, dim=-1)))


class Attention(nn.Module):
    """``W [h_i; h_j; sum_t softmax(a)_t h_t]``, the softmax running over the span's units."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.boundaries = _Boundaries(input_size, output_size)
        self.salience = nn.Sequential(
            nn.Linear(input_size, _ATTENTION_SIZE), nn.ReLU(), nn.Linear(_ATTENTION_SIZE, 1)
        )
        self.project = nn.Linear(input_size, output_size, bias=False)

    def weights(self, states: Tensor) -> Tensor:
        """``exp(a)``, [B, N, 1]. Bounding ``a`` keeps differences of running sums accurate."""
        salience = self.salience(states).double()
        return (_ATTENTION_BOUND * torch.tanh(salience / _ATTENTION_BOUND)).exp()

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        def total(values: Tensor) -> Tensor:
            return spans.difference(functional.pad(values.cumsum(1), (0, 0, 1, 0))).float()

        weights = self.weights(states)
        attended = total(weights * self.project(states)) / total(weights)
        return self.boundaries(states, spans) + attended


class SpanRNN(nn.Module):
    """The last states of two LSTMs that read the span alone, one in each direction."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(input_size, _RNN_SIZE)
        self.ahead = nn.LSTM(_RNN_SIZE, _RNN_SIZE)
        self.back = nn.LSTM(_RNN_SIZE, _RNN_SIZE)
        self.project = nn.Linear(2 * _RNN_SIZE, output_size)

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        if not torch.compiler.is_exporting() and not len(spans.first):
            return states.new_zeros(0, self.project.out_features)
        units = self.narrow(states).flatten(0, 1).float()
        widths = spans.last - spans.first + 1
        with torch.autocast(states.device.type, enabled=False):
            ahead = _read(self.ahead, units, spans.first, widths, step=1)
            back = _read(self.back, units, spans.last, widths, step=-1)
        return self.project(torch.cat([ahead, back], dim=-1))


def _read(lstm: nn.LSTM, units: Tensor, origins: Tensor, widths: Tensor, *, step: int) -> Tensor:
    """The state after ``widths`` units from each origin. Spans of one origin share a run."""
    if torch.compiler.is_exporting():  # ONNX packs no sequences, so all runs are the longest
        count, longest = units.shape[0], functional.pad(widths, (1, 0), value=1).max().item()
        torch._check(longest >= 1)
        read = torch.arange(count) + step * torch.arange(longest)[:, None]
        return take(lstm(units[read.clamp(0, count - 1)])[0], (widths - 1) * count + origins)
    reach = widths.new_zeros(len(units)).scatter_reduce(0, origins, widths, "amax")
    reach, order = reach.sort(descending=True, stable=True)
    running = torch.arange(int(reach[0]), device=units.device)[:, None] < reach
    time, run = running.nonzero(as_tuple=True)
    sizes = running.sum(1)
    packed = PackedSequence(units.index_select(0, order[run] + step * time), sizes.cpu())
    place = (sizes.cumsum(0) - sizes)[widths - 1] + order.argsort()[origins]
    return lstm(packed)[0].data.index_select(0, place)


_KINDS = {
    "endpoints": Endpoints,
    "subtraction": Subtraction,
    "attention": Attention,
    "rnn": SpanRNN,
}


class SpanFeatures(nn.ModuleDict):
    """The chosen features of S spans, concatenated and projected: [S, output_size].

    States are [B, N, input_size], and zero in the padding.
    """

    def __init__(self, kinds: Sequence[str], input_size: int, output_size: int) -> None:
        super().__init__({kind: _KINDS[kind](input_size, output_size) for kind in kinds})

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        first, *rest = (feature(states, spans) for feature in self.values())
        return sum(rest, first)
