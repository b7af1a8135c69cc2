"""Write an evaluation as an HTML page: scores, confusion matrix, calibration and errors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib.resources import files
from math import log

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from spanwise.doc import Doc
from spanwise.metrics import Report
from spanwise.metrics.calibration import calibration_error, reliability
from spanwise.metrics.errors import Error, Kind, Outcome, analyse
from spanwise.views import html, scores

_MOST_ERRORS = 300
_MOST_LABELS = 60
# Characters shown on each side of an error.
_CONTEXT = 150


class _Merged(Enum):
    LABELS = "Other labels"


_Heading = Outcome | _Merged


@dataclass(frozen=True, slots=True)
class _Matrix:
    """Gold outcomes down, predicted ones across. ``merged`` labels share a row and a column."""

    rows: list[_Heading]
    columns: list[_Heading]
    counts: Counter[tuple[_Heading, _Heading]]
    merged: int

    def weights(self, row: _Heading) -> Iterator[tuple[_Heading, int, float]]:
        """Each cell's column, count and depth of colour."""
        most = log(1 + max(self.counts.values()))
        for column in self.columns:
            count = self.counts[row, column]
            yield column, count, round(0.65 * log(1 + count) / most, 2)


def page(report: Report, gold: Sequence[Doc], predicted: Sequence[Doc], title: str) -> str:
    """The page of an evaluation, where ``report`` holds the scores of these documents."""
    analysis = analyse(gold, predicted, report.scored)
    errors = sorted(analysis.errors, key=_confidence, reverse=True)
    bins = reliability(analysis.guesses)
    palette = html.Palette(report.labels)
    environment = Environment(
        autoescape=True, finalize=_escaped, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["percent"] = scores.percent
    body = environment.from_string(_asset("evaluation.html")).render(
        title=title,
        report=report,
        layers=scores.layers(report),
        figures=scores.figures(report),
        lengths=scores.lengths(report),
        matrix=_matrix(analysis.confusion),
        bins=bins,
        calibration_error=calibration_error(bins),
        errors={kind: [each for each in errors if each.kind is kind] for kind in Kind},
        most_errors=_MOST_ERRORS,
        sentences=lambda error: _sentences(error, palette),
    )
    return html.opening(f"Spanwise: {title}", _asset("evaluation.css")) + body + html.CLOSING


def _asset(name: str) -> str:
    return files("spanwise.views").joinpath(name).read_text("utf-8")


def _escaped(value: object) -> object:
    """Escape a value, with the control characters and lone surrogates that Jinja lets through."""
    return value if isinstance(value, Markup) else Markup(html.escape(str(value)))


def _confidence(error: Error) -> float:
    return max((span.score or 0.0 for span in error.predicted), default=0.0)


def _matrix(counts: Counter[tuple[Outcome, Outcome]]) -> _Matrix:
    wrong: Counter[str | None] = Counter()
    for (row, column), count in counts.items():
        wrong.update({x: count * (row != column) for x in (row, column) if not isinstance(x, Kind)})
    kept = sorted((name for name, _ in wrong.most_common(_MOST_LABELS)), key=lambda x: x or "")
    merged: dict[Outcome, _Heading] = dict.fromkeys(wrong.keys() - kept, _Merged.LABELS)
    cells: Counter[tuple[_Heading, _Heading]] = Counter()
    for (row, column), count in counts.items():
        cells[merged.get(row, row), merged.get(column, column)] += count
    labels: list[_Heading] = [*kept, *set(merged.values()), Kind.BOUNDARY]
    return _Matrix([*labels, Kind.SPURIOUS], [*labels, Kind.MISSED], cells, len(merged))


def _sentences(error: Error, palette: html.Palette) -> dict[str, Markup]:
    """The error's surroundings, once for each side that has a span there."""
    text, spans = error.doc.text, [*error.gold, *error.predicted]
    start = max(min(span.start for span in spans) - _CONTEXT, 0)
    end = min(max(span.end for span in spans) + _CONTEXT, len(text))
    return {
        side: Markup(html.line(text, own, palette, stretch=(start, end)))
        for side, own in (("Gold", error.gold), ("Predicted", error.predicted))
        if own
    }
