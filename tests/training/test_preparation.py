"""What training says and does about data and settings, before the first step."""

import json
import logging
import shutil
from dataclasses import replace

import pytest
from safetensors.torch import load_file, save_file

import spanwise
from spanwise import ConfigError, DataError, DataWarning, Doc, ModelError
from spanwise.config import TrainConfig, load_config
from spanwise.nn.pretrained import load_pretrained
from spanwise.training.presets import PAPER
from spanwise.training.settings import resolve
from spanwise.training.setup import set_up
from spanwise.training.validation import split_dev
from tests.data import chinese, marked


def prepare(docs, **settings):
    return set_up(docs, TrainConfig(encoder="compact", **settings))


def gold_spans(setup):
    labels = setup.featurizer.architecture.labels
    path = [
        segment
        for example in setup.examples
        for segment in example.targets[0].gold.segments.tolist()
    ]
    return [(start, end, labels[label].name) for start, end, label in path if labels[label].name]


def from_record(tmp_path, record):
    (tmp_path / "data.jsonl").write_text(record, encoding="utf-8")
    return spanwise.read(tmp_path / "data.jsonl")


def test_a_span_inside_a_word_is_widened_aloud(tmp_path):
    record = '{"text": "Ask Norabel", "spans": [{"start": 4, "end": 8, "label": "PER"}]}'
    with pytest.warns(DataWarning, match=r"data\.jsonl, line 1: 'Nora'.*became 'Norabel'"):
        assert gold_spans(prepare(from_record(tmp_path, record))) == [(1, 2, "PER")]


def test_of_overlapping_spans_the_outer_is_kept_aloud():
    doc = marked("the Bank of Oslo", ORG="Bank of Oslo", LOC="Oslo")
    with pytest.warns(DataWarning, match="'Oslo' overlaps 'Bank of Oslo', which was kept"):
        assert gold_spans(prepare([doc])) == [(1, 4, "ORG")]


def test_the_width_limit_follows_the_data_and_says_what_it_loses(caplog):
    plot = " ".join(["word"] * 68)
    docs = [marked(f"about {plot} .", plot=plot), marked("in 1999", year="1999")]
    with caplog.at_level(logging.INFO, "spanwise"):
        assert gold_spans(prepare(docs)) == [(1, 69, "plot"), (1, 2, "year")]
        with pytest.warns(DataWarning, match="of 68 units, is learnt as outside text"):
            assert gold_spans(prepare(docs, max_width=10)) == [(1, 2, "year")]
    assert "Width limit 85: 0 of 2 gold spans are unreachable." in caplog.messages
    assert "Width limit 10: 1 of 2 gold spans are unreachable." in caplog.messages


def test_a_long_document_is_learnt_whole():
    setup = prepare([marked("to " * 1200 + "New York", city="New York")])
    assert sum(len(example.sentence) for example in setup.examples) == 1202
    assert [(end - start, name) for start, end, name in gold_spans(setup)] == [(2, "city")]


def test_data_that_cannot_be_learnt(trips):
    with pytest.raises(DataError, match="no span or intent"):
        prepare([Doc("nothing is marked")])
    with pytest.raises(DataError, match=r"trips\.jsonl.*no trees.*--height 0"):
        prepare(trips[:3], head="joint")


def test_words_that_are_the_units_leave_nothing_to_learn(tmp_path):
    (tmp_path / "data.words").write_text("我们 喜欢 南京\n", encoding="utf-8")
    with pytest.raises(DataError, match="--units characters"):
        prepare(spanwise.read(tmp_path / "data.words"), units="words", lexicon="none")


def test_tokens_that_raw_text_would_not_give_are_announced():
    docs = [replace(doc, tokens=[(s.start, s.end) for s in doc.spans]) for doc in chinese()]
    with pytest.warns(DataWarning, match="raw text finds only"):
        prepare(docs, units="words", lexicon="none")


def test_a_lexicon_that_matches_nothing_is_announced(tmp_path):
    (tmp_path / "words.csv").write_text("南京|100\n", encoding="utf-8")
    with pytest.warns(DataWarning, match=r"words\.csv: No entry, such as '南京\|100'"):
        prepare(chinese(), lexicon=str(tmp_path / "words.csv"))
    (tmp_path / "words.csv").write_text("南京,100\n", encoding="utf-8")
    with pytest.raises(DataError, match="line 1: Most lines have commas"):
        prepare(chinese(), lexicon=str(tmp_path / "words.csv"))


def test_documents_and_dev_data_are_checked_before_the_first_step(tmp_path, trips):
    wrong = Doc("go to Lima", [spanwise.Span(6, 11, "city", "Lima")])
    with pytest.raises(DataError, match="document 1: 'Lima' is blank, or is not at 6 to 11"):
        spanwise.train([trips[0], wrong], out=tmp_path / "model", encoder="compact")
    with pytest.raises(DataError, match="shares no label"):
        spanwise.train(trips, dev=chinese(), out=tmp_path / "model", encoder="compact")


def test_init_keeps_intents_that_the_new_data_lacks(trips_folder):
    setup = prepare([marked("to Oslo", city="Oslo")], init=str(trips_folder), lexicon="none")
    assert setup.featurizer.architecture.intents == ["book_room", "book_trip", "weather"]


def test_init_leaves_a_joint_models_scores_as_they_were_despite_new_labels(tmp_path, treebank):
    docs = spanwise.read(treebank)
    settings = {
        "encoder": "compact",
        "head": "joint",
        "epochs": 2,
        "pruning": 1.0,
        "height": 2,
        "threads": 1,
    }
    spanwise.train(docs, dev=docs, out=tmp_path / "old", **settings)
    (tmp_path / "new.ptb").write_text("(S (ADJP (ADV very) (JJ old)) (NP (DT a) (NN cat)))")
    losses = []
    for more in ([], spanwise.read(tmp_path / "new.ptb")):
        setup = prepare([docs[0], *more], init=str(tmp_path / "old"))
        batch = setup.featurizer.batch([setup.examples[0].sentence])
        batch.limits[:, 5:] = 0  # the new label, which alone leads to the new rules
        losses.append(setup.network.eval()(batch, [setup.examples[0].targets], [-1]).item())
    assert len(setup.featurizer.architecture.labels) == 5 + 1
    assert losses[1] == pytest.approx(losses[0], abs=1e-4)


@pytest.mark.parametrize("fault", ["no tokenizer", "lacks .* of its weights", "Could not load"])
def test_an_encoder_that_would_load_as_noise_is_refused(tmp_path, transformer, fault):
    folder = shutil.copytree(transformer, tmp_path / "encoder")
    weights = folder / "model.safetensors"
    if fault == "no tokenizer":
        for file in folder.glob("tokenizer*"):
            file.unlink()
    elif fault == "Could not load":
        weights.write_bytes(weights.read_bytes()[:5000])
    else:
        stored = load_file(transformer / weights.name)
        save_file({f"module.{name}": tensor for name, tensor in stored.items()}, weights)
    with pytest.raises(ModelError, match=fault):
        load_pretrained(str(folder))


def test_defaults_follow_the_script(trips):
    def chosen(docs):
        settings = resolve(TrainConfig(), docs, None, PAPER)
        return settings.encoder.split("/")[1], settings.units, settings.simplify

    assert chosen(chinese()) == ("bert-base-chinese", "characters", True)
    assert chosen(trips) == ("roberta-base", "words", False)
    assert chosen([Doc("play some jazz")]) == ("all-MiniLM-L6-v2", "words", False)
    assert chosen([Doc("Привет из Осло")]) == ("xlm-roberta-base", "words", False)


def test_held_out_data_shares_no_text_with_training_and_takes_no_label_from_it(trips):
    docs = [*trips, *trips, marked("by ferry", means="ferry")]
    kept, held = split_dev(docs, 0.5)
    assert len(kept) + len(held) == len(docs)
    assert not {doc.text for doc in kept} & {doc.text for doc in held}
    assert docs[-1] in kept


@pytest.mark.parametrize("own", [True, False], ids=["units", "sub-words"])
def test_an_epoch_holds_each_example_once_in_batches_of_like_length(trips, transformer, own):
    setup = set_up(trips, TrainConfig(encoder="compact" if own else str(transformer)))
    epoch, sizes = setup.sampler.batches("seed"), [each.sentence.size for each in setup.examples]
    assert sorted(at for batch in epoch for at in batch) == list(range(len(trips)))
    assert sum(len(batch) * max(sizes[at] for at in batch) for batch in epoch) < 1.1 * sum(sizes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"epoch = 3", "unknown setting 'epoch'. Did you mean 'epochs'"),
        (b"[training]\nepochs = 3", "unknown setting 'training'"),
        (b'epochs = "3"', "epochs = '3' is not allowed"),
        (b"epochs = 0", "greater than or equal to 1"),
        (b'loss = "hinge"', "'perceptron', 'margin'"),
        (b"seed = 1\nepochs 3", "not valid TOML.*line 2"),
        ("epochs = 3".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_config_names_its_file_and_fault(tmp_path, content, message):
    (tmp_path / "run.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=rf"run\.toml.*{message}"):
        load_config(tmp_path / "run.toml", {})


def test_arguments_take_precedence_over_a_config(tmp_path):
    (tmp_path / "run.toml").write_bytes(b"\xef\xbb\xbfepochs = 3\r\nseed = 4\r\nlearning_rate = 1")
    config = load_config(tmp_path / "run.toml", {"epochs": 5, "seed": None})
    assert (config.epochs, config.seed, config.learning_rate) == (5, 4, 1)


def test_a_setting_without_effect_is_refused(trips):
    with pytest.raises(ConfigError, match="loss has no effect on the softmax head"):
        prepare(trips, head="softmax", loss="margin")


def test_a_missing_encoder(trips, tmp_path):
    with pytest.raises(ModelError, match=r"Could not load the encoder.*compact"):
        spanwise.train(trips, out=tmp_path / "model", encoder=tmp_path / "nowhere")
    assert not list(tmp_path.iterdir())


def test_init_keeps_the_labels_that_are_hidden_only_on_request(trips_folder, tmp_path):
    path = shutil.copytree(trips_folder, tmp_path / "model") / "spanwise.json"
    manifest = json.loads(path.read_bytes())
    stated = {"on_request": ["city"], "threshold": 0.3}
    manifest["architecture"]["redaction"] = stated | {"scripts": ["Latin"]}
    path.write_text(json.dumps(manifest))
    setup = prepare([marked("to Oslo", city="Oslo")], init=str(path.parent), lexicon="none")
    assert setup.featurizer.architecture.redaction.model_dump() == stated | {"scripts": []}
