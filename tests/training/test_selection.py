"""Which epoch of a run is kept, and when the run stops."""

import random
from statistics import fmean, pstdev
from unittest.mock import patch

import pytest

import spanwise
from spanwise import Doc
from spanwise.storage.folder import read_manifest
from spanwise.training.selection import is_kept, standard_error
from tests.data import marked

ONE_SPAN = marked("go to Oslo", city="Oslo")


def history(*scores):
    return [{"f1": score} for score in scores]


@pytest.mark.parametrize("counts", [[60], [1000], [30, 400]], ids=str)
def test_the_standard_error_is_that_of_drawn_dev_sets(counts):
    rng = random.Random(0)
    means = [
        fmean(fmean(rng.random() < 0.8 for _ in range(count)) for count in counts)
        for _ in range(1000)
    ]
    sets = {str(count): [ONE_SPAN] * count for count in counts}
    assert standard_error(history(0.5, 0.8, 0.7), sets) == pytest.approx(pstdev(means), rel=0.06)


def test_without_spans_the_intents_decide():
    records = [{"f1": 0.0, "intent_accuracy": each} for each in (0.8, 0.9, 0.89)]
    margin = standard_error(records, {"dev": [Doc("hello", intent="greet")]})
    assert [is_kept(records[:end], margin) for end in (1, 2, 3)] == [True, True, False]


@pytest.mark.parametrize(
    ("preset", "spans", "kept"), [("tuned", 25, 4), ("tuned", 400, 3), ("paper", 25, 2)]
)
def test_an_earlier_epoch_must_lead_by_more_than_chance(tmp_path, transformer, preset, spans, kept):
    """At 0.8, the standard error is 0.08 for 25 spans and 0.02 for 400."""
    scores = history(0.5, 0.8, 0.79, 0.74, 0.7)
    options = {"encoder": transformer, "preset": preset, "epochs": len(scores)}
    with patch("spanwise.training.loop.validate", side_effect=scores):
        spanwise.train([ONE_SPAN], dev=[ONE_SPAN] * spans, out=tmp_path / "m", **options)
    assert read_manifest(tmp_path / "m").training["best_epoch"] == kept


@pytest.mark.parametrize(("later", "run", "kept"), [(0.75, 50, 50), (0.6, 25, 1)])
def test_a_tuned_run_stops_early_only_after_a_real_fall(tmp_path, transformer, later, run, kept):
    with patch("spanwise.training.loop.validate", side_effect=history(0.8, *[later] * 49)):
        spanwise.train([ONE_SPAN], dev=[ONE_SPAN] * 25, out=tmp_path / "m", encoder=transformer)
    training = read_manifest(tmp_path / "m").training
    assert (len(training["history"]), training["best_epoch"]) == (run, kept)
