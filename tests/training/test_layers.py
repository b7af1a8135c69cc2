"""Entities over words."""

import pytest

import spanwise
from tests.data import chinese, pairs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out, docs = tmp_path_factory.mktemp("layers") / "model", chinese(entities=True)
    settings = {"encoder": "compact", "lexicon": "none", "epochs": 30, "gate": 0.01, "threads": 1}
    spanwise.train(docs * 4, dev=docs, out=out, **settings)
    return out


def test_an_entity_holds_its_words(folder):
    doc = spanwise.load(folder)("南京有长江大桥。")
    assert pairs(doc) == [("南京", "LOC"), ("有", "VERB"), ("长江大桥", "LOC"), ("。", "PUNCT")]
    assert [span.text for span in doc.entities] == ["南京", "长江大桥"]
    assert [(word.text, word.label) for word in doc.words[2:4]] == [
        ("长江", "PROPN"),
        ("大桥", "NOUN"),
    ]


def test_both_layers_are_scored_and_stored(folder, tmp_path):
    model, gold = spanwise.load(folder), chinese(entities=True)
    report = model.evaluate(gold)
    assert (report.entities.f1, report.tagged_words.f1) == (1, 1)
    tagged = list(model.pipe(gold))
    spanwise.write(tagged, tmp_path / "tagged.jsonl")
    again = spanwise.read(tmp_path / "tagged.jsonl")
    assert list(map(pairs, again)) == list(map(pairs, tagged))
    assert spanwise.evaluate(gold, again).tagged_words.f1 == 1


def test_a_student_learns_both_layers(folder, tmp_path):
    texts = [spanwise.Doc(doc.text) for doc in chinese()] * 4
    settings = {"lexicon": "none", "epochs": 30, "gate": 0.01, "threads": 1}
    gold = chinese(entities=True)
    report = spanwise.distill(folder, texts, dev=gold, out=tmp_path / "s", **settings).evaluate(
        gold
    )
    assert (report.entities.f1, report.tagged_words.f1) == (1, 1)
