"""Choosing the texts that are most worth labelling."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

import spanwise
from spanwise import ConfigError, Doc
from spanwise.cli import app
from spanwise.labelling.suggestions import most_useful, uncertainties
from spanwise.text.concatenation import Splitter

TEXTS = [
    "play some jazz",
    "add zork to the blue one by nine",
    "Add ZORK to the blue one by nine!",
    "  ",
    "rate this book 3 out of 6",
    "find glimmer on a paper moon for two",
]


@pytest.fixture(scope="module")
def model():
    return spanwise.load("assistant")


def test_the_entropy_is_that_of_all_analyses(model):
    """One word has fewer analyses than top_k can list."""
    (doc,) = model.suggest(["zork"])
    chances = [each.probability for each in model("zork", top_k=100).alternatives]
    assert sum(chances) == pytest.approx(1, abs=1e-4)
    assert doc.meta["entropy"] == pytest.approx(-sum(p * math.log(p) for p in chances), abs=1e-3)


def test_the_least_sure_come_first_tagged_and_without_copies(model):
    chosen = model.suggest(Doc(text, meta={"id": at}) for at, text in enumerate(TEXTS))
    assert {doc.meta["id"] for doc in chosen} in ({0, 1, 4, 5}, {0, 2, 4, 5})
    assert {doc.meta["id"] for doc in chosen[2:]} == {0, 4}
    assert all(doc.text == TEXTS[doc.meta["id"]] and doc.spans for doc in chosen)
    assert [doc.text for doc in model.suggest(TEXTS, 2)] == [doc.text for doc in chosen[:2]]


def test_near_copies_of_labelled_texts_are_passed_over(model):
    chosen = model.suggest(TEXTS, exclude=["add zork to the blue one by ten", Doc(TEXTS[5])])
    assert {doc.text for doc in chosen} == {TEXTS[0], TEXTS[4]}


def test_a_unit_has_its_share_of_each_spans_impurity(model):
    """The analyses that top_k leaves out can add no more than their probability."""
    text, chances = "play zork", Counter()
    analyses = model(text, top_k=100).alternatives
    unlisted = 1 - sum(analysis.probability for analysis in analyses)
    for analysis in analyses:
        chances.update({(s.start, s.end, s.label): analysis.probability for s in analysis.spans})
    expected = [
        sum(p * (1 - p) / len(text[a:b].split()) for (a, b, _), p in chances.items() if a <= at < b)
        for at in (0, 5)
    ]
    docs = [Doc(TEXTS[0]), Doc(""), Doc(text)]
    _, empty, found = uncertainties(model._tag, model._featurizer, docs)
    assert (len(empty), found.tolist()) == (0, pytest.approx(expected, abs=unlisted + 1e-5))
    assert unlisted < max(expected) / 100


@pytest.mark.parametrize("seed", range(5))
def test_each_choice_is_the_best_of_those_left(seed):
    shuffler = random.Random(seed)
    first, *rows = (
        shuffler.choices("abcdefghijklmnop", k=shuffler.randint(5, 9)) for _ in range(31)
    )
    amounts, expected = [np.array([shuffler.random() for _ in row]) for row in rows], []

    def own(at, word):
        return max((x for w, x in zip(rows[at], amounts[at], strict=True) if w == word), default=0)

    def weight(word):
        total = sum(own(at, word) for at in range(30)) / (1 + (word in first))
        return (1 + total) / 2 ** sum(word in rows[at] for at in expected)

    def worth(at):
        return sum(own(at, word) * weight(word) for word in set(rows[at])) / (len(rows[at]) + 5)

    for _ in range(8):
        expected.append(max(set(range(30)) - set(expected), key=worth))
    labelled, *docs = (Doc(" ".join(row)) for row in [first, *rows])
    assert most_useful(docs, amounts, [labelled], Splitter("words", False, False), 8) == expected


def test_each_window_gives_its_own_units_their_uncertainty():
    zh, text = spanwise.load("zh"), "他们把蛙池大厦交给了莫兰娜。"
    (found,) = uncertainties(zh._tag, zh._featurizer, [Doc(text * 120)])
    copies = found.reshape(120, len(text))
    assert np.median(abs(copies - copies[1]).max(1)) < 0.1 * copies[1].max()


def test_a_long_text_sums_its_windows_and_layers():
    zh, text = spanwise.load("zh"), "他们把蛙池大厦交给了莫兰娜。"
    short, long = (zh.suggest([text * copies])[0].meta["entropy"] for copies in (30, 120))
    assert long == pytest.approx(4 * short, rel=0.1)
    assert short > 1


def test_wrong_arguments(model):
    assert model.suggest([]) == []
    with pytest.raises(TypeError, match="many texts"):
        model.suggest("one text")
    with pytest.raises(ConfigError, match="count is 0"):
        model.suggest(TEXTS, 0)


def test_the_command_writes_predictions_for_label_studio(tmp_path, model):
    (tmp_path / "pool.txt").write_text("\n".join(TEXTS), "utf-8")
    spanwise.write([model(TEXTS[1])], tmp_path / "done.jsonl")
    line = ["suggest", tmp_path / "pool.txt", "--model", "assistant", "--count", "1"]
    line += ["--exclude", tmp_path / "done.jsonl", "--to", "label-studio"]
    (task,) = json.loads(CliRunner().invoke(app, list(map(str, line))).stdout)
    assert (task["data"]["text"], "annotations" in task) == (TEXTS[5], False)
    assert task["predictions"][0]["result"]
