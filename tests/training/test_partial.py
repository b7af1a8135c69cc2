"""Learning from documents in which only some stretches or labels are annotated."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

import spanwise
from spanwise.config import TrainConfig
from spanwise.nn.targets import PartialTarget
from spanwise.structures.candidates import propose
from spanwise.training.setup import set_up
from tests.data import chinese, marked
from tests.spans import batch_of, spans_of


def with_labels(doc, labels):
    spans = [span for span in doc.spans if span.label in labels]
    return replace(doc, spans=spans, meta={"partial": {"labels": labels}})


def test_the_evidence_of_an_annotation():
    annotated, is_open = np.array([1, 1, 0, 0, 0, 1], bool), np.array([1, 0, 1], bool)
    target = PartialTarget(np.array([[1, 3]]), np.array([[0, 1, 0]], bool), annotated, is_open)
    candidates = propose(batch_of([6, 6], [3, 3, 3]), None, 0.0)
    evidence, spans = PartialTarget.evidence(candidates, [target] * 2), spans_of(candidates)
    assert [spans[row] for row in evidence.rows] == [(0, 1, 3), (1, 1, 3)]
    for (_, start, end), allowed in zip(spans, evidence.allowed.tolist(), strict=True):
        assert allowed == [True, not {0, 1, 5}.intersection(range(start, end)), True]


@pytest.mark.parametrize("settings", [{}, {"gate": 0.01}, {"head": "softmax"}], ids=str)
def test_a_partial_document_leaves_the_others_their_own_loss(trips, settings):
    docs = [trips[0], with_labels(trips[1], ["date"]), *trips[2:40]]
    setup = set_up(docs, TrainConfig(encoder="compact", **settings))

    def losses(*examples):
        batch = setup.featurizer.batch([each.sentence for each in examples])
        return setup.network.eval()(
            batch, [each.targets for each in examples], [-1] * len(examples)
        )

    alone = torch.cat([losses(each) for each in setup.examples[:3]])
    torch.testing.assert_close(losses(*setup.examples[:3]), alone)
    assert setup.examples[0].targets[0].kind == "softmax-margin"


def test_with_only_partial_documents_the_loss_is_the_likelihood(trips):
    docs = [with_labels(doc, ["date"]) for doc in trips]
    assert set_up(docs, TrainConfig(encoder="compact")).settings.loss == "likelihood"
    with pytest.raises(spanwise.ConfigError, match="Leave loss out"):
        set_up(docs, TrainConfig(encoder="compact", loss="margin"))


def test_a_student_learns_from_partial_annotation(tmp_path, trips_folder, trips):
    """The teacher reads no text with a destination, so only the annotation shows that label."""
    has_one = [any(span.label == "destination" for span in doc.spans) for doc in trips]
    texts = [spanwise.Doc(doc.text) for doc, has in zip(trips, has_one, strict=True) if not has]
    data = [with_labels(doc, ["destination"]) for doc in itertools.compress(trips, has_one)]
    settings = {"epochs": 5, "threads": 1, "gate": 0.01}
    student = spanwise.distill(trips_folder, texts, data=data, out=tmp_path / "s", **settings)
    assert student.evaluate(trips).labels["destination"].f1 > 0.9


@pytest.mark.parametrize("settings", [{}, {"gate": 0.01}, {"head": "bio-crf"}], ids=str)
@pytest.mark.slow
def test_labels_that_most_documents_ignore_are_learnt(tmp_path, trips, settings):
    rare, common = ["destination"], ["city", "date", "origin", "party"]
    docs = [with_labels(doc, common if at % 4 else rare + common) for at, doc in enumerate(trips)]
    settings = settings | {"encoder": "compact", "epochs": 8, "threads": 1}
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
