import json
import pickle
import re
import shutil
import subprocess
import sys

import pytest
import spacy

import spanwise
from spanwise import ConfigError, DataWarning, ModelError
from spanwise.storage import folder
from tests.data import ROOT, chinese

TEXT = "Get me to Oslo tomorrow"


def english(folder, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("spanwise", config={"model": str(folder), **config})
    return nlp


def segmenting(folder, **config):
    tokenizer = {"@tokenizers": "spanwise.Tokenizer.v1", "model": str(folder), **config}
    return spacy.blank("zh", config={"nlp": {"tokenizer": tokenizer}})


def places(spans):
    return [(span.start_char, span.end_char, span.label_) for span in spans]


def assert_same(doc, expected):
    group = doc.spans["spanwise"]
    assert places(group) == [(span.start, span.end, span.label) for span in expected.spans]
    assert places(doc.ents) == [(span.start, span.end, span.label) for span in expected.entities]
    assert group.attrs["scores"] == pytest.approx([span.score for span in expected.spans], abs=1e-4)
    assert group.attrs.get("intent") == expected.intent


@pytest.mark.parametrize("processes", [1, 2])
def test_a_pipeline_gives_the_models_spans(processes, trips, trips_folder, trips_model):
    texts = ["", " \n", f"🛫 {TEXT}", *(doc.text for doc in trips[:40])]
    nlp = english(trips_folder, threads=1)
    assert [ent.text for ent in nlp(TEXT).ents] == ["Oslo", "tomorrow"]
    docs = list(nlp.pipe(texts, n_process=processes, batch_size=8))
    assert [doc.text for doc in docs] == texts
    for doc, expected in zip(docs, trips_model.pipe(texts), strict=True):
        assert_same(doc, expected)
    assert docs[-1].has_annotation("SENT_START")


@pytest.mark.slow
def test_a_saved_pipeline_needs_neither_the_models_folder_nor_an_import(tmp_path, segmenter_folder):
    shutil.copytree(segmenter_folder, tmp_path / "model")
    (tmp_path / "words.txt").write_text("明天去\n", encoding="utf-8")
    config = {"dictionary": str(tmp_path / "words.txt")}
    nlp = segmenting(tmp_path / "model", **config)
    nlp.add_pipe("spanwise", config={"model": str(tmp_path / "model"), **config})
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    (tmp_path / "words.txt").unlink()
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    program = (
        "import json, multiprocessing, spacy, sys\n"
        "multiprocessing.set_start_method('spawn')\n"
        "nlp = spacy.load(sys.argv[1])\n"
        "docs = nlp.pipe(['我們明天去南京。'] * 2, n_process=2, batch_size=1)\n"
        "print(json.dumps([[[t.text for t in d], [e.text for e in d.ents]] for d in docs]))"
    )
    command = [sys.executable, "-c", program, tmp_path / "saved"]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert found == [[["我們", "明天去", "南京", "。"], ["南京"]]] * 2


def test_a_pipeline_pickles_and_goes_through_bytes(trips_folder, trips_model):
    nlp = english(trips_folder)
    assert_same(nlp(TEXT), trips_model(TEXT))
    assert_same(pickle.loads(pickle.dumps(nlp))(TEXT), trips_model(TEXT))
    assert_same(english(trips_folder).from_bytes(nlp.to_bytes())(TEXT), trips_model(TEXT))


@pytest.mark.parametrize(("overwrite", "label"), [(False, "GPE"), (True, "destination")])
def test_earlier_entities_win_unless_overwritten(overwrite, label, trips_folder):
    nlp = english(trips_folder, overwrite_ents=overwrite, spans_key="slots")
    patterns = [{"label": "GPE", "pattern": "Oslo"}, {"label": "WHO", "pattern": "me"}]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    doc = nlp(TEXT)
    assert [ent.label_ for ent in doc.ents] == ["WHO", label, "date"]
    assert [span.label_ for span in doc.spans["slots"]] == ["destination", "date"]


def test_evaluate_scores_entities_and_the_span_group(trips_folder):
    nlp, entities = english(trips_folder), [(10, 14, "destination"), (15, 23, "origin")]
    example = spacy.training.Example.from_dict(nlp.make_doc(TEXT), {"entities": entities})
    scores = nlp.evaluate([example])
    assert (scores["ents_f"], scores["ents_per_type"]["destination"]["f"]) == (0.5, 1)
    assert "spans_spanwise_f" not in scores
    example.reference.spans["spanwise"] = example.reference.ents[:1]
    scores = nlp.evaluate([example])
    assert (scores["spans_spanwise_p"], scores["spans_spanwise_r"]) == (0.5, 1)


def test_labels_are_the_models_and_a_saved_pipeline_opens_only_its_copy(
    trips_folder, trips_model, tmp_path, monkeypatch
):
    nlp = english(trips_folder)
    assert nlp.pipe_labels["spanwise"] == trips_model.labels
    nlp.to_disk(tmp_path)
    opened, find = [], folder.find_folder
    monkeypatch.setattr(
        folder, "find_folder", lambda *given: opened.append(given[0]) or find(*given)
    )
    assert spacy.load(tmp_path).meta["labels"]["spanwise"] == trips_model.labels
    assert opened == [str(tmp_path / "spanwise" / "model")]


def test_a_dictionary_and_a_threshold_apply(trips_folder, tmp_path):
    (tmp_path / "people.txt").write_text("ME\ttraveller\n")
    config = {"dictionary": str(tmp_path / "people.txt"), "ignore_case": True, "threshold": 1.0}
    doc = english(trips_folder, **config)(TEXT)
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("me", "traveller")]


def test_patterns_apply_and_are_saved(trips_folder, tmp_path):
    (patterns := tmp_path / "patterns.txt").write_text("KX\\d+\tflight\n")
    english(trips_folder, patterns=str(patterns)).to_disk(tmp_path / "saved")
    patterns.unlink()
    doc = spacy.load(tmp_path / "saved")("Get me on KX42")
    assert ("KX42", "flight") in [(ent.text, ent.label_) for ent in doc.ents]


def test_spans_inside_a_token_are_widened_aloud(trips_folder):
    nlp = english(trips_folder)
    doc = spacy.tokens.Doc(nlp.vocab, ["Get", "me", "to", "Oslo tomorrow"], [True] * 3 + [False])
    with pytest.warns(DataWarning, match="widened"):
        group = nlp(doc).spans["spanwise"]
    assert [span.text for span in group] == ["Oslo tomorrow"] * 2
    assert [TEXT[start:end] for start, end in group.attrs["offsets"]] == ["Oslo", "tomorrow"]
    assert len(doc.ents) == 1


def test_phrases_have_a_group_of_their_own(tmp_path, treebank):
    settings = {"encoder": "compact", "head": "joint", "epochs": 20, "threads": 1}
    model = spanwise.train(treebank, dev=treebank, out=tmp_path / "joint", **settings)
    text = "the cat saw a bird"
    expected = [(phrase.start, phrase.end, phrase.label) for phrase in model(text).phrases]
    assert expected
    doc = english(tmp_path / "joint")(text)
    assert places(doc.spans["spanwise_phrases"]) == expected


def test_the_tokenizer_gives_words_tags_and_the_words_inside_entities(segmenter_folder):
    nlp, model = segmenting(segmenter_folder), spanwise.load(segmenter_folder)
    nlp.add_pipe("spanwise", config={"model": str(segmenter_folder)})
    for gold in chinese():
        doc = nlp(gold.text)
        assert [(t.text, t.pos_) for t in doc] == [(word.text, word.label) for word in gold.spans]
        assert_same(doc, model(gold.text))
    assert [token.text for token in nlp("南京有長江大橋。").ents[1]] == ["長江", "大橋"]
    assert not segmenting(segmenter_folder, tags=False)("南京").has_annotation("TAG")


@pytest.mark.parametrize("text", ["", "  ", " 我們  去\n\n南京 😀\u3000128 ", "南京。" * 400])
def test_the_tokenizer_keeps_the_text(text, segmenter_folder):
    doc = segmenting(segmenter_folder)(text)
    assert doc.text == text
    words = [word.text for word in spanwise.load(segmenter_folder)(text).words]
    assert [token.text for token in doc if not token.is_space] == words


def test_the_tokenizer_keeps_characters_that_the_model_passes_over(segmenter_folder):
    doc = segmenting(segmenter_folder)("\ufeff我們\u200b去南京。\0")
    assert [token.text for token in doc] == ["\ufeff", "我們", "\u200b", "去", "南京", "。", "\0"]


def test_a_missing_or_unfit_model_is_named(trips_folder):
    with pytest.raises(ModelError, match="no model folder at nowhere"):
        english("nowhere")(TEXT)
    with pytest.raises(ConfigError, match="no word segmenter"):
        segmenting(trips_folder)(TEXT)


def test_the_manuals_examples_run(tmp_path, monkeypatch, trips_folder, segmenter_folder):
    shutil.copytree(trips_folder, tmp_path / "models" / "trips")
    shutil.copytree(segmenter_folder, tmp_path / "zh")
    monkeypatch.chdir(tmp_path)
    section = (ROOT / "docs" / "integrations.md").read_text("utf-8").split("\n## Spark")[0]
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names := {})
    assert [ent.text for ent in names["doc"].ents] == ["南京"]


def test_nested_spans_are_in_the_group_and_the_outermost_in_ents(nested_folder):
    doc = english(nested_folder)("She wrote to the Bank of China about it.")
    assert [span.text for span in doc.spans["spanwise"]] == ["Bank of China", "China"]
    assert [ent.text for ent in doc.ents] == ["Bank of China"]
