"""The hybrid scores and the pooled states against their formulas, one span or unit at a time."""

from itertools import product

import torch
from torch.nn import functional

from spanwise.architecture import SpanSpec, TransformerSpec
from spanwise.labels import Label, LabelSet
from spanwise.nn.head import HeadParts
from spanwise.nn.hybrid import HybridHead
from spanwise.nn.inputs import Inputs
from spanwise.nn.transformer import TransformerEncoder
from spanwise.storage.folder import subwords_for
from tests.spans import batch_of, labels_of, scores_of, spans_of

FIRST, INNER, LAST, ONLY, BEFORE, AFTER, ANY, MEAN = range(8)


def test_each_cell_is_its_spans_score():
    torch.manual_seed(0)
    labels, lengths = (
        [Label(name=None, kind="outside", max_width=1), *labels_of(4, 4).labels],
        [6, 3],
    )
    spec = SpanSpec(
        span_features=[], hidden_size=1, label_correlation=False, unit_scores=True, hybrid=True
    )
    head = HybridHead(spec, HeadParts(LabelSet(labels, []), 5)).requires_grad_(False)
    for parameter in head.parameters():
        parameter.normal_()
    states = torch.randn(2, 6, 5)
    states[1, 3:] = 0
    scores = scores_of(head, states, batch_of(lengths, [1, 4, 4]))
    weights, shared = head.hybrid.own.weight.view(3, 8, 5), head.hybrid.shared.weight
    for (row, (item, start, end)), label in product(
        enumerate(spans_of(scores.candidates)), range(3)
    ):
        if label == 0 and end - start > 1:
            continue
        own, units = weights[label], states[item, : lengths[item]]
        inside = [FIRST, *[INNER] * (end - start - 2), LAST] if end - start > 1 else [ONLY]
        roles = dict(enumerate(inside, start))
        if label > 0:
            roles |= {start - 1: BEFORE, end: AFTER}
        expected = head.hybrid.widths[end - start - 1, label].clone()
        expected += own[ANY] @ units[start:end].sum(0) + own[MEAN] @ units[start:end].mean(0)
        for at, role in roles.items():
            if 0 <= at < len(units):
                expected += (own[role] + shared[role] * (label > 0)) @ units[at]
        torch.testing.assert_close(scores.values[row, label], expected, atol=1e-4, rtol=0)


def encoder_of(folder, window):
    spec = TransformerSpec(config={}, window=window, pooled=True, cases=True)
    subwords = subwords_for(spec, "words", (folder / "tokenizer.json").read_text("utf-8"))
    return TransformerEncoder.pretrained(str(folder)).adapted(spec).eval(), subwords


def inputs_of(subwords, sentences):
    batch = batch_of(list(map(len, sentences)), [1])
    batch.ids, batch.subwords = subwords.batch([subwords.encode(each) for each in sentences])
    return Inputs.of(batch, "cpu")


@torch.no_grad()
def test_a_pooled_unit_is_the_mean_of_its_sub_words(transformer):
    encoder, subwords = encoder_of(transformer, 24)
    sentences = [["to"], ["to", "tomorrow", "the"]]
    states = encoder(inputs_of(subwords, sentences))[0]
    pieces = encoder.model(inputs_of(subwords, sentences[1:]).ids).last_hidden_state[0]
    pieces, ids = functional.layer_norm(pieces, [32]), subwords.encode(sentences[1])[0]
    assert len(ids) > 3
    expected = torch.stack([pieces[1], pieces[2:-2].mean(0), pieces[-2]])
    torch.testing.assert_close(states[1], 0.4 * expected)


def test_a_unit_that_a_window_cuts_is_pooled_within_that_window(transformer):
    _, subwords = encoder_of(transformer, 10)
    inputs = inputs_of(subwords, [["to", "supercalifragilistic", "the", "tomorrow"] * 5])
    assert (inputs.unit_index <= inputs.unit_last).all()
    assert (inputs.unit_index // 10 == inputs.unit_last // 10).all()
    assert (inputs.unit_last % 10 < 9).all()


def test_case_comes_beside_the_ids(transformer):
    inputs = inputs_of(encoder_of(transformer, 24)[1], [["the", "The", "THE", "tHe"]])
    assert inputs.cases.tolist() == [[0, 0, 1, 2, 3, 0]]
    assert len(set(inputs.ids[0, 1:-1].tolist())) == 1
