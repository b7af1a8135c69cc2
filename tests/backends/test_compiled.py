"""The compiled network against torch's, with random weights."""

import random

import numpy as np
import pytest
import torch

from spanwise import Doc, Model
from spanwise.architecture import WINDOW, Architecture, CompactSpec, SpanSpec, TaggerSpec
from spanwise.backends.compiled import products
from spanwise.backends.compiled.network import CompiledScorer
from spanwise.backends.torch_scorer import TorchScorer, read_network
from spanwise.exporting.shared_words import SharedWords
from spanwise.exporting.stages import folded_weights
from spanwise.jit.tracing import loop, traced
from spanwise.labels import Label, one_layer
from spanwise.nn.network import build_network
from spanwise.storage.compact_weights import write_compact_weights
from spanwise.structures.candidates import span_keys
from spanwise.text.features import Featurizer
from spanwise.text.lexicon import Lexicon
from spanwise.text.vocabulary import GAPS, Vocabulary

TEXTS = ["Nora Lind left New York on 3 May, and a b c d e f came too", "York", "new york 3", "a b"]
LABELS = [Label(name=None, kind="outside", max_width=1)]
LABELS += [Label(name=f"L{at}", kind="entity", max_width=2 + at % 5) for at in range(18)]


def span_head(*features, **settings):
    settings = {"hidden_size": 20, "label_correlation": False, "unit_scores": False} | settings
    return SpanSpec(span_features=list(features), **settings)


HYBRID = span_head(unit_scores=True, hybrid=True, gate=0.01)
BOTH = span_head("endpoints", unit_scores=True, hybrid=True, label_correlation=True)
CASES = {
    "hybrid": ("characters", HYBRID, 32, []),
    "both": ("characters", BOTH, 40, []),
    "unit scores": ("words", span_head("endpoints", unit_scores=True), 40, ["a", "b"]),
    "bio-crf": ("words", TaggerSpec(kind="bio-crf"), 32, []),
}


def random_model(units, head, size, intents):
    """A featurizer, and a network in which no weight is 0."""
    torch.manual_seed(0)
    architecture = Architecture(
        units=units,
        whole_runs=True,
        simplify=False,
        lexicon=True,
        encoder=CompactSpec(embedding_size=10, encoder_size=size, dilations=[1, 4], layout=True),
        head=head,
        dropout=0,
        labels=LABELS,
        layers=one_layer(LABELS, head.kind),
        intents=intents,
    )
    words, vectors = ["york", "new york", "may,", "nora"], torch.randn(4, 3).numpy()
    lexicon = Lexicon(words, [1] * 4, [""] * 4, " " * (units == "words"), 0, 3, vectors)
    vocabulary = Vocabulary(GAPS).extended(TEXTS[0].split())
    network = build_network(featurizer := Featurizer(architecture, vocabulary, lexicon)).eval()
    for name, weight in network.named_parameters():
        if "table" not in name and "words.of_" not in name:
            weight.data += 0.1 * torch.randn_like(weight)
    return featurizer, network


def scores_of(featurizer, scorer):
    offsets = featurizer.splitter.offsets
    return scorer.score(featurizer.batch([featurizer.encode(t, list(offsets(t))) for t in TEXTS]))


def assert_close(found, expected, tolerance):
    keys = [span_keys(c.first, c.last, c.length) for c in (found.candidates, expected.candidates)]
    _, mine, theirs = np.intersect1d(*keys, return_indices=True)
    assert len(mine) >= 0.95 * max(map(len, keys))
    np.testing.assert_allclose(found.values[mine], expected.values[theirs], atol=tolerance)
    for name in "transitions", "intents":
        if (wanted := getattr(expected, name)) is not None:
            np.testing.assert_allclose(getattr(found, name), wanted, atol=tolerance)


@pytest.mark.parametrize(
    ("case", "int8"), [*((case, False) for case in CASES), ("hybrid", True), ("unit scores", True)]
)
def test_it_scores_as_torch_does_and_can_be_rebuilt_in_torch(case, int8, tmp_path):
    featurizer, network = random_model(*CASES[case])
    words = SharedWords(featurizer.lexicon, featurizer.index)
    write_compact_weights(tmp_path, folded_weights(network, words), int8=int8)
    exported = Featurizer(featurizer.architecture, featurizer.symbols, words.index)
    expected = scores_of(featurizer, TorchScorer(network))
    compiled = scores_of(exported, CompiledScorer(tmp_path, featurizer.architecture))
    assert_close(compiled, expected, 0.3 if int8 else 1e-4)
    rebuilt = scores_of(exported, TorchScorer(read_network(tmp_path, exported)))
    assert_close(rebuilt, compiled, 0.1 if int8 else 0.02)
    assert "rows" not in words.index.stored


def test_a_short_text_alone_gets_what_it_gets_in_a_batch(tmp_path):
    featurizer, network = random_model(*CASES["hybrid"])
    words = SharedWords(featurizer.lexicon, featurizer.index)
    write_compact_weights(tmp_path, folded_weights(network, words), int8=True)
    architecture = featurizer.with_temperatures([1.7]).architecture
    architecture = architecture.model_copy(update={"boundaries": "sentences"})
    exported = Featurizer(architecture, featurizer.symbols, words.index)
    model, chance = Model(exported, CompiledScorer(tmp_path, architecture)), random.Random(0)
    pieces = [*TEXTS[0].split(), *" " * 12, ". ", "\t", "é", "Ｂ", "中", "\u200b"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(40))) for _ in range(200)]
    texts += ["a\nb", "e\u0301 York", "\u212b", "a " * WINDOW, "a " * 600]
    assert [model(text, threshold=0.05) for text in texts] == list(
        model.pipe(texts, threshold=0.05)
    )
    filled = [doc for doc in map(Doc, texts) if model._tag._short.fill(doc, 0.05)]
    assert sum(bool(doc.spans) for doc in filled) > 50


@pytest.mark.skipif(not products.INTEGERS_ARE_FASTER, reason="needs x86 with AVX2")
def test_large_inputs_are_clipped_and_no_sum_of_integers_overflows():
    @traced
    def apply(layer, rows, out):
        for column in loop(0, 256, 16):
            products.put_input(rows, 0, column, rows.lanes(0, column), layer)
        products.product(rows, 1, layer, out)

    weights, out = np.ones((64, 256), np.float32), np.zeros((products.TILE, 64), np.float32)
    weights[0, 1:] = weights[1] = 0
    layer = products.Linear.of(weights, np.zeros(64, np.float32), in_integers=True)
    apply(layer, np.full((products.TILE, 256), -1000, np.float32), out)
    assert out[0] == pytest.approx(-128 * weights.sum(1), rel=0.01)
