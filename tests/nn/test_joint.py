from dataclasses import replace

import numpy as np
import pytest
import torch

from spanwise.architecture import Architecture, JointSpec
from spanwise.backends.torch_scorer import TorchScorer
from spanwise.crf.forest import rectified_dot
from spanwise.labels import one_layer
from spanwise.nn.head import HeadParts
from spanwise.nn.inputs import Encoder
from spanwise.nn.joint import JointHead
from spanwise.nn.network import Network
from spanwise.nn.targets import ExactTarget
from spanwise.tagging.decode import Decoder
from spanwise.text.grammar import Grammar
from spanwise.text.trees import Node
from tests.spans import batch_of, labels_of

NODES = [[Node(1, 2, 3, "P*", "V", "N"), Node(0, 1, 3, "P", "N", "P*")], [], []]
SEGMENTS = [[(0, 2, 0), (2, 3, 1), (3, 6, 0), (6, 7, 1)], [(0, 1, 1), (1, 3, 0)], [(0, 1, 0)]]


class Words(torch.nn.Embedding):
    size = 4


class Lookup(Encoder):
    """Each unit's state is a fixed row."""

    size = 8

    def __init__(self):
        super().__init__()
        self.rows = torch.randn(21, 8)

    def forward(self, inputs):
        return self.rows[inputs.ids], None


class Example:
    def __init__(self, height, features=("attention",), dropout=0.0):
        torch.manual_seed(0)
        nodes, labels, words = [tree[:height] for tree in NODES], labels_of(3, 2), Words(5, 4)
        grammar, words.dropout = Grammar.from_trees(["N", "V"], nodes), dropout
        sizes = {"hidden_size": 12, "height": height, "pruning": 0.001}
        spec = JointSpec(span_features=features, grammar=grammar.to_json(), **sizes)
        self.head = JointHead(spec, HeadParts(labels, 8, words))
        layers = one_layer(labels.labels, "joint")
        parts = {"labels": labels.labels, "layers": layers, "intents": [], "dropout": 0.0}
        self.architecture = Architecture.model_construct(encoder=None, head=spec, **parts)
        self.network = Network(self.architecture, encoder=Lookup(), head=self.head)
        self.units = {
            "ids": np.arange(21).reshape(3, 7),
            "word_rows": torch.randint(5, (3, 7, 2)).numpy(),
        }
        self.targets = [
            [ExactTarget(gold, "likelihood")] for gold in map(grammar.encode, SEGMENTS, nodes)
        ]

    def batch(self, items=(0, 1, 2)):
        lengths = [SEGMENTS[item][-1][1] for item in items]
        units = {name: array[list(items), : max(lengths)] for name, array in self.units.items()}
        return replace(batch_of(lengths, [3, 2]), **units)

    def loss(self, items=(0, 1, 2)):
        return self.network(self.batch(items), [self.targets[item] for item in items], [])

    def train(self, steps):
        optimizer = torch.optim.Adam(self.head.parameters(), 0.03)
        for _ in range(steps):
            optimizer.zero_grad()
            self.loss().sum().backward()
            optimizer.step()
        return self

    def parse(self):
        decode = Decoder(self.architecture.label_set, self.architecture.head)
        (leaves,), phrases = decode(decode.prepared(TorchScorer(self.network).score(self.batch())))
        return leaves, phrases


def rows(spans):
    item, start = np.divmod(spans.first, 7)
    return np.column_stack([item, start, spans.last % 7 + 1, spans.column]).tolist()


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
    example = Example(height, [feature]).train(40)
    leaves, phrases = example.parse()
    assert rows(leaves) == [[item, *leaf] for item, path in enumerate(SEGMENTS) for leaf in path]
    assert rows(phrases) == ([[0, 0, 6, 2]] if height > 1 else [])
    assert min([*leaves.probability, *phrases.probability]) > 0.9
    assert all(parameter.grad is not None for parameter in example.head.parameters())


def test_a_sentence_scores_the_same_alone_and_in_a_batch():
    example = Example(3)
    torch.testing.assert_close(example.loss([1]), example.loss()[1:2])


@pytest.mark.parametrize("feature", ["attention", "endpoints", "subtraction", "rnn"])
def test_a_batch_without_branches_has_a_gradient(feature):
    example = Example(3, [feature])
    example.loss([2]).sum().backward()
    assert example.head.atoms.output.grad.any()
    assert not example.head.rules.output.grad.any()


def test_training_repeats_bit_for_bit():
    weights = (Example(3, dropout=0.3).train(5).head.state_dict() for _ in range(2))
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_bfloat16_states_under_autocast():
    example = Example(3)
    expected = example.loss()
    example.network.encoder.rows = example.network.encoder.rows.bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        loss = example.loss()
        assert len(example.parse()[0].probability) >= 3
    loss.sum().backward()
    torch.testing.assert_close(loss, expected, atol=0.3, rtol=0.05)
