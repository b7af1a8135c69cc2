"""A model whose units are finer than words still respects words and given tokens."""

import spanwise
from spanwise import Doc, Span
from spanwise.tagging.spans import in_whole_tokens
from tests.data import ROOT

MODEL = ROOT / "tests" / "stored" / "model-3-checkpoint-2" / "models" / "layout-exported"


def test_an_entry_matches_whole_words_alone():
    entries = dict.fromkeys(["don", "ab", "12", "user", "mail", "Vale", "U.S", "B12"], "X")
    text = "don't ab12 12.5 user_name bob@mail.com Vale's U.S. 12, B12 e-mail"
    doc = spanwise.load(MODEL)(text, dictionary=entries)
    assert [s.text for s in doc.spans if s.label == "X"] == ["Vale", "U.S", "12", "B12", "mail"]


def test_no_span_ends_inside_a_given_token():
    model, tokens = spanwise.load(MODEL), ["Get", "me", "to", "Oslo/Lima's", "tomorrow!"]
    assert any(span.text != span.text.strip("!") for span in model.tag_tokens(tokens).spans)
    for span in model.tag_tokens(tokens).spans:
        assert span.text == " ".join(tokens[span.token_start : span.token_end])


def test_of_two_spans_in_a_token_the_likelier_stays_and_a_forced_one_keeps_its_edges():
    doc = Doc("a/b c-d", tokens=[(0, 3), (4, 7)])
    spans = [Span(0, 1, "A", "a", 0.5), Span(2, 3, "B", "b", 0.6), Span(4, 5, "C", "c", 1.0)]
    found = in_whole_tokens(spans, doc, has_rules=True)
    assert [(span.text, span.label) for span in found] == [("a/b", "B"), ("c", "C")]
