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
OLD = "Nora Lindqvist lives at 14 Elm Street with her two dogs."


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
    assert model.evaluate(docs[20:]).f1 > 0.8
    assert {("Nora Lindqvist", "PERSON"), ("14 Elm Street", "ADDRESS")} <= {*pairs(model(OLD))}
    assert model._architecture.boundaries == before._architecture.boundaries
    assert any("[PART]" in text for text in model.redact_all(docs))
