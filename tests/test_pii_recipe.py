"""The parts of the recipe for ``pii`` that need no corpus."""

import random
import re

import pytest

from recipes.bundled.pieces import UNKNOWN, document, pieces_of
from recipes.pii import templates
from recipes.pii.dates import find_dates
from recipes.pii.scoring import outcome
from recipes.pii.sources import marked


class Echo:
    """Fills each slot with its own name."""

    def forget(self):
        pass

    def __call__(self, slot, digit):
        return slot, "SLOT"


def test_every_template_is_filled_whole_and_uses_documented_slots_and_labels():
    known = set(re.findall(r"`(\w+)`", (templates.FOLDER / "README.md").read_text("utf-8")))
    chance = random.Random(0)
    for _, template in templates.read_templates():
        for text, label in templates.fill(template, Echo(), chance):
            if label is None:
                assert not re.search(r"<<\w+(:|>>)|\[\[[^\]]*\|", text), template
            else:
                assert (text if label == "SLOT" else label) in known, template


def test_an_unknown_piece_lies_outside_the_annotated_stretches():
    pieces = [("Ask ", None), ("Nora", "PERSON"), (" at ", None), ("Vale", UNKNOWN), (".", None)]
    doc = document(pieces)
    assert doc.meta == {"partial": {"stretches": [[0, 12], [16, 17]]}}
    assert list(pieces_of(doc)) == [("Ask ", None), ("Nora", "PERSON"), (" at Vale.", None)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("born in 1961, he left on 3 May 1990.", [("1961", "BIRTH_DATE"), ("3 May 1990", "DATE")]),
        ("nata il 4 luglio 1950, sposata nel 1975", [("4 luglio 1950", "BIRTH_DATE")]),
        ("1965年4月出生，2006年8月任职", [("1965年4月", "BIRTH_DATE"), ("2006年8月", "DATE")]),
    ],
)
def test_dates_are_found_and_births_told_apart(text, found):
    assert [(text[start:end], label) for start, end, label in find_dates(text)] == found


def test_an_identifier_is_exposed_if_one_letter_shows_and_unknown_text_does_not_count():
    marks = [(0, 9, "PERSON"), (14, 17, "PERSON"), (21, 25, UNKNOWN)]
    doc = marked("Nora Vale met Raj in Oslo today", marks)
    result = outcome([doc], [[(0, 4), (5, 9), (14, 16), (18, 25)]])
    assert [(span.text, shows) for span, shows in result.identifiers] == [
        ("Nora Vale", False),
        ("Raj", True),
    ]
    assert (result.exposed(), result.other_text) == (50, 20)
