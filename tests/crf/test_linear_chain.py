"""`CRF` beside pytorch-crf and beside enumeration, on the kernels and as it runs on a GPU."""

import itertools
import math
import re

import pytest
import torch
import torchcrf

from spanwise.crf import CRF, chains

BIO = ["I-PER", "B-LOC", "O", "B-PER", "I-LOC"]
BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]
WELL_FORMED = {
    "BIO": (BIO, r"(O |B-(\w+) (I-\2 )*)+"),
    "BIOES": (BIOES, r"(O |S-X |B-X (I-X )*E-X )+"),
    "BILOU": (["O", "B-X", "I-X", "L-X", "U-X"], r"(O |U-X |B-X (I-X )*L-X )+"),
    "BMES": (list("BMES"), r"(S |B (M )*E )+"),
    "IO": (["O", "I-X", "I-Y"], r".+"),
}


@pytest.fixture(params=["kernels", "torch"])
def either_chain(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setattr(chains, "KernelChain", chains.TorchChain)


def pair(tags, batch_first, dtype, scale=1.0):
    theirs, ours = torchcrf.CRF(tags, batch_first).to(dtype), CRF(tags, batch_first).to(dtype)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=scale)
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


def with_gradients(crf, value, emissions):
    weights = torch.linspace(-1, 2, value.numel(), dtype=value.dtype).view_as(value)
    leaves = [emissions, *crf.parameters()]
    total = (value * weights).sum()
    return value, torch.autograd.grad(total, leaves, materialize_grads=True, retain_graph=True)


@pytest.mark.usefixtures("either_chain")
@pytest.mark.parametrize("seed", range(48))
def test_it_equals_pytorch_crf(seed):
    torch.manual_seed(seed)
    items, length, count = (int(torch.randint(1, most, ())) for most in (5, 12, 20))
    dtype, scale = [(torch.float64, 1.0), (torch.float64, 400.0), (torch.float32, 1.0)][seed % 3]
    ours, theirs = pair(count, batch_first := seed // 4 % 2 == 1, dtype, scale)
    emissions = (scale * torch.randn(items, length, count, dtype=dtype)).requires_grad_()
    mask = torch.arange(length) < torch.randint(1, length + 1, (items, 1))
    given = [emissions, torch.randint(count, mask.shape), mask]
    scores, tags, mask = (each if batch_first else each.transpose(0, 1) for each in given)
    reduction = ["none", "sum", "mean", "token_mean"][seed % 4]
    own_mask = [mask, mask.byte(), mask.long(), mask.float(), None][seed % 5]
    mask = torch.ones_like(mask) if own_mask is None else mask
    torch.testing.assert_close(
        with_gradients(ours, ours(scores, tags, own_mask, reduction), emissions),
        with_gradients(theirs, theirs(scores, tags, mask, reduction), emissions),
        **({"atol": 1e-4, "rtol": 1e-4} if dtype == torch.float32 else {}),
    )
    assert ours.decode(scores, own_mask) == theirs.decode(scores, mask)


@pytest.mark.parametrize("scale", [10, 30, 60, 100, 200])
def test_it_is_exact_on_both_sides_of_the_switch_to_log_space(scale):
    torch.manual_seed(scale)
    ours, theirs = pair(3, False, torch.float64, scale)
    for _ in range(10):
        emissions = (scale * torch.randn(6, 1, 3, dtype=torch.float64)).requires_grad_()
        tags, mask = torch.randint(3, (6, 1)), torch.ones(6, 1, dtype=torch.bool)
        torch.testing.assert_close(
            *(with_gradients(crf, crf(emissions, tags, mask), emissions) for crf in (ours, theirs))
        )


@pytest.mark.slow
def test_second_derivatives_and_compilation():
    torch.manual_seed(0)
    emissions, tags = torch.randn(4, 2, 3).double().requires_grad_(), torch.randint(3, (4, 2))
    (ours, theirs), results = pair(3, False, torch.float64), []
    for crf in torch.compile(ours, backend="eager"), theirs:
        (first,) = torch.autograd.grad(
            crf(emissions, tags, tags >= 0), emissions, create_graph=True
        )
        results.append(with_gradients(crf, first.square(), emissions))
    torch.testing.assert_close(*results)


def test_a_seed_gives_the_same_parameters_and_name():
    made = []
    for kind in CRF, torchcrf.CRF:
        torch.manual_seed(0)
        made.append(kind(4))
    torch.testing.assert_close(*(list(each.state_dict().values()) for each in made))
    assert repr(made[0]) == repr(made[1])


@pytest.mark.usefixtures("either_chain")
@pytest.mark.parametrize("seed", range(8))
def test_masked_positions_are_left_out_wherever_they_lie(seed):
    torch.manual_seed(seed)
    ours, theirs = pair(4, True, torch.float64)
    mask = torch.rand(4, 7) < 0.6
    mask[:, 3], mask[0] = True, False
    emissions = torch.randn(4, 7, 4, dtype=torch.float64).masked_fill(~mask[..., None], math.nan)
    emissions.requires_grad_()
    tags = torch.randint(4, mask.shape).masked_fill(~mask, -100)
    alone = [(emissions[b, mask[b]][None], tags[b, mask[b]][None]) for b in range(1, 4)]
    expected = [theirs(*item, torch.ones_like(item[1]).bool()) for item in alone]
    expected = torch.stack([0 * expected[0], *expected])
    torch.testing.assert_close(
        with_gradients(ours, ours(emissions, tags, mask, "none"), emissions),
        with_gradients(theirs, expected, emissions),
    )
    best = [[], *(theirs.decode(x, torch.ones_like(y).bool())[0] for x, y in alone)]
    assert ours.decode(emissions, mask) == best
    padded = torch.tensor(ours.decode(emissions, mask, pad_tag=-100))
    assert padded[mask].tolist() == list(itertools.chain(*best))
    assert (padded[~mask] == -100).all()
    (gradient,) = torch.autograd.grad(ours(emissions, tags, mask), emissions)
    chosen = tags[..., None] == torch.arange(4)
    torch.testing.assert_close(ours.marginals(emissions, mask), chosen.double() - gradient)


@pytest.mark.usefixtures("either_chain")
@pytest.mark.parametrize("scheme", WELL_FORMED)
def test_named_tags_give_a_distribution_over_well_formed_sequences(scheme):
    names, pattern = WELL_FORMED[scheme]
    torch.manual_seed(0)
    crf = CRF(len(names), tag_names=dict(enumerate(names))).double()
    emissions = (3 * torch.randn(3, 1, len(names), dtype=torch.float64)).requires_grad_()
    legal = []
    for path in itertools.product(range(len(names)), repeat=3):
        if re.fullmatch(pattern, "".join(f"{names[tag]} " for tag in path)):
            legal.append(path)
        else:
            with pytest.raises(ValueError, match=r"item 0 at position \d is .* ill-formed"):
                crf(emissions, torch.tensor(path)[:, None])
    tags = torch.tensor(legal).T
    scores = emissions[torch.arange(3)[:, None], 0, tags].sum(0)
    scores = scores + crf.transitions[tags[:-1], tags[1:]].sum(0)
    expected = (
        scores + crf.start_transitions[tags[0]] + crf.end_transitions[tags[-1]]
    ).log_softmax(0)
    actual = crf(emissions.expand(-1, len(legal), -1), tags, reduction="none")
    marginals = expected.exp() @ (tags[..., None] == torch.arange(len(names))).double()
    for ours, theirs in (actual, expected), (crf.marginals(emissions)[:, 0], marginals):
        torch.testing.assert_close(
            *(with_gradients(crf, each.clone(), emissions) for each in (ours, theirs))
        )
    assert crf.decode(emissions) == [list(legal[expected.argmax()])]


@pytest.mark.usefixtures("either_chain")
def test_forbidden_emissions_and_half_precision():
    crf, emissions = CRF(2, True).bfloat16(), torch.zeros(2, 2, 2, dtype=torch.bfloat16)
    emissions[:, 0, 0] = -math.inf
    found = crf(emissions, torch.tensor([[0, 0], [1, 0]]), reduction="none")
    assert found.dtype == torch.float32
    assert found.tolist() == pytest.approx([-math.inf, math.log(0.5)], abs=0.2)
    emissions[1, 0] = -math.inf
    with pytest.raises(ValueError, match="item 1 has no legal"):
        crf.decode(emissions)


def test_nothing_leaves_another_device():
    """A tensor on the meta device has no values, so any copy of it to the CPU would fail."""
    crf = CRF(5, tag_names=BIOES).to("meta")
    emissions = torch.empty(3, 2, 5, device="meta", requires_grad=True)
    tags, mask = torch.zeros(3, 2, dtype=torch.long), torch.tensor([[0, 1], [1, 0], [1, 1]])
    crf(emissions, tags, mask).backward()
    assert emissions.grad.is_meta
    assert crf.marginals(emissions, mask).is_meta


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("fast", ["0", "1"])
def test_cuda_gives_the_same_answers(fast, monkeypatch):
    monkeypatch.setenv("SPANWISE_FAST_CUDA", fast)
    crf, emissions, mask = CRF(5, True, tag_names=BIO), torch.randn(4, 9, 5), torch.rand(4, 9) < 0.7
    results = []
    for device in "cpu", "cuda":
        scores, kept = emissions.to(device).requires_grad_(), mask.to(device)
        tags = torch.tensor(crf.to(device).decode(scores, kept, pad_tag=-100), device=device)
        value = crf(scores, tags, kept)
        results.append([tags, value, *torch.autograd.grad(value, scores)])
    torch.testing.assert_close(*results, check_device=False, atol=1e-4, rtol=1e-4)


ZEROS, TAGS = torch.zeros(3, 2, 4), torch.zeros(3, 2, dtype=torch.long)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF(0), "num_tags must be at least 1"),
        (lambda: CRF(2, tag_names=BIO), "has 5 names, but num_tags is 2"),
        (lambda: CRF(2, tag_names=["LABEL_0", "LABEL_1"]), "such as O, B-PER and I-PER"),
        (lambda: CRF(5).decode(ZEROS), "the shape [length, batch, 5], but has [3, 2, 4]"),
        (lambda: CRF(4)(ZEROS, TAGS.T), "tags must have the shape [3, 2]"),
        (lambda: CRF(4).decode(ZEROS, TAGS.T), "mask must have the shape [3, 2]"),
        (lambda: CRF(4).decode(ZEROS, TAGS - 10000), "only 0 and 1"),
        (lambda: CRF(4)(ZEROS, TAGS + 4), "item 0 at position 0 is 4, but must be from 0 to 3"),
        (lambda: CRF(4)(ZEROS, TAGS - 100), "Pass mask=tags != -100"),
        (lambda: CRF(4)(ZEROS, TAGS, reduction="max"), "none, sum, mean, token_mean"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()
