"""Scores of predictions against gold data."""

from spanwise.metrics.report import Report, Score
from spanwise.metrics.scoring import evaluate

__all__ = ["Report", "Score", "evaluate"]
