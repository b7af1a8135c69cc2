"""Unite what several sources found in one text. Each character gets the most specific label.

From the most specific to the least: a user's rules, checked forms, labels of the user's own model,
those of the model of personal data, a general model's entities, and repeats. A less specific source
fills in around a more specific one, so nothing that any source found is left showing.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

from spanwise.redaction.defaults import is_person
from spanwise.redaction.edges import fitted, trimmed
from spanwise.redaction.evidence import CUED, Form, with_model
from spanwise.redaction.forms import KINDS
from spanwise.redaction.stretches import Stretch, merged, outside

Peak = Callable[[int, int], tuple[float, str | None]]
"""Gives the probability and the label of a model's likeliest unit between two offsets."""

_GENERAL = {"ORG", "LOC", "GPE", "FAC", "NORP", "MISC", "DATE", "CARDINAL", "PLACE"}
_CUE_WORDS = {*KINDS, "ITIN", "DOB", "CVV", "CVC", "PIN", "ID", "API", "MFA"}
"""A general model takes these for organisations, but they only say what the next words are."""
_HOLDERS = {"SECRET", "URL", "ID", "USERNAME"}
"""Something that looks like a number of a fixed form may be only a part of one of these."""
_SHORT_WORDS: dict[str | None, re.Pattern[str]] = {
    "PERSON": re.compile(r" (\w{1,5})\.? "),
    "PER": re.compile(r" (\w{1,5})\.? "),
    "ADDRESS": re.compile(r",? (\w{1,5})[.,]? "),
}
_BRIDGE_SHARE = 0.25
_GLUE = re.compile(r"[-_./+=?&%:@]{0,3}")


def judged(forms: Iterable[Form], peak: Peak | None, threshold: float) -> Iterator[Stretch]:
    """The forms that are likely enough. The model has a say in those that are not certain."""
    for form in forms:
        start, end, label, probability = form
        if probability < CUED and peak is not None:
            own, name = peak(start, end)
            probability = with_model(form, own)
            label = name if name and own >= 0.5 and name not in _GENERAL else label
        if probability >= threshold:
            yield Stretch(start, end, label, probability, (start, end))


def bridged(likely: list[Stretch], peak: Peak, threshold: float, text: str) -> list[Stretch]:
    """Join two parts of a name or an address across one short word that is not too unlikely."""
    joined = likely[:1]
    for each in likely[1:]:
        earlier, word = joined[-1], _SHORT_WORDS.get(each.label)
        gap = word and earlier.label == each.label and word.fullmatch(text, earlier.end, each.start)
        if gap and peak(*gap.span(1))[0] >= _BRIDGE_SHARE * threshold:
            probability = max(joined.pop().probability, each.probability)
            core = earlier.core[0], each.core[1]
            each = Stretch(earlier.start, each.end, each.label, probability, core)
        joined.append(each)
    return joined


def around_forms(
    forms: list[Stretch], likely: list[Stretch], peak: Peak, text: str
) -> list[Stretch]:
    """Merged ``forms``, and what the model found beside them, under the label that it has there."""
    if not forms:
        return fitted(likely, text)
    rest, whole = list(outside(likely, forms, text)), set(likely)
    for at, part in enumerate(rest):
        if part not in whole:
            probability, label = peak(part.start, part.end)
            rest[at] = part._replace(label=label or part.label, probability=probability)
    rest = list(beside(fitted(rest, text), forms, text))
    united: list[Stretch] = []
    is_form, was_form = set(forms), False
    for each in sorted([*forms, *rest], key=attrgetter("start")):
        follows_its_like, was_form = was_form == (each in is_form), each in is_form
        if united and not follows_its_like:
            form, other = (each, united[-1]) if was_form else (united[-1], each)
            if _is_one_token(form, other, text[united[-1].end : each.start]):
                start, label = united.pop().start, other.label
                each = Stretch(start, each.end, label, form.probability, (start, each.end))
        united.append(each)
    return united


def _is_one_token(form: Stretch, other: Stretch, between: str) -> bool:
    if other.label == form.label == "PHONE":
        return between in ("", "-", " ") and other.end - other.start < len("555-0132")
    if form.label in ("SECRET", "USERNAME") and between in (":", "@", "://"):
        return False
    is_related = other.label == form.label or other.label in _HOLDERS
    return is_related and between not in (":", "=") and _GLUE.fullmatch(between) is not None


def with_entities(found: list[Stretch], entities: list[Stretch], text: str) -> list[Stretch]:
    """Add a named model's entities. A likely one of its own kinds renames what it holds whole."""
    entities = [
        each
        for each in fitted(entities, text)
        if each.label not in _GENERAL or text[each.start : each.end] not in _CUE_WORDS
    ]
    own = [each for each in entities if each.probability >= 0.5 and each.label not in _GENERAL]
    starts = [each.start for each in own]

    def renamed(stretch: Stretch) -> Stretch:
        at = bisect_right(starts, stretch.start) - 1
        is_held = at >= 0 and own[at].end >= stretch.end and not is_person(own[at].label)
        is_named = stretch.label in KINDS
        return stretch._replace(label=own[at].label) if is_held and not is_named else stretch

    return filled(list(map(renamed, found)), entities, text)


def filled(first: list[Stretch], others: Sequence[Stretch], text: str) -> list[Stretch]:
    """Merged stretches, with what they leave of some ``others``.

    What is left of one joins a stretch of its label that it overlaps: ``Nora`` and ``Nora Vale``.
    """
    if not (first and others):
        return first or merged(others)
    parts = list(first)
    starts, ends = [each.start for each in first], [each.end for each in first]
    for other in merged(others):
        for part in beside([other], first, text):
            start, end, at = part.start, part.end, bisect_right(starts, part.start)
            if at > 0 and first[at - 1].label == other.label and ends[at - 1] > other.start:
                start = starts[at - 1]
            if at < len(first) and first[at].label == other.label and starts[at] < other.end:
                end = ends[at]
            is_joined = (start, end) != part[:2]
            parts.append(
                part._replace(start=start, end=end, core=(start, end)) if is_joined else part
            )
    return merged(parts)


def beside(stretches: list[Stretch], taken: list[Stretch], text: str) -> Iterator[Stretch]:
    """What ``taken`` leaves of each stretch, without the punctuation at which it is cut."""
    whole = set(stretches)
    for part in outside(stretches, taken, text):
        yield from [part] if part in whole else trimmed(part, text)
