import numpy as np
import pytest
import torch

from spanwise.dp import forest as dp
from spanwise.nn.inputs import Inputs
from spanwise.nn.joint import JointHead
from spanwise.nn.joint_scorer import rectified_dot
from spanwise.text.grammar import Grammar
from spanwise.text.trees import Node

NODES = [[Node(1, 2, 3, "P*", "V", "N"), Node(0, 1, 3, "P", "N", "P*")], [], []]
SEGMENTS = [[(0, 2, 0), (2, 3, 1), (3, 6, 0), (6, 7, 1)], [(0, 1, 1), (1, 3, 0)], [(0, 1, 0)]]


class Words(torch.nn.Embedding):
    size = 4


def example(height, features=("attention",), dropout=0.0):
    torch.manual_seed(0)
    nodes = [tree[:height] for tree in NODES]
    grammar = Grammar.from_trees(["N", "V"], nodes)
    head = JointHead(
        input_size=8,
        grammar=grammar,
        height=height,
        max_width=3,
        span_features=features,
        words=Words(5, 4),
        hidden_size=12,
        dropout=dropout,
    )
    lengths = torch.tensor([7, 3, 1])
    fits = torch.arange(7)[:, None] + torch.arange(3) < lengths[:, None, None]
    allowed = fits[..., None].repeat(1, 1, 1, 2)
    allowed[:, :, 2, 1] = False
    inputs = Inputs(lengths, allowed, torch.zeros(0), word_rows=torch.randint(5, (3, 7, 2)))
    gold = [grammar.encode(*pair) for pair in zip(SEGMENTS, nodes, strict=True)]
    return head, torch.randn(3, 7, 8) * inputs.mask[..., None], inputs, gold


def train(head, states, inputs, gold, steps):
    optimizer = torch.optim.Adam(head.parameters(), 0.03)
    for _ in range(steps):
        optimizer.zero_grad()
        head.loss(states, inputs, gold).sum().backward()
        optimizer.step()


@torch.no_grad()
def parse(head, states, inputs):
    chart = (part.numpy(force=True) for part in head.chart(states, inputs))
    forest = dp.build(*chart, inputs.lengths.numpy(), head.grammar, head.height)
    return dp.decode(forest, *(part.numpy() for part in head.score(states, inputs, forest)))


@pytest.mark.parametrize("size", [5, 128])
def test_the_fused_layer_matches_plain_torch(size):
    torch.manual_seed(0)
    rows = np.random.default_rng(0).integers(4, size=(50, 3), dtype=np.int32)
    a, b, c = (torch.randn(4, size, requires_grad=True) for _ in range(3))
    out, weights = torch.randn(size, requires_grad=True), torch.randn(50)
    i, j, k = torch.from_numpy(rows).T
    both = rectified_dot(rows, a, b, c, out), (a[i] + b[j] + c[k]).relu() @ out
    torch.testing.assert_close(*both, atol=1e-4, rtol=1e-4)
    slopes = (torch.autograd.grad(scores, (a, b, c, out), weights) for scores in both)
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("height", "feature"), [(0, "endpoints"), (1, "subtraction"), (2, "rnn"), (3, "attention")]
)
def test_the_head_learns_leaves_and_phrases(height, feature):
    head, states, inputs, gold = example(height, [feature])
    train(head, states, inputs, gold, 40)
    parses = parse(head, states, inputs)
    assert parses.leaves.tolist() == SEGMENTS
    assert parses.phrases.tolist() == ([[0, 0, 6, 2]] if height > 1 else [])
    assert min([*parses.leaf_probabilities, *parses.phrase_probabilities]) > 0.9
    assert all(parameter.grad is not None for parameter in head.parameters())


def test_the_chart_forbids_what_is_not_allowed():
    head, states, inputs, _ = example(3)
    assert torch.equal(head.chart(states, inputs)[0].isfinite(), inputs.allowed)


def test_a_sentence_scores_the_same_alone_and_in_a_batch():
    head, states, inputs, gold = example(3)
    part = slice(1, 2), slice(3)
    allowed, rows = inputs.allowed[part].contiguous(), inputs.word_rows[part]
    alone = Inputs(inputs.lengths[1:2], allowed, inputs.ids, word_rows=rows)
    expected = head.loss(states, inputs, gold)[1:2]
    torch.testing.assert_close(head.loss(states[part], alone, gold[1:2]), expected)


@pytest.mark.parametrize("feature", ["attention", "endpoints", "subtraction", "rnn"])
def test_a_batch_without_branches_has_a_gradient(feature):
    head, states, inputs, gold = example(3, [feature])
    alone = Inputs(inputs.lengths[2:], inputs.allowed[2:], inputs.ids)
    head.loss(states[2:], alone, gold[2:]).sum().backward()
    assert head.atoms.output.grad.any()
    assert not head.rules.output.grad.any()


def test_training_repeats_bit_for_bit():
    weights = []
    for _ in range(2):
        head, *batch = example(3, dropout=0.3)
        train(head, *batch, 5)
        weights.append(head.state_dict())
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_bfloat16_states_under_autocast():
    head, states, inputs, gold = example(3)
    with torch.autocast("cpu", torch.bfloat16):
        loss = head.loss(states.bfloat16(), inputs, gold)
        assert len(parse(head, states.bfloat16(), inputs).leaf_probabilities) >= 3
    loss.sum().backward()
    torch.testing.assert_close(loss, head.loss(states, inputs, gold), atol=0.3, rtol=0.05)
