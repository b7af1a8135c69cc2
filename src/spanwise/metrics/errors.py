"""Classify prediction errors as wrong boundary, wrong label, missed or spurious."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

from spanwise.doc import Doc, Span, overlapping_runs
from spanwise.formats.spacing import visible_places
from spanwise.metrics.calibration import Guess
from spanwise.metrics.items import Item, Items
from spanwise.metrics.scoring import compared


class Kind(Enum):
    BOUNDARY = "Wrong boundary"
    LABEL = "Wrong label"
    MISSED = "Missed"
    SPURIOUS = "Spurious"


# A label, or the reason why a span has no partner over the same text.
Outcome = str | Kind | None


@dataclass(frozen=True, slots=True)
class Error:
    """Unmatched spans that belong together. Both lists have offsets into the text of ``doc``."""

    kind: Kind
    doc: Doc
    gold: list[Span]
    predicted: list[Span]


@dataclass(frozen=True, slots=True)
class Analysis:
    """The errors of an evaluation. ``confusion`` counts spans by gold and predicted outcome.

    ``guesses`` are the scored predictions that have a probability.
    """

    errors: list[Error]
    confusion: Counter[tuple[Outcome, Outcome]]
    guesses: list[Guess]


def analyse(gold: Iterable[Doc], predicted: Iterable[Doc], scored: str) -> Analysis:
    """Find and count the errors in the layer that ``scored`` names, as ``Report.scored`` does."""
    truths, guesses, layers = compared(gold, predicted)
    analysis = Analysis([], Counter(), [])
    for (truth, guess), side, other in zip(layers[scored], truths, guesses, strict=True):
        analysis.confusion.update((label, label) for *_, label in (truth & guess).elements())
        scores = other.scores(labelled=scored != "words")
        analysis.guesses.extend(
            Guess(score, item in truth, scored != "entities")
            for item in guess
            if (score := scores.get(item)) is not None and 0 <= score <= 1
        )
        places = visible_places(side.doc.text)
        for kind, missing, extra in _groups(truth - guess, guess - truth):
            wanted = [_span(item, side.doc, places) for item in missing]
            found = [_span(item, side.doc, places, scores.get(item)) for item in extra]
            analysis.errors.append(Error(kind, side.doc, wanted, found))
            if kind is Kind.LABEL:
                analysis.confusion[missing[0][2], extra[0][2]] += 1
            else:
                analysis.confusion.update((label, kind) for *_, label in missing)
                analysis.confusion.update((kind, label) for *_, label in extra)
    return analysis


def _groups(missing: Items, extra: Items) -> Iterator[tuple[Kind, list[Item], list[Item]]]:
    """Group unmatched spans into errors: first those over the same text, then any that overlap."""
    by_bounds = {item[:2]: item for item in extra}
    for item in list(missing):
        if partner := by_bounds.pop(item[:2], None):
            del missing[item], extra[partner]
            yield Kind.LABEL, [item], [partner]
    for run in overlapping_runs(sorted([*missing, *extra], key=lambda item: item[:2])):
        truth, guess = [x for x in run if x in missing], [x for x in run if x in extra]
        if truth and guess:
            yield Kind.BOUNDARY, truth, guess
        else:
            yield from ((Kind.MISSED, [item], []) for item in truth)
            yield from ((Kind.SPURIOUS, [], [item]) for item in guess)


def _span(item: Item, doc: Doc, places: list[int], score: float | None = None) -> Span:
    """Put an item, which counts visible characters only, back into the gold text."""
    start, end = places[item[0]], places[item[1] - 1] + 1
    return Span(start, end, item[2], doc.text[start:end], score)
