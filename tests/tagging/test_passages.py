"""Lines, paragraphs, sentences and accents, from a text to its spans."""

import json
import math
import unicodedata
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest

import spanwise
from spanwise import ConfigError, Doc, Span
from spanwise.architecture import WINDOW
from spanwise.tagging.passages import divide
from spanwise.text.concatenation import Splitter

INPUTS = Path(__file__).parents[1] / "inputs"
REQUESTS = ["Hello.", "Book a table for four in Paris on Friday.", "Will it rain in Lima?"]


@pytest.fixture(scope="module")
def assistant():
    return spanwise.load("assistant")


def texts(name):
    return [json.loads(line)["text"] for line in (INPUTS / name).read_text("utf-8").splitlines()]


def mentions(doc):
    return [(span.text, span.label) for span in doc.entities]


def test_each_line_of_a_chinese_list_is_a_name():
    places, people = spanwise.load("zh").pipe(texts("line-breaks-zh.jsonl"))
    assert mentions(places) == [("北京", "LOC"), ("上海", "LOC"), ("广州", "LOC")]
    assert mentions(people) == [("王小明", "PER"), ("李大华", "PER"), ("张建国", "PER")]


def test_each_line_of_an_english_list_or_signature_is_a_name():
    try:
        model = spanwise.load("dslim/bert-base-NER")
    except spanwise.ModelError:
        pytest.skip("needs a download")
    docs = model.pipe([*texts("line-breaks-en.jsonl"), "We flew to New\nYork last week."])
    assert [[span.text for span in doc.spans] for doc in docs] == [
        ["Paris", "London", "Berlin"], ["Maria", "Peter Grant"], ["New\nYork"]
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("boundaries", "gaps"),
    [("sentences", []), ("lines", []), ("paragraphs", ["\n"]), ("none", ["\n", "\n\n"])],
)
def test_no_analysis_crosses_a_boundary_unless_a_rule_asks(boundaries, gaps):
    model = spanwise.load("zh", boundaries=boundaries)
    for gap in ("\n", "\n\n"):
        doc = model(f"王小明{gap}李大华", top_k=20)
        assert any(gap in s.text for each in doc.alternatives for s in each.spans) == (gap in gaps)
        kept = Doc(doc.text, [Span(0, len(doc.text), "PER", doc.text)])
        assert mentions(model(kept, keep=True)) == [(doc.text, "PER")]


def test_an_unknown_value_is_refused():
    with pytest.raises(ConfigError, match="sentences, lines, paragraphs, none"):
        spanwise.load("zh", boundaries="pages")


@pytest.mark.parametrize("joiner", [" ", "\n", "\r\n\r\n"])
def test_a_sentence_is_tagged_as_it_is_alone(assistant, joiner):
    alone = list(assistant.pipe(REQUESTS, top_k=1))
    before, doc, empty = assistant.pipe(["Play jazz", joiner.join(REQUESTS * 2), " "], top_k=3)
    expected = [span for each in alone * 2 for span in each.spans]
    assert mentions(doc) == [(span.text, span.label) for span in expected]
    assert [s.score for s in doc.spans] == pytest.approx([s.score for s in expected], abs=0.02)
    assert all(doc.text[span.start : span.end] == span.text for span in doc.spans)
    assert (before.intent, doc.intent, empty.intent) == ("PlayMusic", "BookRestaurant", None)
    best = doc.alternatives[0]
    assert [span.start for span in best.spans] == [span.start for span in doc.spans]
    product = math.prod(each.alternatives[0].probability for each in alone) ** 2
    assert best.probability == pytest.approx(product, rel=0.1)


def test_a_sentence_end_inside_an_entry_is_none(assistant):
    text = "Could you play something by Panic! At The Disco for me tonight?"
    doc = assistant(text, dictionary={"Panic! At The Disco": "artist"})
    assert ("Panic! At The Disco", "artist") in mentions(doc)


@pytest.mark.parametrize(
    ("single_lines", "expected"),
    [(False, [2, 354, WINDOW - 2, 290, 702, 10]), (True, [2, 4, 350, WINDOW - 2, 290, 702, 10])],
)
def test_a_long_document_fills_its_windows_up_to_a_paragraph_or_a_sentence(
    assistant, single_lines, expected
):
    sentence = "Many words stand in this rather short sentence here. "
    text = (
        "Ann Lee, Oslo\n\n"
        + sentence * 35
        + "\n\n"
        + sentence * 80
        + "Word " * 700
        + "end. "
        + sentence
    )
    joined = Splitter("words", False, False).join(["One.", "", text], [None] * 3)
    reading = {"boundaries": "lines", "single_lines": single_lines}
    architecture = assistant._architecture.model_copy(update=reading)
    assert [b - a for a, b in pairwise(divide(joined, architecture, None))] == expected


def test_a_trained_model_remembers_that_its_spans_have_several_lines(tmp_path):
    address = "1 Mill Lane\nLeeds"
    docs = [Doc(f"Send to:\n{address}", [Span(9, 9 + len(address), "ADDRESS", address)])] * 20
    spanwise.train(docs, out=tmp_path / "model", encoder="compact", epochs=8, threads=1)
    load = partial(spanwise.load, tmp_path / "model")
    assert mentions(load()(docs[0].text)) == [(address, "ADDRESS")]
    assert all("\n" not in span.text for span in load(boundaries="lines")(docs[0].text).spans)


@pytest.mark.parametrize("name", ["assistant", "zh"])
def test_composed_and_decomposed_accents_give_the_same_spans(name):
    model, lines = spanwise.load(name), (INPUTS / "decomposed-accents.txt").read_text("utf-8")
    assert len(set(lines.splitlines())) == 2
    more = "Play Beyoncé's Déjà Vu by É.Á. Müller in 서울 or 他在Montréal的café喝咖啡がぎ"
    for pair in lines.splitlines(), [more, unicodedata.normalize("NFD", more)]:
        first, second = (
            [(unicodedata.normalize("NFC", s.text), s.label, s.score) for s in model(text).spans]
            for text in pair
        )
        assert first == second != []
