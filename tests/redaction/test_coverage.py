"""A unit's summed probability, against a list of all analyses."""

import pytest

import spanwise
from spanwise.redaction.search import ModelSearch


@pytest.mark.parametrize("text", ["Vale", "Ask May", "高强说"])
def test_a_units_probability_is_that_of_the_analyses_that_cover_it(text):
    model, labels = spanwise.load("pii"), {"PERSON", "USERNAME", "PLACE"}
    search = ModelSearch(model, labels, 1.0, None, None, {})
    analyses = model(text, top_k=100).alternatives
    unlisted = 1 - sum(each.probability for each in analyses)
    assert unlisted < 0.02
    coverage = search(["Dear Nora,", text]).coverage
    for at in (at for at, character in enumerate(text) if character != " "):
        listed = sum(
            each.probability
            for each in analyses
            if any(span.label in labels and span.start <= at < span.end for span in each.spans)
        )
        assert coverage.peak(1, at, at + 1)[0] == pytest.approx(listed, abs=unlisted + 0.01)
