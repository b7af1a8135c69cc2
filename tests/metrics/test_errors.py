from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from spanwise import Doc, Span, evaluate
from spanwise.doc import in_order
from spanwise.metrics.errors import Kind, analyse
from tests.data import chinese, marked

TEXT = "Ada met Bo in New York on May 5 at noon"


def described(analysis):
    return [
        (error.kind, [span.text for span in error.gold], [span.text for span in error.predicted])
        for error in analysis.errors
    ]


def test_each_kind_of_error_is_placed_in_the_gold_text_whatever_the_spacing():
    gold = marked(TEXT, A="Ada", B="Bo", C="New York", D="May 5")
    guess = marked(TEXT.replace(" ", "  "), A="Ada", X="Bo", C="New", Y="York", Z="noon")
    for span in guess.spans:
        span.score = span.start / 100
    analysis = analyse([gold], [guess], "entities")
    assert described(analysis) == [
        (Kind.LABEL, ["Bo"], ["Bo"]),
        (Kind.BOUNDARY, ["New York"], ["New", "York"]),
        (Kind.MISSED, ["May 5"], []),
        (Kind.SPURIOUS, [], ["noon"]),
    ]
    assert set(analysis.confusion.elements()) == {
        ("A", "A"),
        ("B", "X"),
        ("C", Kind.BOUNDARY),
        (Kind.BOUNDARY, "C"),
        (Kind.BOUNDARY, "Y"),
        ("D", Kind.MISSED),
        (Kind.SPURIOUS, "Z"),
    }
    right = [(each.score, each.is_right) for each in analysis.guesses]
    assert right == [(span.score, span.text == "Ada") for span in guess.spans]


def test_words_are_compared_without_their_tags_where_one_side_has_none():
    gold = chinese()[3]
    cuts = [(0, 2), (2, 4), (4, 6), (6, 7), (7, 8)]
    guess = Doc(gold.text, [Span(a, b, None, gold.text[a:b], 0.5) for a, b in cuts])
    analysis = analyse([gold], [guess], evaluate([gold], [guess]).scored)
    assert described(analysis) == [(Kind.BOUNDARY, ["圖書館"], ["圖書", "館"])]
    assert [each.is_right for each in analysis.guesses] == [True, True, False, False, True]


def test_a_span_outside_what_was_annotated_is_no_error():
    gold = marked(TEXT, A="Ada")
    gold.meta = {"partial": {"labels": ["A"]}}
    analysis = analyse([gold], [marked(TEXT, A="Bo", B="noon")], "entities")
    assert described(analysis) == [(Kind.MISSED, ["Ada"], []), (Kind.SPURIOUS, [], ["Bo"])]


_SPANS = st.sets(st.tuples(st.integers(0, 6), st.integers(1, 3), st.sampled_from("AB")), max_size=6)


@given(_SPANS, _SPANS)
def test_the_matrix_adds_up_to_the_reports_counts_even_if_spans_overlap(truth, guess):
    gold, predicted = (
        [Doc("x" * 9, in_order(Span(at, at + n, label, "x" * n) for at, n, label in spans))]
        for spans in (truth, guess)
    )
    analysis = analyse(gold, predicted, "entities")
    rows = Counter(row for row, _ in analysis.confusion.elements())
    columns = Counter(column for _, column in analysis.confusion.elements())
    for label, score in evaluate(gold, predicted).labels.items():
        counted = analysis.confusion[label, label], columns[label], rows[label]
        assert counted == (score.correct, score.predicted, score.gold)
    assert sum(len(error.gold) for error in analysis.errors) == len(truth - guess)
    assert sum(len(error.predicted) for error in analysis.errors) == len(guess - truth)
