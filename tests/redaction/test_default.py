"""What is hidden when no model is named, and that a named model only adds to it."""

import json
import pickle
from pathlib import Path

import pytest

import spanwise
from spanwise import DataError, Doc, Redactor, Span
from spanwise.redaction.defaults import hidden_unasked
from spanwise.redaction.edits import Piece
from tests.serving import serving

LINES = (Path(__file__).parents[1] / "inputs" / "redaction.jsonl").read_text("utf-8").splitlines()
CASES = list(map(json.loads, LINES))
TEXTS = [case["text"] for case in CASES]
MOVED = "Raj Patel has moved to Boston, write to raj@example.com."


@pytest.fixture(scope="module")
def pii():
    return spanwise.load("pii")


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case["text"][:40]))
def test_personal_data_is_hidden_and_the_rest_is_kept(case):
    new = spanwise.redact(case["text"])
    assert [value for value in case["hide"] if value in new] == []
    assert [value for value in case["keep"] if value not in new] == []


def test_every_way_in_gives_the_same(pii):
    one_by_one = list(map(spanwise.redact, TEXTS))
    assert [each.text for each in pickle.loads(pickle.dumps(Redactor())).pipe(TEXTS)] == one_by_one
    assert list(pii.redact_all(TEXTS)) == one_by_one
    with serving(pii) as client:
        answer = client.ask("/redact", json.dumps({"texts": TEXTS})).json()
    assert [doc["text"] for doc in answer["docs"]] == one_by_one


def test_tagging_gives_the_same_findings(pii):
    labels = hidden_unasked(pii) | {"EMAIL", "PHONE", "CARD", "IBAN", "IP", "SSN", "CN_ID"}
    for doc, result in zip(pii.pipe(TEXTS), Redactor().pipe(TEXTS), strict=True):
        spans = [(s.start, s.end, s.label, s.score) for s in doc.spans if s.label in labels]
        assert spans == [edit[:4] for edit in result.edits]
    assert [span.label for span in pii(MOVED).spans] == ["PERSON", "PLACE", "EMAIL"]
    kept = pii(Doc(MOVED, [Span(0, 9, "CLIENT", "Raj Patel")]), keep=True)
    assert [span.label for span in kept.spans] == ["CLIENT", "PLACE", "EMAIL"]


@pytest.mark.parametrize(
    ("settings", "new"),
    [
        ({}, "[PERSON] has moved to Boston, write to [EMAIL]."),
        ({"also": "PLACE"}, "[PERSON] has moved to [PLACE], write to [EMAIL]."),
        ({"labels": ["PLACE"]}, "Raj Patel has moved to [PLACE], write to [EMAIL]."),
        ({"model": "en"}, "[PERSON] has moved to [GPE], write to [EMAIL]."),
    ],
    ids=str,
)
def test_labels_are_added_or_chosen(settings, new):
    assert spanwise.redact(MOVED, **settings) == new


@pytest.mark.parametrize("name", ["en", "zh", "assistant"])
def test_a_named_model_exposes_nothing_that_the_default_hides(name):
    def hidden(text, result):
        return {at for edit in result.edits for at in range(*edit[:2]) if text[at].isalnum()}

    for text, alone, both in zip(
        TEXTS, Redactor().pipe(TEXTS), Redactor(name).pipe(TEXTS), strict=True
    ):
        assert hidden(text, alone) <= hidden(text, both)


def test_a_text_in_a_script_that_was_not_learnt_is_refused():
    texts = ["Please refund Иван Петров today.", "Меня зовут Иван, пишите на a@example.com"]
    assert spanwise.redact(texts[0]) == "Please refund [PERSON] today."
    with pytest.raises(DataError, match="Text 1: The text is mostly in a script"):
        list(Redactor().pipe(texts, read_ahead=1))
    assert spanwise.redact(texts[1], any_script=True).endswith(" [EMAIL]")


def test_a_fields_name_says_what_its_value_is():
    record = [Piece("1962-11-03", "dob"), Piece("2031-06-02", "created"), Piece("4471", "id")]
    [results] = Redactor().redact_records([record])
    assert [each.text for each in results] == ["[BIRTH_DATE]", "2031-06-02", "4471"]


def test_a_general_model_leaves_the_word_that_names_a_number():
    assert spanwise.redact("Her SSN is 987-65-4324", model="en") == "Her SSN is [SSN]"
