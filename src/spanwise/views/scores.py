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
    _section(table, lengths(report))
    for title, score in layers(report).items():
        table.add_row(title, *_cells(score), style="bold" if score is report.overall else None)
    shares = _shares(figures(report))
    return Group(table, "", shares) if shares.row_count else table


def layers(report: Report) -> dict[str, Score]:
    """The totals that the report has, by their titles."""
    scores = {name.replace("_", " ").capitalize(): getattr(report, name) for name in _LAYERS}
    return {title: score for title, score in scores.items() if score is not None}


def lengths(report: Report) -> dict[str, Score]:
    return {_length(name, report.length_unit): score for name, score in report.lengths.items()}


def figures(report: Report) -> dict[str, float]:
    """The single shares that the report has, by their titles."""
    shares = {title: getattr(report, name) for name, title in _FIGURES.items()}
    for height, share in sorted((report.entity_coverage or {}).items()):
        shares[f"Entities covered at height {height}"] = share
    return {title: share for title, share in shares.items() if share is not None}


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def _length(name: str, unit: str) -> str:
    return f"{name} {unit.removesuffix('s') if name == '1' else unit}"


def _cells(score: Score) -> list[str]:
    shares = (score.precision, score.recall, score.f1)
    return [*map(percent, shares), *map(str, (score.correct, score.predicted, score.gold))]


def _section(table: Table, scores: Mapping[str, Score]) -> None:
    for name, score in scores.items():
        table.add_row(Text(inert(name)), *_cells(score))
    table.add_section()


def _shares(shares: Mapping[str, float]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    for title, share in shares.items():
        table.add_row(title, percent(share))
    return table
