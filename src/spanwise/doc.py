"""A text and its analysis: what readers, models, scorers and writers pass to each other."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, TypeVar

from spanwise.errors import DataError, Source

_Stretch = TypeVar("_Stretch", bound=tuple[Any, ...])


@dataclass(slots=True)
class Span:
    """A stretch of a text: ``text == doc.text[start:end]``.

    ``score`` is the span's posterior probability, and ``None`` in gold data. ``is_word`` marks a
    plain word, whose label is its part of speech or ``None``. ``token_start`` and ``token_end``
    (exclusive) are set when the text was given as tokens. ``words`` holds the words inside an
    entity, where the model has learnt them.
    """

    start: int
    end: int
    label: str | None
    text: str
    score: float | None = None
    is_word: bool = False
    token_start: int | None = field(default=None, compare=False)
    token_end: int | None = field(default=None, compare=False)
    words: tuple["Span", ...] = ()


@dataclass(slots=True)
class Phrase:
    """A node of a phrase tree above the spans.

    ``head`` is the offset at which the phrase's head word starts, where the data names one.
    """

    start: int
    end: int
    label: str
    text: str
    score: float | None = None
    head: int | None = None


@dataclass(slots=True)
class Alternative:
    """One whole analysis of a text, and its probability."""

    probability: float
    spans: list[Span]


@dataclass(slots=True)
class Doc:
    """An untouched text with everything known about it. Offsets are string indices, end exclusive.

    ``spans`` are ordered by start, outer before inner; only a nested model's overlap. ``phrases``
    are in the same order, so a parent comes before its children. ``tokens`` holds the offsets of
    the tokens where the data or the caller gave some. ``source`` is where a reader found it.
    """

    text: str
    spans: list[Span] = field(default_factory=list)
    _: KW_ONLY
    tokens: list[tuple[int, int]] | None = None
    intent: str | None = None
    intent_score: float | None = None
    phrases: list[Phrase] = field(default_factory=list)
    alternatives: list[Alternative] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    source: Source | None = field(default=None, compare=False, repr=False)

    @property
    def entities(self) -> list[Span]:
        """The spans that are not plain words."""
        return [span for span in self.spans if not is_plain_word(span)]

    @property
    def words(self) -> list[Span]:
        """The plain words, and those inside entities."""
        return [word for span in self.spans for word in span.words or [span] if is_plain_word(word)]

    def _repr_html_(self) -> str:
        from spanwise.views.html import for_notebook

        return for_notebook(self)


def is_plain_word(span: Span) -> bool:
    """Whether a span is a word rather than an entity, slot or chunk."""
    return span.is_word or span.label is None


def unfolded(doc: Doc) -> Doc:
    """With the words of each entity among the spans, after it, as a treebank's reader has them."""
    if not any(span.words for span in doc.spans):
        return doc
    outer = (replace(span, words=()) for span in doc.spans)
    inner = (word for span in doc.spans for word in span.words)
    return replace(doc, spans=in_order([*outer, *inner]))


def marks(spans: Iterable[Span]) -> set[tuple[int, int, str | None]]:
    """The start, end and label of each span, by which two analyses of one text are compared."""
    return {(span.start, span.end, span.label) for span in spans}


def check_offsets(doc: Doc, source: Source | None) -> None:
    """Refuse a document whose spans or phrases are not where they claim to be."""
    items: list[Span | Phrase] = [*unfolded(doc).spans, *doc.phrases]
    for item in items:
        is_inside = 0 <= item.start < item.end <= len(doc.text)
        if not (is_inside and item.text.strip() and doc.text[item.start : item.end] == item.text):
            raise DataError(
                f"{item.text[:60]!r} is blank, or is not at {item.start} to {item.end} in the "
                "text; mend the span",
                source,
            )


def in_order(spans: Iterable[Span]) -> list[Span]:
    """Sort by start, the outer span first, and an entity before the word that it coincides with."""
    return sorted(spans, key=lambda span: (span.start, -span.end, is_plain_word(span)))


def outermost(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """Split spans into a disjoint set, and those that an earlier or outer one overlaps."""
    kept: list[Span] = []
    covered: list[Span] = []
    for span in in_order(spans):
        (covered if kept and span.start < kept[-1].end else kept).append(span)
    return kept, covered


def overlapping_runs(stretches: Iterable[_Stretch]) -> list[list[_Stretch]]:
    """Divide tuples of (start, end, ...), in order of start, into runs that overlaps join."""
    runs: list[list[_Stretch]] = []
    reach = 0
    for each in stretches:
        if each[0] >= reach:
            runs.append([])
        runs[-1].append(each)
        reach = max(reach, each[1])
    return runs
