"""Masks with gaps, gold as tags or entities, and life inside a Hugging Face model."""

import math
import re

import pytest
import torch
from transformers import BertConfig, BertModel, BertPreTrainedModel

from spanwise.crf import CRF, SemiCRF, SemiCRFLayer, segmentation_loss
from tests.data import ROOT
from tests.manual import examples

MASK = torch.tensor([[0, 1, 1, 0, 1, 1, 0], [0, 0, 0, 0, 1, 1, 1]])
TAGS = torch.tensor([[-100, 0, 1, -100, 2, 3, -100], [-100] * 4 + [3, 3, 0]])
WHOLE = [[(1, 2, 0), (2, 5, 1), (5, 6, 2)], [(4, 5, 2), (5, 6, 2), (6, 7, 0)]]


@pytest.fixture
def layer():
    torch.manual_seed(0)
    layer = SemiCRFLayer(4, 3, 3).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_results_are_those_of_the_kept_positions_alone(layer, seed, dense):
    torch.manual_seed(seed)
    mask = torch.rand(3, 7) < 0.6
    mask[:, 4] = True
    states = torch.randn(3, 7, 4, dtype=torch.float64).masked_fill(~mask[..., None], math.nan)
    leaves = [states.requires_grad_(), *layer.parameters()]
    dist, allowed = layer(states, mask=mask.long()), torch.rand(3, 7, 3, 1) < 0.5
    allowed[:, :, 0] = True
    if dense:
        dist = SemiCRF(dist.scores, layer.transitions, mask=mask)
    gold = dist.mode
    together = dist.log_prob(gold)
    for item, kept in enumerate(mask):
        alone, at = layer(states[item, kept][None]), kept.nonzero().flatten().tolist()

        def placed(path, at=at):
            return [(at[start], at[end - 1] + 1, label) for start, end, label in path]

        assert gold[item] == placed(alone.mode[0])
        assert [path for _, path in dist.topk(3)[item]] == [
            placed(path) for _, path in alone.topk(3)[0]
        ]
        assert {start for start, _, _ in dist.sample()[item]} <= set(at)
        for actual, expected in [
            (together[item], alone.log_prob(alone.mode)[0]),
            (dist.entropy()[item], alone.entropy()[0]),
            (dist.marginals[item, kept], alone.marginals[0]),
            (
                dist.constrain(allowed).marginals[item, kept],
                alone.constrain(allowed[item, kept][None]).marginals[0],
            ),
            (
                segmentation_loss(dist, gold, "softmax-margin")[item],
                segmentation_loss(alone, alone.mode, "softmax-margin")[0],
            ),
        ]:
            torch.testing.assert_close(actual, expected)
            totals = (each.square().sum() for each in (actual, expected))
            torch.testing.assert_close(
                *(torch.autograd.grad(total, leaves, retain_graph=True) for total in totals)
            )
        torch.testing.assert_close(dist.max_marginals[item, kept], alone.max_marginals[0])
    assert not dist.marginals[~mask].any()


def test_tags_entities_and_segmentations_are_the_same_gold(layer):
    dist = layer(torch.randn(2, 7, 4).double(), mask=MASK)
    entities = [[(5, 7, 2), (2, 5, 1)], [(4, 5, 2), (5, 6, 2)]]
    for gold in TAGS, TAGS.tolist(), TAGS.numpy(), entities:
        assert torch.equal(dist.log_prob(gold), dist.log_prob(WHOLE))
    assert torch.equal(dist.log_prob([[], []]), dist.log_prob(0 * MASK))


@pytest.mark.parametrize(
    ("names", "tags", "labels"),
    [
        ("B-A B-B I-A I-B O", "O B-A I-A B-B B-B B-B O", "O A B"),
        ("O S-A B-A I-A E-A S-B", "O B-A E-A S-B S-B S-B O", "O A B"),
    ],
)
def test_named_tags_go_in_and_come_out(names, tags, labels):
    torch.manual_seed(0)
    names, states = names.split(), torch.eye(14).view(2, 7, 14)
    layer = SemiCRFLayer.for_tags(14, dict(enumerate(names)), max_width=3)
    gold = TAGS.masked_scatter(MASK.bool(), torch.tensor([names.index(t) for t in tags.split()]))
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.3)
    for _ in range(10):
        optimiser.zero_grad()
        (-layer(states, mask=gold != -100).log_prob(gold).sum()).backward()
        optimiser.step()
    dist = layer(states, mask=MASK)
    assert (layer.labels, dist.mode) == (labels.split(), WHOLE)
    assert torch.equal(dist.mode_tags, gold)


def test_a_stray_named_tag_opens_an_entity():
    dist = SemiCRFLayer.for_tags(2, ["O", "I-A", "B-A"], 3)(torch.randn(1, 4, 2))
    assert torch.equal(dist.log_prob([[0, 1, 1, 2]]), dist.log_prob([[(1, 3, 1), (3, 4, 1)]]))


@pytest.mark.parametrize(
    ("mask", "gold", "message"),
    [
        (None, TAGS, "item 0 at position 0 is -100, but the position is not masked"),
        (MASK, 4 * MASK, "item 0 at position 1 is 4 (I-2), which is ill-formed there. Tags are"),
        (MASK, 5 * MASK, "is 5, but must be from 0 to 4"),
        (MASK, TAGS[:, 1:], "tags must have the shape [2, 7]"),
        (MASK, [[(0, 2, 1)], []], "segment (0, 2, 1) of gold[0] must start at a position that"),
        (MASK, [[(1, 6, 1)], []], "segment (1, 6, 1) of gold[0] is wider"),
        (MASK, [[], [(4, 6, 1), (5, 7, 1)]], "(5, 7, 1) of gold[1] leaves a gap or overlaps"),
        (MASK, [[(2, 3, 0)], []], "entities alone, none of which has the outside's label 0"),
        (MASK[:, 1:], TAGS, "mask must have the shape [2, 7]"),
    ],
)
def test_bad_gold_and_masks(layer, mask, gold, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        layer(torch.randn(2, 7, 4).double(), mask=mask).log_prob(gold)


def test_reset_parameters(layer):
    before = layer.projection.weight.clone()
    layer.reset_parameters()
    assert not torch.equal(layer.projection.weight, before)
    assert not layer.transitions.any()
    assert not layer.width_bias.any()


class Tagger(BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert = BertModel(config)
        self.spans = SemiCRFLayer(config.hidden_size, 3, 4)
        self.crf = CRF(3, tag_names=["O", "B-X", "I-X"])
        self.post_init()


def test_from_pretrained_starts_at_zero_and_loads_what_was_learnt(tmp_path):
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=9, num_hidden_layers=1, **sizes)).save_pretrained(tmp_path)
    torch.use_deterministic_algorithms(True)  # This fills new memory with NaN.
    try:
        model = Tagger.from_pretrained(tmp_path)
    finally:
        torch.use_deterministic_algorithms(False)
    for parameter in model.spans.width_bias, model.spans.transitions, *model.crf.parameters():
        assert type(parameter) is torch.nn.Parameter
        assert parameter.requires_grad
        assert not parameter.any()
        torch.nn.init.normal_(parameter)
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(Tagger.from_pretrained(tmp_path).state_dict(), model.state_dict())


@pytest.mark.filterwarnings("ignore:'pin_memory'")
@pytest.mark.slow
def test_the_manuals_example_learns_under_the_trainer(tmp_path, transformer, monkeypatch):
    *_, example = examples((ROOT / "docs" / "from-pytorch-crf.md").read_text("utf-8"))
    code = example.text.replace('"sentence-transformers/all-MiniLM-L6-v2"', repr(str(transformer)))
    monkeypatch.chdir(tmp_path)
    exec(
        code.replace("=4, learning_rate=1e-4", "=25, learning_rate=0.02"),
        names := {"__name__": __name__},
    )
    for found, item in zip(names["tags"].tolist(), names["data"], strict=True):
        assert found[: len(item["labels"])] == item["labels"]
