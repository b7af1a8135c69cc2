"""A report as tables."""

from collections.abc import Mapping

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from spanwise.metrics import Report, Score
from spanwise.views.safety import inert

_LAYERS = ("entities", "tagged_words", "words", "brackets", "unlabelled_brackets")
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
    """The breakdowns first, so that the totals stay on the screen. Figures are percentages."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(f"Documents: {report.documents}"), overflow="fold")
    for heading in ("Precision", "Recall", "F1", "Correct", "Predicted", "Gold"):
        table.add_column(heading, justify="right", no_wrap=True)
    _section(table, report.labels)
    _section(table, {_length(name, report.length_unit): s for name, s in report.lengths.items()})
    for name in _LAYERS:
        if (score := getattr(report, name)) is not None:
            style = "bold" if name == report.scored else None
            table.add_row(name.replace("_", " ").capitalize(), *_cells(score), style=style)
    figures = _figures(report)
    return Group(table, "", figures) if figures.row_count else table


def _percent(share: float) -> str:
    return f"{100 * share:.2f}"


def _length(name: str, unit: str) -> str:
    return f"{name} {unit.removesuffix('s') if name == '1' else unit}"


def _cells(score: Score) -> list[str]:
    shares = (score.precision, score.recall, score.f1)
    return [*map(_percent, shares), *map(str, (score.correct, score.predicted, score.gold))]


def _section(table: Table, scores: Mapping[str, Score]) -> None:
    for name, score in scores.items():
        table.add_row(Text(inert(name)), *_cells(score))
    table.add_section()


def _figures(report: Report) -> Table:
    figures = {title: getattr(report, name) for name, title in _FIGURES.items()}
    for height, share in sorted((report.entity_coverage or {}).items()):
        figures[f"Entities covered at height {height}"] = share
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    for title, share in figures.items():
        if share is not None:
            table.add_row(title, _percent(share))
    return table
