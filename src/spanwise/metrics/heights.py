"""Score a model of shallow trees against gold trees that are cut to the height it can build."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spanwise.doc import Doc
from spanwise.metrics.report import Report
from spanwise.metrics.scoring import evaluate
from spanwise.text.trees import entity_coverage, limit_height

_COVERAGE_HEIGHTS = range(1, 7)


def evaluate_to_height(
    gold: Sequence[Doc], predicted: Sequence[Doc], height: int | None, **known: Any
) -> Report:
    """Call ``evaluate`` with the options ``known``, on gold trees cut to any ``height``."""
    if height is None:
        return evaluate(gold, predicted, **known)
    report = evaluate(limit_height(gold, height), predicted, **known)
    if not any(doc.phrases and doc.entities for doc in gold):
        return report
    return replace(report, entity_coverage=entity_coverage(gold, _COVERAGE_HEIGHTS))
