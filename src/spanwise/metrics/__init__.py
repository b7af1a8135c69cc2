"""Scores of predictions against gold data."""

from spanwise.metrics import bootstrap
from spanwise.metrics.report import Report, Score
from spanwise.metrics.scoring import evaluate

__all__ = ["Report", "Score", "bootstrap", "evaluate"]
