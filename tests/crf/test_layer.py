import itertools
import math
import re
from pathlib import Path

import pytest
import torch

from spanwise.crf import SemiCRFLayer

GOLD = [[(0, 3, 1), (3, 5, 0)], [(0, 1, 2), (1, 2, 0)]]


@pytest.fixture
def layer():
    torch.manual_seed(0)
    layer = SemiCRFLayer(6, num_labels=4, max_width=3)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


@pytest.mark.parametrize("positions", [0, 1, 2, 5])
def test_a_score_is_linear_in_the_first_last_and_summed_states(layer, positions):
    states = torch.randn(2, positions, 6)
    dist = layer(states)
    assert dist.scores.shape == (2, positions, 3, 4)
    assert dist.transitions is layer.transitions
    first, last, inside = layer.projection(states).chunk(3, dim=2)
    for i, w in itertools.product(range(positions), range(3)):
        if i + w < positions:
            expected = first[:, i] + last[:, i + w] + inside[:, i : i + w + 1].sum(1)
            torch.testing.assert_close(dist.scores[:, i, w], expected + layer.width_bias[w])


def test_padded_states_reach_neither_loss_nor_gradient(layer):
    states = torch.randn(2, 5, 6)
    states[1, 2:] = math.nan
    together = layer(states, torch.tensor([5, 2])).log_prob(GOLD)
    apart = torch.cat(
        [layer(states[:1]).log_prob(GOLD[:1]), layer(states[1:, :2]).log_prob(GOLD[1:])]
    )
    torch.testing.assert_close(together, apart)
    actual, expected = (
        torch.autograd.grad(value.sum(), list(layer.parameters())) for value in (together, apart)
    )
    torch.testing.assert_close(actual, expected)
    assert all(gradient.any() for gradient in actual)


@pytest.mark.parametrize("transitions", [True, False])
def test_it_learns_a_segmentation(transitions):
    torch.manual_seed(0)
    layer, states = SemiCRFLayer(6, 4, 3, transitions=transitions), torch.randn(2, 5, 6)
    assert ("transitions" in layer.state_dict()) == transitions
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.1)
    for _ in range(20):
        optimiser.zero_grad()
        (-layer(states, [5, 2]).log_prob(GOLD).sum()).backward()
        optimiser.step()
    assert layer(states, [5, 2]).mode == GOLD


def test_autocast_leaves_the_chart_in_single_precision(layer):
    states = torch.randn(2, 5, 6)
    with torch.autocast("cpu", torch.bfloat16):
        actual = layer(states).log_partition
    torch.testing.assert_close(actual, layer(states).log_partition, rtol=0.02, atol=0.1)


@pytest.mark.slow
def test_it_works_inside_torch_compile(layer):
    def step(states):
        dist = layer(states.tanh(), [5, 2])
        loss = dist.entropy() - dist.log_prob(GOLD) + dist.margin_loss(GOLD)
        return loss, torch.autograd.grad(loss.sum(), list(layer.parameters()))

    states = torch.randn(2, 5, 6)
    torch.testing.assert_close(torch.compile(step, backend="eager")(states), step(states))


def test_bad_input(layer):
    with pytest.raises(ValueError, match="max_width must be at least 1, but is 0"):
        SemiCRFLayer(6, 4, 0)
    with pytest.raises(ValueError, match=r"shape \[batch, length, 6\], but has \[2, 5, 7\]"):
        layer(torch.zeros(2, 5, 7))
    with pytest.raises(ValueError, match=r"lengths must have the shape \[2\]"):
        layer(torch.zeros(2, 5, 6), [5, 5, 5])


def test_the_examples_in_the_docs_run():
    page = (Path(__file__).parents[2] / "docs" / "crf.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert all(parameter.grad.any() for parameter in names["layer"].parameters())
    assert [path[-1][1] for path in names["best"]] == names["lengths"]
    assert (names["partial_loss"] > 0).all()
