"""An exported model of any kind says what its original says."""

import copy
import logging
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

import spanwise
from spanwise import ConfigError, DataError, Doc, ModelError
from spanwise.exporting import stages
from spanwise.exporting.comparison import Comparison
from tests.data import chinese, pairs

ALL_FEATURES = ["endpoints", "subtraction", "attention", "rnn"]


def assert_same(original, exported, texts):
    together = zip(original.pipe(texts), exported.pipe(texts), strict=True)
    alone = ((original(text), exported(text)) for text in texts)
    for expected, found in (*together, *alone):
        assert found.intent == expected.intent
        assert found.intent_score == pytest.approx(expected.intent_score, abs=1e-4)
        wanted, given = ([*doc.spans, *doc.words, *doc.phrases] for doc in (expected, found))
        assert [(s.start, s.end, s.label) for s in given] == [
            (s.start, s.end, s.label) for s in wanted
        ]
        assert [s.score for s in given] == pytest.approx([s.score for s in wanted], abs=1e-3)


def train_and_export(tmp_path, docs, **settings):
    """Training is short, so that the probabilities stay sensitive to every weight."""
    settings = {"encoder": "compact", "epochs": 8, "learning_rate": 0.01} | settings
    original = spanwise.train(docs, dev=docs, out=tmp_path / "m", threads=1, **settings)
    exported = spanwise.export(tmp_path / "m", out=tmp_path / "x")
    for graph in (tmp_path / "x").glob("*.onnx"):
        assert not re.search(rb'site-packages|spanwise.nn|\.py"', graph.read_bytes())
    return original, exported


@pytest.fixture(scope="module", autouse=True)
def each_network_is_traced_once():
    """Tracing takes seconds, and many tests export the same model."""
    convert, known = stages.convert, {}

    def remembered(network, *rest):
        weights = b"".join(each.numpy().tobytes() for each in network.state_dict().values())
        if weights not in known:
            known[weights] = convert(network, *rest)
        return copy.deepcopy(known[weights])

    with patch.object(stages, "convert", remembered):
        yield


@pytest.fixture(scope="module")
def trips_folder(tmp_path_factory, trips):
    """A model that is exported as ONNX, since the kernels lack its span feature."""
    out, features = tmp_path_factory.mktemp("trips") / "model", ["endpoints", "subtraction"]
    spanwise.train(trips, out=out, encoder="compact", span_features=features, epochs=4, threads=1)
    return out


@pytest.fixture(scope="module")
def exported(tmp_path_factory, trips_folder):
    out = tmp_path_factory.mktemp("exported") / "model"
    spanwise.export(trips_folder, out=out)
    return out


@pytest.mark.parametrize(
    "settings",
    [
        {"unit_scores": True, "label_correlation": False},
        {"head": "softmax"},
        {"head": "bio-crf", "encoder": "lattice", "epochs": 25},
        {"encoder": "transformer"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_slots_and_intents(tmp_path, trips, transformer, settings):
    if settings.get("encoder") == "transformer":
        settings = {"encoder": transformer}
    original, exported = train_and_export(tmp_path, trips[:20], **settings)
    texts = [doc.text for doc in trips[20:26]]
    assert any(original(text).spans for text in texts)
    assert_same(original, exported, [*texts, "", "Oslo", " ".join(texts)])


@pytest.mark.parametrize(
    ("lexicon", "settings"),
    [
        ("南京 9 ns\n长江 9 ns\n大桥 5 n\n长江大桥 2 ns\n有 99 v\n", {"labelled": False}),
        ("南京 9 ns\n长江 9 ns\n我们 5 n\n长江大桥 2 ns\n有 99 v\n。\n", {"encoder": "lattice"}),
        (
            "南京 1 2 3\n长江大桥 0 1 -1\n大桥 3 0 1\n有 1 1 0\n",
            {"encoder": "lattice", "height": 0},
        ),
    ],
    ids=["compact", "lattice", "vectors"],
)
@pytest.mark.slow
def test_words_with_a_lexicon(tmp_path, lexicon, settings):
    (tmp_path / "words.txt").write_text(lexicon, encoding="utf-8")
    models = train_and_export(tmp_path, chinese() * 3, lexicon=tmp_path / "words.txt", **settings)
    assert_same(*models, ["南京有长江大桥", "有", "我們去 南京 買iPhone和长江大桥。", "大桥"])


@pytest.mark.parametrize(
    "settings",
    [
        {"gate": 0.01, "min_count": 1, "hidden_size": 20, "embedding_size": 10},
        {"lexicon": "none", "encoder_size": 16, "label_correlation": False},
        {"gate": 0.01, "encoder_size": 40},
        {"gate": 0.01, "unit_scores": True},
    ],
    ids=str,
)
@pytest.mark.slow
def test_entities_over_words(tmp_path, settings):
    (tmp_path / "words.txt").write_text("南京 9 ns\n长江 9 ns\n长江大桥 2 ns\n有 99 v\n", "utf-8")
    settings = {"lexicon": tmp_path / "words.txt"} | settings
    models = train_and_export(tmp_path, chinese(entities=True) * 3, **settings)
    assert (tmp_path / "x" / "network.safetensors").exists()
    texts = ["南京有长江大桥。" * 9, "有", "我們去 南京 買iPhone和长江大桥。", "大桥"]
    assert models[0](texts[0]).entities
    assert_same(*models, texts)
    small = spanwise.export(tmp_path / "m", out=tmp_path / "small", int8=True)
    assert pairs(small("南京有长江大桥。")) == pairs(models[0]("南京有长江大桥。"))


def test_training_goes_on_from_a_compiled_export(tmp_path):
    (tmp_path / "words.txt").write_text("南京 1 2 3\n长江大桥 0 1 -1\n有 1 1 0\n", "utf-8")
    docs, texts = chinese(entities=True) * 3, ["南京有长江大桥。", "大桥"]
    original, _ = train_and_export(tmp_path, docs, lexicon=tmp_path / "words.txt")
    rates = {"learning_rate": 1e-9, "head_learning_rate": 1e-9}
    again = spanwise.train(
        docs, dev=docs, out=tmp_path / "n", init=tmp_path / "x", **rates, epochs=1
    )
    assert list(map(pairs, again.pipe(texts))) == list(map(pairs, original.pipe(texts)))
    assert_same(again, spanwise.export(tmp_path / "n", out=tmp_path / "y"), texts)


@pytest.mark.slow
def test_trees(tmp_path, treebank):
    settings = {"height": 2, "span_features": ALL_FEATURES, "epochs": 15}
    original, exported = train_and_export(tmp_path, spanwise.read(treebank), **settings)
    texts = ["the old dog saw a cat on the roof", "cat", "a bird sat"]
    assert original(texts[0]).phrases
    assert_same(original, exported, texts)


def test_it_tags_without_torch(exported):
    program = f"""
import sys
sys.modules.update(torch=None, transformers=None, onnx=None)
import spanwise
print(spanwise.load({str(exported)!r})("Get me to Oslo").spans[0].label)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "destination\n"


def test_threads_and_processes_share_it(exported, trips):
    model, texts = spanwise.load(exported), [doc.text for doc in trips[:60]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model, texts)) == list(map(model, texts))
    assert pickle.loads(pickle.dumps(model))(texts[0]) == model(texts[0])


def test_int8_is_smaller_and_says_what_it_lost(tmp_path, trips_folder, trips, exported, caplog):
    caplog.set_level(logging.INFO, "spanwise")
    model = spanwise.export(trips_folder, out=tmp_path / "x", int8=True, dev=trips)
    sizes = [(folder / "network.onnx").stat().st_size for folder in (tmp_path / "x", exported)]
    assert sizes[0] < 0.6 * sizes[1]
    before, after = spanwise.load(trips_folder).evaluate(trips).f1, model.evaluate(trips).f1
    assert before - after <= 0.002
    for report in (caplog.text, (tmp_path / "x" / "README.md").read_text("utf-8")):
        assert f"F1 goes from {before:.2%} to {after:.2%}" in report
    alone, (_, batched) = model(trips[0].text), model.pipe(["Oslo " * 9, trips[0].text])
    assert pairs(alone) == pairs(batched)
    assert alone.intent_score == pytest.approx(batched.intent_score, abs=1e-5)


def test_layers_go_back_to_float_while_the_loss_is_high(
    tmp_path, trips_folder, trips, monkeypatch, caplog
):
    caplog.set_level(logging.INFO, "spanwise")
    monkeypatch.setattr(Comparison, "tolerable", False)
    spanwise.export(trips_folder, out=tmp_path / "x", int8=True, dev=trips[:5])
    assert "Tried int8, with 1 of" in caplog.text
    assert b"MatMulInteger" not in (tmp_path / "x" / "network.onnx").read_bytes()


def test_a_conversion_that_changes_the_scores_is_refused(tmp_path, trips_folder, monkeypatch):
    def faulty(*arguments):
        graphs = convert(*arguments)
        node = next(node for node in graphs["network.onnx"].graph.node if node.op_type == "Gelu")
        node.op_type = "Relu"
        del node.attribute[:]
        return graphs

    convert = stages.convert
    monkeypatch.setattr(stages, "convert", faulty)
    with pytest.raises(ModelError, match="other scores once converted"):
        spanwise.export(trips_folder, out=tmp_path / "x")
    assert list(tmp_path.iterdir()) == []


def test_dev_data_is_refused_only_if_all_of_it_is_blank(tmp_path, trips_folder, trips):
    dev = [each for doc in trips[:20] for each in (Doc(" \u200b"), doc)]
    with pytest.raises(DataError, match="has no text"):
        spanwise.export(trips_folder, out=tmp_path / "x", dev=dev[::2])
    spanwise.export(trips_folder, out=tmp_path / "x", dev=dev)
    assert "On 40 dev documents, 0 of" in (tmp_path / "x" / "README.md").read_text("utf-8")


def test_no_model_is_lost(trips_folder, exported):
    with pytest.raises(ConfigError, match="the model itself"):
        spanwise.export(trips_folder, out=trips_folder, overwrite=True)
    with pytest.raises(ModelError, match="--overwrite"):
        spanwise.export(trips_folder, out=exported)


def test_a_model_that_was_never_renamed_into_place_is_not_lost(tmp_path, trips_folder):
    stranded = shutil.copytree(trips_folder, tmp_path / "x.partial" / "model")
    (stranded.parent / "spanwise-run").touch()
    with pytest.raises(ConfigError, match="would be lost"):
        spanwise.export(stranded, out=tmp_path / "x")
    assert (stranded / "model.safetensors").exists()


def test_an_exported_model_only_tags_on_the_cpu(tmp_path, exported, trips):
    with pytest.raises(ModelError, match="is exported"):
        spanwise.export(exported, out=tmp_path / "x")
    with pytest.raises(ModelError, match="is exported"):
        spanwise.train(trips, out=tmp_path / "x", init=exported)
    with pytest.raises(ConfigError, match="CPU alone"):
        spanwise.load(exported, device="cuda")


@pytest.mark.parametrize("harm", [lambda data: data[:100], lambda data: b"\xff" * len(data)])
def test_a_damaged_graph_is_named(tmp_path, exported, harm):
    graph = shutil.copytree(exported, tmp_path / "copy") / "network.onnx"
    graph.write_bytes(harm(graph.read_bytes()))
    with pytest.raises(ModelError, match=r"damaged or half copied"):
        spanwise.load(graph.parent)


def test_a_loaded_model_is_not_taken_for_its_folder(tmp_path, trips_folder, trips):
    model, out = spanwise.load(trips_folder), tmp_path / "x"
    with pytest.raises(TypeError, match="folder or name, not Model"):
        spanwise.export(model, out=out)
    with pytest.raises(TypeError, match="folder or name, not Model"):
        spanwise.distill(model, trips, out=out)
    with pytest.raises(TypeError, match="folder or name, not Model"):
        spanwise.load(model)
