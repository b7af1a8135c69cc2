"""Show the scores of an evaluation as tables in the terminal."""

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from spanwise.metrics import Report, Score
from spanwise.views.safety import inert

_LAYERS = {
    "entities": "Entities",
    "outermost": "Outermost entities",
    "inner": "Inner entities",
    "tagged_words": "Tagged words",
    "words": "Words",
    "brackets": "Brackets",
    "unlabelled_brackets": "Unlabelled brackets",
}
_FIGURES = {
    "intent_accuracy": "Intent accuracy",
    "sentence_accuracy": "Sentence accuracy",
    "oov_rate": "OOV rate",
    "oov_recall": "OOV recall",
    "iv_recall": "IV recall",
    "unseen_rate": "Entities unseen in training",
    "unseen_recall": "Recall of unseen entities",
    "pruning_loss": "Gold atoms lost to pruning",
}


def render(report: Report) -> RenderableType:
    """Draw a report in percentages. The totals come last, so that they stay on the screen."""
    headings = ("Precision", "Recall", "F1", "Correct", "Predicted", "Gold")
    table = number_table(f"Documents: {report.documents}", headings)
    for section in (report.labels, lengths(report)):
        for name, score in section.items():
            table.add_row(Text(inert(name)), *_cells(score))
        table.add_section()
    for title, score in layers(report).items():
        table.add_row(title, *_cells(score), style="bold" if score is report.overall else None)
    ratios = _ratio_table(figures(report))
    return Group(table, "", ratios) if ratios.row_count else table


def number_table(title: str, headings: Iterable[str]) -> Table:
    """An empty table with a column of names, and a right-aligned column for each heading."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(title, overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def layers(report: Report) -> dict[str, Score]:
    """The totals that the report has, by their titles."""
    scores = {title: getattr(report, name) for name, title in _LAYERS.items()}
    return {title: score for title, score in scores.items() if score is not None}


def lengths(report: Report) -> dict[str, Score]:
    unit = report.length_unit
    return {f"{n} {unit[:-1] if n == '1' else unit}": score for n, score in report.lengths.items()}


def figures(report: Report) -> dict[str, float]:
    """The single ratios that the report has, by their titles."""
    ratios = {title: getattr(report, name) for name, title in _FIGURES.items()}
    for height, ratio in sorted((report.entity_coverage or {}).items()):
        ratios[f"Entities covered at height {height}"] = ratio
    return {title: ratio for title, ratio in ratios.items() if ratio is not None}


def percent(ratio: float) -> str:
    return f"{100 * ratio:.2f}"


def _cells(score: Score) -> list[str]:
    ratios = (score.precision, score.recall, score.f1)
    return [*map(percent, ratios), *map(str, (score.correct, score.predicted, score.gold))]


def _ratio_table(ratios: Mapping[str, float]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    for title, ratio in ratios.items():
        table.add_row(title, percent(ratio))
    return table
