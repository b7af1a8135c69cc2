import pytest

from spanwise.doc import Doc, Span
from spanwise.errors import DataError
from spanwise.labelling.audit import rank
from tests.formats.samples import make

TEXT = "Ada flew to Oslo"
ADA, OSLO = (0, 3, "PER"), (12, 16, "LOC")


def guess(*spans, is_word=False, **fields):
    found = [Span(a, b, label, TEXT[a:b], score, is_word) for a, b, label, score in spans]
    return Doc(TEXT, found, **fields)


def ranked(*pairs, labels=("PER", "LOC", "DATE"), intents=()):
    suspects = rank(*zip(*pairs, strict=True), labels, intents)
    return [(s.index, s.score, s.disputes[0].data, s.disputes[0].model) for s in suspects]


def test_the_surest_dispute_comes_first():
    assert ranked(
        (make(TEXT, [ADA, OSLO]), guess((*ADA, 0.9), (*OSLO, 0.9))),
        (make(TEXT, [ADA]), guess((*ADA, 1.0), (*OSLO, 0.6))),
        (make(TEXT, [(12, 16, "PER")]), guess((*ADA, 0.3), (*OSLO, 0.9))),
        (make(TEXT, [(9, 16, "LOC")]), guess((*OSLO, 0.7))),
    ) == [
        (2, 0.9, [("Oslo", "PER")], [("Oslo", "LOC")]),
        (3, 0.7, [("to Oslo", "LOC")], [("Oslo", "LOC")]),
        (1, 0.6, [], [("Oslo", "LOC")]),
    ]


def test_finding_nothing_weighs_as_much_as_the_model_finds_elsewhere():
    found, missed = (make(TEXT, [ADA]), guess((*ADA, 1.0))), (make(TEXT, [ADA]), guess())
    assert ranked(missed, *[found] * 7) == [(0, 0.8, [("Ada", "PER")], [])]
    assert ranked(*[missed] * 7, found)[0][1] == 0.2


def test_labels_that_one_side_lacks_are_no_mistakes():
    assert ranked(
        (make(TEXT, [ADA, (4, 8, "ACT")]), guess((*ADA, 1.0), (12, 16, "DATE", 1.0))),
        (make(TEXT, [ADA]), guess((0, 3, "DATE", 0.5))),
    ) == [(1, 0.5, [("Ada", "PER")], [("Ada", "DATE")])]


@pytest.mark.parametrize("scope", [{"labels": ["PER"]}, {"stretches": [[0, 8]]}])
def test_what_partial_annotation_leaves_open_is_no_mistake(scope):
    found = guess((*ADA, 1.0), (*OSLO, 0.9))
    partial = make(TEXT, [ADA], meta={"partial": scope})
    assert ranked((partial, found), (make(TEXT, [ADA, OSLO]), found)) == []


def test_intents_are_compared_if_the_model_knows_them():
    pair = make(TEXT, [ADA], intent="stay"), guess((*ADA, 1.0), intent="go", intent_score=0.7)
    assert ranked(pair, intents=["go", "stay"]) == [(0, 0.7, [(TEXT, "stay")], [(TEXT, "go")])]
    assert ranked(pair, intents=["go"]) == []


def test_untagged_words_are_compared_by_their_edges():
    words = make(TEXT, words=[(0, 3, None), (4, 11, None)])
    found = guess((0, 3, "NOUN", 1.0), (4, 8, "VERB", 0.9), is_word=True)
    assert ranked((words, found)) == [(0, 0.9, [("flew to", None)], [("flew", "VERB")])]


def test_a_model_of_other_labels_is_refused():
    with pytest.raises(DataError, match="knows none of the data's labels"):
        ranked((make(TEXT, [ADA]), guess()), labels=["city"])
