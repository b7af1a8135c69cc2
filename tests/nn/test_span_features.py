"""Each span feature against its definition, one span at a time."""

import pytest
import torch

from spanwise.nn.inputs import SpanInputs
from spanwise.nn.span_features import Endpoints, SpanFeatures

LENGTHS = [6, 3, 1]


def boundaries(module, inside):
    return module.boundaries.first(inside[0]) + module.boundaries.last(inside[-1])


def endpoints(module, states, start, end):
    return boundaries(module, states[start:end]) + module.product(states[start] * states[end - 1])


def subtraction(module, states, start, end):
    ahead, back = states.chunk(2, dim=1)
    forward = ahead[end - 1] - (ahead[start - 1] if start else 0)
    backward = back[start] - (back[end] if end < len(states) else 0)
    return module.project(torch.cat([forward, backward]))


def attention(module, states, start, end):
    inside = states[start:end]
    weights = module.weights(inside).log().softmax(0).float()
    return boundaries(module, inside) + module.project((weights * inside).sum(0))


def rnn(module, states, start, end):
    inside = module.narrow(states[start:end])
    ends = module.ahead(inside)[0][-1], module.back(inside.flip(0))[0][-1]
    return module.project(torch.cat(ends))


DEFINITIONS = {each.__name__: each for each in (endpoints, subtraction, attention, rnn)}


@pytest.mark.parametrize("kinds", [*([kind] for kind in DEFINITIONS), list(DEFINITIONS)], ids=str)
def test_features_match_their_definitions(kinds):
    torch.manual_seed(0)
    features = SpanFeatures(kinds, 8, 5)
    states = torch.randn(3, 6, 8) * (torch.arange(6) < torch.tensor(LENGTHS)[:, None])[..., None]
    spans = [
        (item, start, end)
        for item, length in enumerate(LENGTHS)
        for end in range(length, 0, -1)
        for start in range(end)
        if (start + end) % 4
    ]
    expected = [
        sum(DEFINITIONS[k](features[k], states[item, : LENGTHS[item]], start, end) for k in kinds)
        for item, start, end in spans
    ]
    item, start, end = torch.tensor(spans).T
    found = features(states, SpanInputs(6 * item + start, 6 * item + end - 1))
    torch.testing.assert_close(found, torch.stack(expected))
    assert features(states, SpanInputs(*torch.zeros(2, 0, dtype=torch.long))).shape == (0, 5)


def test_endpoints_can_be_any_projection_of_the_papers_four_vectors():
    torch.manual_seed(0)
    matrix, states, module = torch.randn(5, 4 * 8), torch.randn(1, 4, 8), Endpoints(8, 5)
    first, last, difference, product = matrix.chunk(4, dim=1)
    module.boundaries.first.weight.data = first + difference
    module.boundaries.first.bias.data.zero_()
    module.boundaries.last.weight.data = last - difference
    module.product.weight.data = product
    i, j = states[0, 1], states[0, 3]
    found = module(states, SpanInputs(*torch.tensor([[1], [3]])))
    torch.testing.assert_close(found[0], matrix @ torch.cat([i, j, i - j, i * j]))
