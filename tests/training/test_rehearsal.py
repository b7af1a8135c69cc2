"""Training on from a bundled model learns a new label, and keeps the old ones."""

import random

import pytest

import spanwise
from spanwise import Doc, Span
from tests.data import pairs

FORMS = [
    "Please replace the {} soon.",
    "We ran out of {} again",
    "{} arrived broken",
    "is {} in stock?",
]
PARTS = ["valve", "gasket", "brake hose", "drive belt", "fuel pump", "rotor"]
OLD = "Nora Lindqvist lives at 14 Elm Street, and her password is hunter2x."


def ticket(chance):
    form, part = chance.choice(FORMS), f"{chance.choice(PARTS)} KX-{chance.randrange(10, 999)}"
    start = form.index("{")
    return Doc(form.format(part), [Span(start, start + len(part), "PART", part)])


@pytest.mark.slow
def test_a_few_examples_add_a_label_to_pii(tmp_path):
    chance, before = random.Random(0), spanwise.load("pii")
    docs = [ticket(chance) for _ in range(50)]
    model = spanwise.train(docs[:20], out=tmp_path / "m", init="pii", epochs=30, threads=1)
    assert model.labels == sorted([*before.labels, "PART"])
    assert model.evaluate(docs[20:]).f1 > 0.9
    assert ("Nora Lindqvist", "PERSON") in pairs(before(OLD))
    assert pairs(model(OLD)) == pairs(before(OLD))
    for kept in "redaction", "boundaries":
        assert getattr(model._architecture, kept) == getattr(before._architecture, kept)
    assert model.redact("We ran out of valve KX-12 again") == "We ran out of [PART] again"
