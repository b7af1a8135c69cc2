"""Measure predictions against gold data: precision, recall, F1, errors and calibration."""

from spanwise.metrics.report import Report, Score
from spanwise.metrics.scoring import evaluate

__all__ = ["Report", "Score", "evaluate"]
