"""A short text's alternatives are all its analyses, and a dictionary must reweigh just those."""

import math
import re
from itertools import pairwise

import pytest

import spanwise
from spanwise import Doc, Entry, Pattern, Span
from spanwise.architecture import WINDOW
from spanwise.doc import unfolded
from tests.data import chinese, marked, pairs

TEXT = "ann met bo"
KINDS = {
    "span": {},
    "softmax": {"head": "softmax"},
    "bio-crf": {"head": "bio-crf"},
    "joint": {"height": 0, "pruning": 1.0},
    "exported": {},
    "exported joint": {"height": 0, "pruning": 1.0},
}


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    """It has hardly learnt, so every analysis has some probability."""
    folder = tmp_path_factory.mktemp("steering")
    docs = [marked("ann met bo there", A="ann", B="bo there"), marked("bo left", A="bo")]
    settings = {"encoder": "compact", "epochs": 2, "max_width": 3, "threads": 1}
    model = spanwise.train(docs, dev=docs, out=folder / "m", **settings, **KINDS[request.param])
    return spanwise.export(folder / "m", out=folder / "x") if "exported" in request.param else model


def distribution(doc):
    return {tuple(pairs(each)): each.probability for each in doc.alternatives}


def test_alternatives_are_all_the_analyses_in_order(model):
    doc = model(TEXT, top_k=100)
    shares = distribution(doc)
    assert len(shares) == len(doc.alternatives) == 3**3 + 2 * 2 * 3 + 2
    assert sum(shares.values()) == pytest.approx(1, abs=1e-4)
    assert all(a >= b - 1e-6 for a, b in pairwise(shares.values()))
    assert pairs(doc.alternatives[0]) == pairs(doc)
    for span in (span for each in (doc, *doc.alternatives) for span in each.spans):
        own = sum(share for spans, share in shares.items() if (span.text, span.label) in spans)
        assert span.score == pytest.approx(own, abs=1e-4)
    assert list(distribution(model(TEXT, top_k=3))) == list(shares)[:3]


@pytest.mark.parametrize(
    "entries",
    [
        [Entry("met bo")],
        [Entry("met", "B")],
        [Entry("ann met", "A", 2.0), Entry("met bo", None, 1.0), Entry("bo", "B", -0.5)],
        [Entry("ann", None, -math.inf), Entry("bo", "A")],
        [Entry("met bo", "A", -math.inf), Entry("met bo", "B", 3.0)],
    ],
    ids=str,
)
def test_a_dictionary_reweighs_the_analyses(model, entries):
    def weight(spans):
        total = 1.0
        for entry in entries:
            found = any(t == entry.text and entry.label in (None, label) for t, label in spans)
            total *= found if entry.weight == math.inf else math.exp(entry.weight) if found else 1
        return total

    plain = distribution(model(TEXT, top_k=100))
    weights = {spans: share * weight(spans) for spans, share in plain.items() if weight(spans)}
    expected = {spans: each / sum(weights.values()) for spans, each in weights.items()}
    doc = model(TEXT, dictionary=entries, top_k=100)
    assert distribution(doc) == pytest.approx(expected, abs=1e-4)
    assert tuple(pairs(doc)) == max(expected, key=expected.get)
    forced = {entry.text for entry in entries if entry.weight == math.inf}
    for span in doc.spans:
        own = sum(share for spans, share in expected.items() if (span.text, span.label) in spans)
        assert span.score == (1 if span.text in forced else pytest.approx(own, abs=1e-4))
    assert distribution(model(TEXT, top_k=100)) == plain


def test_a_forced_entry_overrides_width_and_labels_in_every_window(model):
    name = "one two three four five six seven"
    text = " ".join([f"ann met {name} ,"] * (WINDOW // 4))
    doc = model(text, dictionary={name: "NEW"}, top_k=2)
    for each in doc, *doc.alternatives:
        found = [(span.text, span.score) for span in each.spans if span.label == "NEW"]
        assert found == [(name, 1)] * (WINDOW // 4)
        assert all(left.end <= right.start for left, right in pairwise(each.spans))
    assert doc.alternatives[0].spans != doc.alternatives[1].spans


def test_a_favoured_entry_may_have_a_new_label(model):
    doc = model(TEXT, dictionary=[Entry("met bo", "NEW", 30)])
    assert ("met bo", "NEW") in pairs(doc)


def test_a_threshold_leaves_out_unsure_spans(trips_model):
    text = "Get me from zzz to Oslo or maybe Lima by noon"
    spans = trips_model(text).spans
    bar = max(span.score for span in spans)
    assert len(spans) > 1
    assert trips_model(text, threshold=bar).spans == [s for s in spans if s.score >= bar]


@pytest.mark.parametrize(
    "options",
    [{"top_k": 0}, {"top_k": 101}, {"threshold": 1.5}, {"dictionary": [Entry("a", "Z", -1)]}],
    ids=str,
)
def test_bad_options_are_refused_before_any_text_is_read(trips_model, options):
    with pytest.raises(spanwise.ConfigError):
        trips_model.pipe([], **options)


def test_a_pattern_acts_as_an_entry_for_each_of_its_matches(model):
    for weight in math.inf, 1.5, -math.inf:
        entries = [Entry(text, "A", weight) for text in ("ann", "met")]
        by_pattern = model(TEXT, dictionary=[Pattern("[a-z]{3}", "A", weight)], top_k=100)
        assert by_pattern == model(TEXT, dictionary=entries, top_k=100)


def test_a_patterns_edges_cut_units_and_tokens(model):
    dictionary = [Pattern(r"\d{4}", "N")]
    assert ("4111", "N") in pairs(model("ann#4111,12/27", dictionary=dictionary))
    spans = model.tag_tokens(["ann", "x4111y"], dictionary=dictionary).spans
    assert [(s.text, s.token_start, s.token_end) for s in spans if s.label == "N"] == [
        ("4111", 1, 2)
    ]


def test_a_forced_match_may_be_longer_than_a_window(model):
    match = "<" + "ann met " * 300 + ">"
    doc = model(f"bo {match} bo", dictionary=[Pattern("<.*>", "NEW")], top_k=2)
    for each in doc, *doc.alternatives:
        assert [(s.text, s.score) for s in each.spans if s.label == "NEW"] == [(match, 1)]
    with pytest.warns(spanwise.DataWarning, match="passed over"):
        model(match, dictionary=[Pattern("<.*>", "NEW", 5)])


def test_kept_spans_are_forced_where_they_stand(model):
    doc = marked(TEXT, B="met")
    assert model(doc, keep=True, top_k=100) == model(TEXT, dictionary={"met": "B"}, top_k=100)
    assert model(doc) == model(TEXT)
    assert doc == marked(TEXT, B="met")
    docs = [marked("bo met bobo", NEW="bo"), "bo", marked("annabel left", A="nab")]
    found = model.pipe(docs, keep=True, dictionary={"bo met": "B"})
    assert [[(s.start, s.text, s.label) for s in d.spans if s.score == 1] for d in found] == [
        [(0, "bo", "NEW")],
        [],
        [(2, "nab", "A")],
    ]


def test_what_cannot_be_kept_is_never_dropped_in_silence(trips_model):
    with pytest.warns(spanwise.DataWarning, match="span at 4 to 7 overlaps"):
        doc = trips_model(marked(TEXT, A="ann met", B="met"), keep=True)
    assert pairs(doc)[0] == ("ann met", "A")
    with pytest.raises(spanwise.DataError, match="mend the span"):
        trips_model(Doc(TEXT, [Span(0, 3, "A", "bo")]), keep=True)


def test_kept_words_stay_words_and_stay_in_their_entities(trips_model):
    gold = chinese(entities=True)[1]
    for model in spanwise.load("zh"), trips_model:
        found = model(gold, keep=True)
        assert pairs(unfolded(found)) == pairs(gold)
        assert [span.text for span in found.entities] == ["南京", "長江大橋"]


@pytest.mark.parametrize("labels", [["A"], ["A", "B"]], ids=str)
def test_redaction_sums_over_all_analyses(model, labels):
    analyses = distribution(model(TEXT, top_k=100)).items()
    inside = {
        word: sum(p for spans, p in analyses if any(word in t and k in labels for t, k in spans))
        for word in TEXT.split()
    }
    for threshold in (each + step for each in inside.values() for step in (-1e-3, 1e-3)):
        shown = re.findall("[a-z]+", model.redact(TEXT, labels, threshold))
        assert shown == [word for word in inside if inside[word] < threshold]
