"""The models that come with the package, on the texts that break taggers."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from spanwise.storage.folder import BUNDLED
from tests.data import bracketed, pairs

INPUTS = Path(__file__).parent / "inputs"
CASES = [
    json.loads(line)
    for name in ("texts.jsonl", "dictionaries.jsonl")
    for line in (INPUTS / name).read_text("utf-8").splitlines()
]
TROUBLE = [
    "南京市",
    "長江",
    "[SEP]",
    " ",
    "\r\n",
    "\0",
    "\u200b",
    "\u0301",
    "\ud83d",
    "👩‍🔬",
    "🇳🇴",
    "a1",
]
TEXTS = st.lists(st.text(max_size=3) | st.sampled_from(TROUBLE), max_size=12).map("".join)


@pytest.fixture(scope="module")
def zh():
    return spanwise.load("zh")


@pytest.fixture(scope="module")
def classifier():
    try:
        return spanwise.load("dslim/bert-base-NER")
    except spanwise.ModelError as error:
        pytest.skip(f"needs a download: {error}")


def assert_well_formed(text, spans):
    chunks = re.finditer(r"\S+", text)  # whitespace always ends a cluster
    clusters = (
        each for c in chunks for each in regex.finditer(r"\X", text, pos=c.start(), endpos=c.end())
    )
    edges = {edge for cluster in clusters for edge in cluster.span()}
    assert all(left.end <= right.start for left, right in pairwise(spans))
    for span in spans:
        assert span.text == text[span.start : span.end] == span.text.strip() != ""
        assert 0 <= span.score <= 1
        assert {span.start, span.end} <= edges


@pytest.mark.parametrize(("name", "megabytes"), [("en", 25), ("zh", 15), ("assistant", 8)])
def test_it_is_small_and_has_a_card(name, megabytes):
    assert sum(path.stat().st_size for path in (BUNDLED / name).iterdir()) <= megabytes * 1e6
    assert "## Known weaknesses" in (BUNDLED / name / "README.md").read_text("utf-8")


@pytest.mark.parametrize("text", ["鲁迅出生在绍兴。", "魯迅出生在紹興。"])
def test_zh_in_either_script(zh, text):
    doc = zh(text)
    assert [(span.text, span.label) for span in doc.entities] == [
        (text[:2], "PER"),
        (text[5:7], "LOC"),
    ]
    assert (text[2:4], "VERB") in pairs(doc)
    assert "".join(word.text for word in doc.words) == text


def test_assistant_on_text_as_people_type_it():
    doc = spanwise.load("assistant")("What's the weather in Denmark tomorrow?")
    assert doc.intent == "GetWeather"
    assert pairs(doc) == [("Denmark", "country"), ("tomorrow", "timeRange")]


def test_a_floor_of_f1_for_assistant():
    """The requests were made up for this test, and model-labelled."""
    gold = [
        bracketed(line)
        for line in (
            "Will it [snow|condition_description] in [Canada|country] [tomorrow|timeRange]?",
            "Book a table for [four|party_size_number] at a [pub|restaurant_type]",
            "Rate this [novel|object_type] [three|rating_value] [stars|rating_unit]",
            "Play an [album|music_item] from [1998|year] on [Spotify|service]",
            "Add this [song|music_item] to [my|playlist_owner] [workout|playlist] playlist",
            "Show [movie times|object_type] [nearby|spatial_relation]",
            "Is it [cold|condition_temperature] [here|current_location] [now|timeRange]?",
        )
    ]
    assert spanwise.load("assistant").evaluate(gold).f1 >= 0.85


def test_a_folder_of_data_does_not_hide_a_bundled_model(tmp_path, monkeypatch, zh):
    (tmp_path / "zh").mkdir()
    monkeypatch.chdir(tmp_path)
    assert spanwise.load("zh").labels == zh.labels
    with pytest.raises(spanwise.ModelError, match=r"assistant, en, .*zh"):
        spanwise.load("chinese")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_troublesome_input(request, case):
    model = request.getfixturevalue("zh" if case.get("with", "zh") == "zh" else "classifier")
    text = case["text"]
    doc = model(text, dictionary=case.get("dictionary"))
    found = [span.text for span in doc.spans]
    assert doc.text == text
    assert_well_formed(text, doc.spans)
    if "spans" in case:
        assert found == case["spans"]
    else:
        assert found, "with no spans, a case that only forbids something would pass"
        assert case.keys() & {"spans_include", "never_a_span", "never_cut_inside"}
    assert set(case.get("spans_include", [])) <= set(found)
    assert not set(case.get("never_a_span", [])) & set(found)
    edges = {edge for span in (*doc.spans, *doc.words) for edge in (span.start, span.end)}
    for word in case.get("never_cut_inside", []):
        assert edges.isdisjoint(range(text.index(word) + 1, text.index(word) + len(word)))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, st.sampled_from([1, 1, 1, 150]), st.sampled_from([None, ["南京", "市長", "a"]]))
def test_zh_covers_every_visible_character_of_any_text(zh, text, copies, dictionary):
    doc = zh(text := text * copies, dictionary=dictionary)
    assert doc.text == text
    for spans in doc.spans, doc.words:
        assert_well_formed(text, spans)
        edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
        gaps = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        assert regex.fullmatch(r"[\s\p{Cc}\p{DI}]*", gaps)
    assert all(len(word.text.split()) == 1 for word in doc.words)
