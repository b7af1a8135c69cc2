"""From records to the figures that several tables show."""

from statistics import mean, stdev

from bootstrap import Counts, Interval
from records import SEEDS, Record

from spanwise.metrics import Score


def pooled(report: Record, lengths: list[str]) -> Score:
    """The score of the spans of several lengths together."""
    parts = [report["lengths"][key] for key in lengths if key in report["lengths"]]
    return Score(*(sum(part[key] for part in parts) for key in ("correct", "predicted", "gold")))


def counts(runs: list[Record]) -> list[Counts]:
    """Each run's counts by sentence, for a bootstrap."""
    return [run["sentences"] for run in runs]


def spread(scores: list[float], digits: int = 2, sign: str = "") -> str:
    """The seeds' mean and standard deviation in points, as ``92.85 ± 0.29``."""
    if len(scores) < SEEDS:
        return "not run"
    return f"{100 * mean(scores):{sign}.{digits}f} ± {100 * stdev(scores):.{digits}f}"


def bounded(interval: Interval, sign: str = "") -> str:
    """An interval in points, as ``1.3 (-0.3 to 2.9)``."""
    value, low, high = (f"{100 * share:{sign}.1f}" for share in interval)
    return f"{value} ({low} to {high})"
