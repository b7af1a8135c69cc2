"""Every kind of model learns a few sentences by heart, and is the same once it is stored."""

import json

import pytest

import spanwise
from tests.data import chinese, marked, pairs


def train(tmp_path, docs, **settings):
    settings = {"encoder": "compact", "epochs": 40, "dropout": 0.0, "threads": 1} | settings
    settings.setdefault("learning_rate", 0.01)
    return spanwise.train(docs, dev=docs, out=tmp_path / "m", head_learning_rate=0.01, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"loss": "perceptron"},
        {"loss": "margin"},
        {"loss": "likelihood", "label_correlation": False, "max_width": "none"},
        {"loss": "softmax-margin", "span_features": ["subtraction", "attention", "rnn"]},
        {"unit_scores": True},
        {"head": "softmax"},
        {"head": "bio-crf", "encoder": "lattice"},
        {"height": 0},
        {"precision": "bf16"},
    ],
    ids=str,
)
def test_slots_and_intents(tmp_path, trips, settings):
    report = train(tmp_path, trips[:5], **settings).evaluate(trips[:5])
    assert (report.f1, report.intent_accuracy) == (1, 1)


def test_a_transformer_reads_past_its_limit_in_training_too(tmp_path, transformer):
    filler = "to the " * 30
    docs = [marked(filler + "Oslo", city="Oslo"), marked(filler + "today", date="today")]
    model = train(tmp_path, docs, encoder=transformer, epochs=25)
    assert [pairs(model(doc.text)) for doc in docs] == [[("Oslo", "city")], [("today", "date")]]
    assert str(transformer) not in (tmp_path / "m" / "spanwise.json").read_text()


@pytest.mark.parametrize("encoder", ["compact", "lattice"])
@pytest.mark.slow
def test_chinese_words_with_tags_in_either_script(tmp_path, encoder):
    (tmp_path / "words.txt").write_text("南京 9 ns\n长江 9 ns\n大桥 5 n\n", encoding="utf-8")
    model = train(tmp_path, chinese(), encoder=encoder, lexicon=tmp_path / "words.txt", epochs=60)
    assert model.evaluate(chinese()).f1 == 1
    doc = model("南京有长江大桥。")
    assert [span.text for span in doc.spans] == ["南京", "有", "长江", "大桥", "。"]
    assert doc.entities == []
    assert [span.text for span in model("南 京 7 2").spans] == ["南", "京", "7", "2"]


def test_the_unlabelled_variant_learns_boundaries_alone(tmp_path):
    model = train(tmp_path, chinese(), labelled=False, lexicon="none")
    words = ["我們", "喜歡", "圖書館", "。"]
    assert pairs(model("".join(words))) == [(word, None) for word in words]


@pytest.mark.parametrize("encoder", ["compact", "lattice", "transformer"])
@pytest.mark.slow
def test_trees(tmp_path, treebank, transformer, encoder):
    docs = spanwise.read(treebank)
    model = train(
        tmp_path,
        docs,
        encoder={"transformer": transformer}.get(encoder, encoder),
        head="joint",
        height=2,
        epochs=60,
    )
    report = model.evaluate(docs)
    assert (report.f1, report.brackets.f1, report.pruning_loss) == (1, 1, 0)
    doc = model("the cat saw a bird")
    found = [(phrase.label, phrase.text) for phrase in doc.phrases]
    assert found == [("NP", "the cat"), ("VP", "saw a bird"), ("NP", "a bird")]
    assert all(0.5 < phrase.score <= 1 for phrase in doc.phrases)
    assert len(model(" ".join([doc.text] * 250)).spans) == 5 * 250


def test_init_keeps_what_was_learnt_and_takes_new_labels(tmp_path, trips_folder, trips):
    docs = [*trips[:4], marked("Get me to Oslo by ferry", destination="Oslo", means="ferry")]
    model = train(tmp_path, docs, encoder=None, init=trips_folder, learning_rate=1e-4, epochs=25)
    assert model.labels == ["city", "date", "destination", "means", "origin", "party"]
    assert model.evaluate(docs).f1 == 1
    assert model.evaluate(trips[100:]).f1 > 0.9


@pytest.mark.parametrize(("epochs", "run"), [(None, 30), (40, 40)])
def test_a_plateau_stops_a_run_of_open_length_and_its_last_epoch_is_kept(tmp_path, epochs, run):
    train(tmp_path, [marked("go to Oslo", city="Oslo")] * 2, epochs=epochs)
    training = json.loads((tmp_path / "m" / "spanwise.json").read_text("utf-8"))["training"]
    assert [each["f1"] for each in training["history"]][9:] == [1] * (run - 9)
    assert training["best_epoch"] == run
