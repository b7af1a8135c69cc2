"""The span head's chart against its formula, worked out one span at a time."""

from itertools import product

import pytest
import torch

from spanwise.nn.inputs import Inputs, SpanIndex
from spanwise.nn.span_head import SpanHead

LENGTHS, WIDTH = [6, 3], 4


@pytest.mark.parametrize("unit_scores", [False, True])
@pytest.mark.parametrize("labels", [1, 3])
def test_each_cell_is_its_spans_score(labels, unit_scores):
    torch.manual_seed(0)
    head = SpanHead(
        input_size=4,
        labels=labels,
        span_features=["endpoints"],
        words=None,
        hidden_size=5,
        label_correlation=False,
        unit_scores=unit_scores,
        loss="likelihood",
        layers=[range(labels)],
        gate=None,
    ).requires_grad_(False)
    lengths, states = torch.tensor(LENGTHS), torch.randn(2, 6, 4)
    fits = torch.arange(6)[:, None] + torch.arange(1, WIDTH + 1) <= lengths[:, None, None]
    allowed = fits[..., None].repeat(1, 1, 1, labels)
    chart, _ = head.chart(states, Inputs(lengths, allowed, ids=lengths))
    assert chart[~allowed].isneginf().all()
    for (item, start, extra), label in product(fits.nonzero().tolist(), range(labels)):
        end = start + extra + 1
        hidden = head.features(states, SpanIndex(*torch.tensor([[item], [start], [end]])))[0].tanh()
        expected = head.composition(hidden[:5])[0]
        if labels > 1:
            expected += head.label(hidden[5:])[label]
        if unit_scores:
            first, *rest = head.tag(states[item, start:end])
            expected += first[2 * label] + sum(unit[2 * label + 1] for unit in rest)
        torch.testing.assert_close(chart[item, start, extra, label], expected)
