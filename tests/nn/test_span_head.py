"""The span head's scores against their formula, worked out one span at a time."""

from itertools import product

import pytest
import torch

from spanwise.architecture import SpanSpec
from spanwise.nn import fused_head
from spanwise.nn.head import HeadParts
from spanwise.nn.inputs import SpanInputs
from spanwise.nn.span_head import SpanHead
from tests.spans import batch_of, labels_of, scores_of, spans_of

LENGTHS, WIDTH = [6, 3], 4


@pytest.mark.parametrize("unit_scores", [False, True])
@pytest.mark.parametrize("labels", [1, 3])
def test_each_cell_is_its_spans_score(labels, unit_scores):
    torch.manual_seed(0)
    spec = SpanSpec(
        span_features=["endpoints"], hidden_size=5, label_correlation=False, unit_scores=unit_scores
    )
    head = SpanHead(spec, HeadParts(labels_of(*[WIDTH] * labels), 4))
    states = torch.randn(2, 6, 4)
    scores = scores_of(head.requires_grad_(False), states, batch_of(LENGTHS, [WIDTH] * labels))
    for (row, (item, start, end)), label in product(
        enumerate(spans_of(scores.candidates)), range(labels)
    ):
        hidden = head.features(states[item, None], SpanInputs(*torch.tensor([[start], [end - 1]])))[
            0
        ].tanh()
        expected = head.composition(hidden[:5])[0]
        if labels > 1:
            expected += head.label(hidden[5:])[label]
        if unit_scores:
            first, *rest = head.tag(states[item, start:end])
            expected += first[2 * label] + sum(unit[2 * label + 1] for unit in rest)
        torch.testing.assert_close(scores.values[row, label], expected)


@pytest.mark.parametrize("features", [["endpoints"], ["subtraction", "endpoints"]])
@pytest.mark.parametrize(("labels", "hidden_size"), [(1, 5), (3, 16)])
def test_fused_training_has_the_gradient_of_the_plain_code(
    features, labels, hidden_size, monkeypatch
):
    torch.manual_seed(0)
    monkeypatch.setattr(fused_head, "_BLOCK", 7)
    spec = SpanSpec(
        span_features=features, hidden_size=hidden_size, label_correlation=False, unit_scores=False
    )
    head = SpanHead(spec, HeadParts(labels_of(*[WIDTH] * labels), 18))
    states, batch = torch.randn(2, 6, 18, requires_grad=True), batch_of(LENGTHS, [WIDTH] * labels)
    outer = torch.randn(24, labels) * 10.0 ** -torch.randint(9, (24, 1))

    def results(outer):
        values = scores_of(head, states, batch).values
        return values, torch.autograd.grad(values, [states, *head.parameters()], outer)

    fused, spoiled = results(outer), results(outer.index_fill(0, torch.tensor(3), torch.nan))
    assert all(gradient.isnan().any() for gradient in spoiled[1])
    monkeypatch.setattr(fused_head, "applies", lambda _: False)
    torch.testing.assert_close(fused, results(outer), atol=5e-5, rtol=0)
