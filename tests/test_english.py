"""The bundled English model. Its sentences here were made up for this test, and model-labelled."""

from pathlib import Path

import pytest

import spanwise
from tests.data import bracketed, pairs

ONTONOTES = """CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON
PRODUCT QUANTITY TIME WORK_OF_ART"""


@pytest.fixture(scope="module")
def en():
    return spanwise.load("en")


def sentences(recase):
    lines = Path(__file__).with_name("en_sentences.txt").read_text("utf-8").splitlines()
    return [bracketed(line, recase) for line in lines]


def test_it_has_the_labels_of_ontonotes(en):
    assert sorted(en.labels) == ONTONOTES.split()


@pytest.mark.parametrize(("recase", "floor"), [(str, 0.9), (str.lower, 0.85), (str.upper, 0.8)])
def test_f1_in_any_case(en, recase, floor):
    assert en.evaluate(sentences(recase)).f1 >= floor


def test_the_lines_of_a_signature_stay_apart(en):
    found = pairs(en("Best regards,\nMaria Okafor\nDavid Marsh\nSiemens AG"))
    assert found == [("Maria Okafor", "PERSON"), ("David Marsh", "PERSON"), ("Siemens AG", "ORG")]


def test_redaction_hides_names_and_leaves_dates(en):
    text = "hi this is john smith from boston, write to me at js@example.com by friday"
    assert en.redact(text) == "hi this is [PERSON] from [GPE], write to me at [EMAIL] by friday"
