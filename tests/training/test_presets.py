"""What the two presets choose, and that a tuned model does all that any other does."""

import json
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file

import spanwise
from spanwise import ConfigError, Doc, ModelError
from spanwise.backends.torch_scorer import read_trainable
from spanwise.config import TrainConfig
from spanwise.storage.folder import WEIGHTS, read_manifest
from spanwise.training.data.corpora import Corpus
from spanwise.training.setup import set_up
from spanwise.training.validation import spares_none
from spanwise.training.workspace import Workspace
from tests.data import NESTED, chinese, marked, pairs

QUICK = {"learning_rate": 0.01, "head_learning_rate": 0.1, "dropout": 0.0}
QUICK |= {"precision": "float32", "threads": 1}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, trips, transformer):
    out = tmp_path_factory.mktemp("tuned") / "model"
    spanwise.train(trips[:40], out=out, encoder=transformer, **QUICK)
    return out


@pytest.mark.parametrize(
    ("settings", "hybrid", "features"),
    [
        ({}, True, []),
        ({"hidden_size": 8}, True, ["endpoints"]),
        ({"span_features": ["attention"]}, True, ["attention"]),
        ({"preset": "paper", "span_features": []}, True, []),
        ({"unit_scores": False}, False, ["endpoints"]),
        ({"preset": "paper", "unit_scores": True}, False, ["endpoints"]),
    ],
    ids=str,
)
def test_a_setting_of_the_papers_network_keeps_it(trips, transformer, settings, hybrid, features):
    setup = set_up(trips, TrainConfig(encoder=str(transformer), **settings))
    architecture = setup.featurizer.architecture
    assert (architecture.head.hybrid, architecture.head.span_features) == (hybrid, features)
    assert architecture.encoder.pooled == ("preset" not in settings)


def test_a_compact_encoder_takes_the_hybrid_head_alone_with_a_gate_and_a_lexicon(tmp_path, trips):
    (words := tmp_path / "words.txt").write_text("to\nfrom\n")
    settings = {"span_features": [], "gate": 0.01, "lexicon": words, "epochs": 8}
    model = spanwise.train(trips, out=tmp_path / "m", encoder="compact", **settings)
    assert model.evaluate(trips).f1 > 0.9
    names = load_file(tmp_path / "m" / WEIGHTS).keys()
    parts = {name.split(".")[1] for name in names if name.startswith("head.")}
    assert parts == {"gate", "hybrid", "transitions"}


@pytest.mark.parametrize("settings", [{"height": 0}, {"unit_scores": False}, {"hidden_size": 8}])
def test_a_head_without_span_features_is_refused_what_needs_them(trips, settings):
    with pytest.raises(ConfigError, match="hybrid head alone"):
        set_up(trips, TrainConfig(encoder="compact", span_features=[], **settings))


@pytest.mark.parametrize("settings", [{"encoder": "compact"}, {"nested": True}, {"height": 0}, {}])
def test_tuned_is_refused_where_it_does_not_apply(tmp_path, trips, settings):
    with pytest.raises(ConfigError, match="tuned preset is for"):
        spanwise.train(trips if settings else chinese(), out=tmp_path, preset="tuned", **settings)


def test_few_examples_are_all_learnt_and_the_card_claims_no_score(tuned, trips):
    training = read_manifest(tuned).training
    assert training["documents"] == 40
    assert training["best_epoch"] == training["settings"]["epochs"]
    assert "Dev F1" not in (tuned / "README.md").read_text("utf-8")
    [layer] = read_manifest(tuned).architecture.layers
    assert layer.temperature > 1
    assert layer.threshold == 0.3
    model = spanwise.load(tuned)
    assert model.evaluate(trips[:40]).f1 > 0.95
    scores = [span.score for doc in model.pipe(trips[:40]) for span in doc.spans]
    assert sum(scores) / len(scores) == pytest.approx(0.93, abs=0.02)


def test_a_given_share_is_held_out_and_scored_as_the_model_decodes(tmp_path, trips, transformer):
    options = {"encoder": transformer, "epochs": 6, "overwrite": True} | QUICK
    spanwise.train(trips[:40], out=tmp_path / "m", dev_share=0.2, **options)
    assert read_manifest(tmp_path / "m").training["documents"] < 40
    model = spanwise.train(trips[:40], dev=trips[40:70], out=tmp_path / "m", **options)
    assert f"{model.evaluate(trips[40:70]).f1:.2%}" in (tmp_path / "m/README.md").read_text("utf-8")


def test_a_model_without_dev_data_is_not_the_result_of_a_given_share(tuned, trips, transformer):
    options = {"out": tuned, "encoder": transformer, "resume": True} | QUICK
    spanwise.train(trips[:40], **options)
    with pytest.raises(ModelError, match="other data or settings"):
        spanwise.train(trips[:40], dev_share=0.1, **options)


def test_a_model_that_is_unsure_of_its_training_data_has_no_threshold(tmp_path, trips, transformer):
    spanwise.train(trips[:8], out=tmp_path / "m", encoder=transformer, epochs=1)
    [layer] = read_manifest(tmp_path / "m").architecture.layers
    assert (layer.temperature, layer.threshold) == (1, None)


def test_a_dictionary_is_obeyed(tuned, trips):
    model, text = spanwise.load(tuned), trips[0].text
    first = " ".join(text.split()[:2])
    assert (first, "mine") in pairs(model(text, dictionary={first: "mine"}))
    assert (first, "mine") not in pairs(model(text))


@pytest.mark.parametrize("settings", [{}, {"head": "softmax"}, {"nested": True}], ids=str)
def test_training_goes_on_from_a_tuned_model(tmp_path, tuned, settings):
    docs = spanwise.read(NESTED)[:6]
    if "nested" not in settings:
        for doc in docs:
            doc.spans = doc.spans[:1]
    options = {"dev": docs, "init": tuned, "epochs": 40} | QUICK | settings
    assert spanwise.train(docs, out=tmp_path / "m", **options).evaluate(docs).f1 == 1
    assert read_manifest(tmp_path / "m").architecture.encoder.pooled
    with pytest.raises(ConfigError, match="preset comes from"):
        spanwise.train(docs[:1], out=tmp_path / "other", init=tuned, preset="paper")


@pytest.mark.parametrize("preset", ["paper", "tuned"])
@pytest.mark.slow
def test_a_run_resumes_exactly_even_one_from_before_presets(tmp_path, trips, transformer, preset):
    options = {"encoder": transformer, "epochs": 2, "checkpoint_minutes": 0.0} | QUICK
    save = Workspace.save_checkpoint

    def save_and_stop(self, network, optimizer, state):
        if preset == "paper":
            del state["settings"]["preset"]
        save(self, network, optimizer, state)
        raise KeyboardInterrupt

    spanwise.train(trips, out=tmp_path / "a", preset=preset, **options)
    with (
        patch.object(Workspace, "save_checkpoint", save_and_stop),
        pytest.raises(KeyboardInterrupt),
    ):
        spanwise.train(trips, out=tmp_path / "b", preset=preset, **options)
    spanwise.train(trips, out=tmp_path / "b", resume=True, **options)
    first, second = (json.loads((tmp_path / n / "spanwise.json").read_bytes()) for n in "ab")
    assert first["files"] == second["files"]
    assert first["architecture"] == second["architecture"]


def test_a_model_serves_as_an_encoder_without_its_labels(tuned):
    setup = set_up([marked("to Oslo", town="Oslo")], TrainConfig(encoder=str(tuned)))
    assert [label.name for label in setup.featurizer.architecture.labels] == [None, "town"]
    stored = read_trainable(tuned)[2].encoder.state_dict()
    torch.testing.assert_close(setup.network.encoder.state_dict(), stored)


def test_long_documents_or_a_corpus_with_dev_data_are_no_few_examples(trips):
    config = TrainConfig()
    assert spares_none(config, [Corpus("a", trips, None)])
    assert not spares_none(config, [Corpus("a", trips, None), Corpus("b", trips, trips)])
    assert not spares_none(config, [Corpus("a", [Doc("word " * 1000)] * 30, None)])
