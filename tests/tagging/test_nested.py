"""Tagging with a nested model."""

import math

import pytest

import spanwise
from spanwise import DataWarning, Entry, Pattern
from spanwise.doc import in_order
from tests.data import NESTED, marked, pairs

TEXT = "Li Wei works for the Friends of the Oslo Museum."
FOUND = [
    ("Li Wei", "PER"),
    ("Friends of the Oslo Museum", "ORG"),
    ("Oslo Museum", "ORG"),
    ("Oslo", "LOC"),
]


def test_spans_come_by_start_and_outer_first(nested_model):
    assert pairs(nested_model(TEXT)) == FOUND
    assert [pairs(doc) for doc in nested_model.pipe(["", "The", TEXT])] == [[], [], FOUND]


def test_a_threshold_judges_each_span_by_itself(nested_model):
    spans = nested_model(TEXT).spans
    middle = sorted(span.score for span in spans)[2]
    assert nested_model(TEXT, threshold=middle).spans == [s for s in spans if s.score >= middle]


def test_the_alternatives_add_up_to_the_scores(nested_model):
    doc = nested_model("Oslo Museum", top_k=100)
    assert pairs(doc.alternatives[0]) == pairs(doc) != []
    assert sum(each.probability for each in doc.alternatives) == pytest.approx(1, abs=2e-3)
    for span, pair in zip(doc.spans, pairs(doc), strict=True):
        having = (each.probability for each in doc.alternatives if pair in pairs(each))
        assert sum(having) == pytest.approx(span.score, abs=2e-3)


def test_long_text_is_cut_between_entities(nested_model):
    doc = nested_model(" ".join([TEXT] * 130), top_k=2)
    assert [pair for pair in pairs(doc) if pair in FOUND[1:]] == FOUND[1:] * 130
    assert doc.spans == in_order(doc.spans)
    assert pairs(doc.alternatives[0]) == pairs(doc) != pairs(doc.alternatives[1])


@pytest.mark.slow
def test_an_export_gives_the_same_spans(nested_folder, nested_model, tmp_path):
    spanwise.export(nested_folder, out=tmp_path / "exported")
    texts = [doc.text for doc in spanwise.read(NESTED)]
    found = spanwise.load(tmp_path / "exported").pipe(texts)
    assert list(map(pairs, found)) == list(map(pairs, nested_model.pipe(texts)))


@pytest.mark.parametrize("label", ["PER", "TITLE"])
def test_a_forced_span_has_spans_inside_and_around_it(nested_model, label):
    doc = nested_model(TEXT, dictionary={"Oslo Museum": label})
    assert pairs(doc) == [*FOUND[:2], ("Oslo Museum", label), FOUND[3]]
    assert doc.spans[2].score == 1 > doc.spans[3].score


def test_nothing_crosses_a_forced_span(nested_model):
    doc = nested_model(TEXT, dictionary=["the Oslo"], top_k=20)
    assert [span.text for span in doc.spans].count("the Oslo") == 1
    for each in doc, *doc.alternatives:
        texts = [span.text for span in each.spans]
        assert "the Oslo" in texts
        assert "Oslo Museum" not in texts
    assert len(doc.alternatives) == 20


def test_an_entry_is_favoured_or_forbidden_alone(nested_model):
    entries = [Entry("Oslo Museum", weight=-math.inf), Entry("works", weight=40.0)]
    found = pairs(nested_model(TEXT, dictionary=entries))
    assert found == [FOUND[0], ("works", found[1][1]), FOUND[1], FOUND[3]]


def test_forced_matches_nest_and_of_two_that_cross_the_longer_stands(nested_model):
    entries = {"works for the": "A", "for": "B", "for the": "C", "Wei works": "D"}
    found = pairs(nested_model(TEXT, dictionary=entries))
    assert found == [FOUND[0], ("works for the", "A"), ("for the", "C"), ("for", "B"), *FOUND[1:]]


def test_inner_spans_and_several_labels_are_kept(nested_model):
    doc = marked(TEXT, ROLE="works for", LOC="works", PER="works")
    found = pairs(nested_model(doc, keep=True, dictionary={"works": "ORG"}))
    assert found == [
        FOUND[0],
        ("works for", "ROLE"),
        ("works", "LOC"),
        ("works", "PER"),
        *FOUND[1:],
    ]
    with pytest.warns(DataWarning, match="The span at 13 to 20 overlaps"):
        nested_model(marked(TEXT, LOC="works for", PER="for the"), keep=True)


def test_a_match_longer_than_a_window_holds_what_the_model_finds(nested_model):
    text = " ".join([TEXT] * 60)
    outer, *inner = nested_model(text, dictionary=[Pattern(r"Li.*\.", "ALL")]).spans
    assert (outer.text, outer.label, outer.score) == (text, "ALL", 1)
    assert sum(span.text == "Oslo" for span in inner) == 60


def test_only_the_inner_span_is_redacted(nested_model):
    expected = TEXT.replace("Oslo", "[LOC]")
    assert nested_model.redact(TEXT, labels=["LOC"], threshold=0.5) == expected
