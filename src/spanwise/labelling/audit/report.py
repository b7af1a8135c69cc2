"""The data classes that hold the result of a check of labelled data, and their JSON form."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from spanwise.config import Units
from spanwise.errors import Source

Kind = Literal[
    "reading", "tags", "alignment", "unlabelled", "names", "conflict", "overlap", "unseen"
]


class Case(NamedTuple):
    """One occurrence of a fault. ``detail`` may be empty."""

    source: Source | None
    detail: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault, with every place that has it."""

    kind: Kind
    message: str
    cases: list[Case]


@dataclass(frozen=True, slots=True)
class Count:
    """How often a label occurs, and its spans' lengths in units."""

    count: int
    median_length: float
    longest: int


@dataclass(frozen=True, slots=True)
class Summary:
    """One data set in figures. ``lengths`` counts its spans by their number of units."""

    documents: int
    without_spans: int
    labels: dict[str, Count]
    words: dict[str, Count]
    intents: dict[str, int]
    lengths: dict[int, int]


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A stretch on which data and model differ, with each one's spans as ``(text, label)``.

    A dispute over the intent has the whole text for its stretch.
    """

    score: float
    start: int
    end: int
    data: list[tuple[str, str | None]]
    model: list[tuple[str, str | None]]
    is_intent: bool = False


@dataclass(frozen=True, slots=True)
class Suspect:
    """A document, by its position among those ranked, and its disputes, the surest first."""

    index: int
    source: Source | None
    text: str
    disputes: list[Disagreement]

    @property
    def score(self) -> float:
        return self.disputes[0].score


@dataclass(frozen=True, slots=True)
class Audit:
    """The result of a check. ``suspects`` is ``None`` if no model was asked."""

    units: Units
    data: Summary
    dev: Summary | None
    findings: list[Finding]
    suspects: list[Suspect] | None = None

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {"units": self.units, "data": asdict(self.data)}
        if self.dev is not None:
            record["dev"] = asdict(self.dev)
        record["findings"] = list(map(_finding_record, self.findings))
        if self.suspects is not None:
            record["suspects"] = list(map(_suspect_record, self.suspects))
        return record


def _finding_record(finding: Finding) -> dict[str, Any]:
    cases = [_place(source) | {"detail": detail} for source, detail in finding.cases]
    return {"kind": finding.kind, "message": finding.message, "count": len(cases), "cases": cases}


def _suspect_record(suspect: Suspect) -> dict[str, Any]:
    disputes = list(map(asdict, suspect.disputes))
    rest = {"index": suspect.index, "score": suspect.score, "text": suspect.text}
    return _place(suspect.source) | rest | {"disputes": disputes}


def _place(source: Source | None) -> dict[str, Any]:
    return {} if source is None else asdict(source)
