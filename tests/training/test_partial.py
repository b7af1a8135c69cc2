"""Learning from documents in which only some stretches or labels are annotated."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import spanwise
from spanwise.nn.partial import Knowledge
from tests.data import chinese, marked


def with_labels(doc, labels):
    spans = [span for span in doc.spans if span.label in labels]
    return replace(doc, spans=spans, meta={"partial": {"labels": labels}})


def test_the_segments_that_agree_with_an_annotation():
    annotated, is_open = np.array([1, 1, 0, 0, 0, 1], bool), np.array([1, 0, 1], bool)
    agrees = Knowledge([(1, 3, 1)], annotated, is_open, [[0, 1, 2]]).agrees(7, 3)
    for start, extra, label in itertools.product(range(6), range(3), range(3)):
        units = set(range(start, start + extra + 1))
        unmarked = not units & {1, 2} and (label != 1 or not units & {0, 1, 5})
        assert agrees[start, extra, label] == (unmarked or (start, extra, label) == (1, 1, 1))


@pytest.mark.parametrize("head", ["span", "bio-crf"])
def test_labels_that_most_documents_ignore_are_learnt(tmp_path, trips, head):
    rare, common = ["destination"], ["city", "date", "origin", "party"]
    docs = [with_labels(doc, common if at % 4 else rare + common) for at, doc in enumerate(trips)]
    settings = {"encoder": "compact", "head": head, "epochs": 8, "threads": 1}
    model = spanwise.train(docs, out=tmp_path / "m", **settings)
    assert model.evaluate(trips).labels["destination"].recall > 0.9


def test_words_from_one_corpus_and_entities_from_another(tmp_path):
    gold = chinese(entities=True)
    tags = sorted({word.label for doc in gold for word in doc.words})
    docs = [with_labels(doc, labels) for doc in gold for labels in (tags, ["LOC"])] * 3
    settings = {"encoder": "compact", "lexicon": "none", "epochs": 30, "threads": 1}
    report = spanwise.train(docs, dev=gold, out=tmp_path / "m", **settings).evaluate(gold)
    assert (report.entities.f1, report.tagged_words.f1) == (1, 1)


def test_only_what_was_annotated_is_scored():
    text = "Ann met Bo in Oslo"
    gold = replace(marked(text, A="Ann"), meta={"partial": {"stretches": [[0, 10]]}})
    score = spanwise.evaluate([gold], [marked(text, A="Ann", B="Bo", C="Oslo")]).overall
    assert (score.correct, score.predicted) == (1, 2)


@pytest.mark.parametrize(
    "partial",
    [True, {}, {"label": ["A"]}, {"labels": "A"}, {"labels": ["Z"]}, {"stretches": [[0, 99]]}],
    ids=str,
)
def test_a_wrong_description_is_refused(tmp_path, partial):
    docs = [replace(marked("Ann met Bo", A="Ann"), meta={"partial": partial})]
    with pytest.raises(spanwise.DataError):
        spanwise.train(docs, dev=docs, out=tmp_path / "m", encoder="compact")
