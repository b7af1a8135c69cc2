"""The labels and width limits that the data calls for, and gold segments fitted to them."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Literal

from spanwise.architecture import WINDOW
from spanwise.labels import Label, LabelKind, is_word
from spanwise.text.align import Aligned, Changes, Segment, with_outside
from spanwise.text.partial import choices_of

_log = logging.getLogger("spanwise")

_NARROWEST_LIMIT = 8
_WIDEST_LIMIT = 128


def plan_labels(
    data: Sequence[Aligned],
    *,
    characters: bool,
    nested: bool,
    max_width: int | Literal["none"] | None,
    earlier: Sequence[Label] = (),
) -> list[Label]:
    """The data's labels with their width limits. An earlier model's labels keep their places."""
    longest = {"word": 1, "entity": 1, "compound": 1}
    found: set[tuple[LabelKind, str | None]] = set()
    for each in data:
        for segment in chain(*each.layers):
            longest[segment.kind] = max(longest[segment.kind], segment.end - segment.start)
            found.update((segment.kind, name) for name in choices_of(segment.name))
    given = WINDOW if max_width == "none" else max_width
    limits = {"outside": 1}
    for kind, width in longest.items():
        before = [label.max_width for label in earlier if label.kind == kind]
        if kind == "word" and not characters:
            limits[kind] = min(max([width, *before]), given or _WIDEST_LIMIT)
        else:  # leave room for a span longer than any seen
            roomy = min(max(_NARROWEST_LIMIT, math.ceil(1.25 * width)), _WIDEST_LIMIT)
            limits[kind] = given or max([roomy, *before])
    limits["compound"] = max(limits["compound"], limits["word"])
    bare = any(len(each.layers) > 1 or not each.is_covered for each in data)
    if not nested and (bare or all(kind == "entity" for kind, _ in found)):
        found.add(("outside", None))
    new = sorted(found, key=lambda key: (key[0] != "outside", key[0], key[1] or ""))
    keys = dict.fromkeys([*((label.kind, label.name) for label in earlier), *new])
    return [Label(kind=kind, name=name, max_width=limits[kind]) for kind, name in keys]


def fit_segments(
    data: Sequence[Aligned],
    labels: Sequence[Label],
    *,
    characters: bool,
    nested: bool,
    changes: Changes,
) -> None:
    """Make each layer's segments a legal path that covers it, and say how many were not.

    An entity that no path can hold becomes outside text. A word, or an entity in data that has no
    outside text, is cut into pieces. With ``nested``, the last layer's gaps are left unfilled.
    """
    limits = {label.kind: label.max_width for label in labels}
    total = unreachable = 0
    for each, segments in ((doc, layer) for doc in data for layer in doc.layers):
        fitted: list[Segment] = []
        for segment in segments:
            unbroken = characters and is_word(segment.kind)
            pieces = list(_pieces(each, segment, limits[segment.kind], unbroken))
            if len(pieces) > 1:
                unreachable += 1
                is_lost = segment.kind == "entity" and (nested or "outside" in limits)
                pieces = [] if is_lost else pieces
                _note_unreachable(each, segment, bool(pieces), changes)
            fitted += pieces
        total += len(segments)
        has_gaps = nested and segments is each.layers[-1]
        segments[:] = fitted if has_gaps else list(with_outside(fitted, len(each.units)))
    widest = max(limits.values())
    _log.info(f"Width limit {widest}: {unreachable:,} of {total:,} gold spans are unreachable.")


def _pieces(each: Aligned, segment: Segment, limit: int, unbroken: bool) -> Iterator[Segment]:
    inner = range(segment.start + 1, segment.end)
    spaces = [at for at in inner if unbroken and each.units[at][0] > each.units[at - 1][1]]
    for start, end in pairwise([segment.start, *spaces, segment.end]):
        for at in range(start, end, limit):
            yield segment._replace(start=at, end=min(at + limit, end))


def _note_unreachable(each: Aligned, segment: Segment, cut: bool, changes: Changes) -> None:
    fate = "cut into pieces" if cut else "learnt as outside text"
    case = f"{each.quote(segment)}, of {segment.end - segment.start} units, is {fate}"
    changes.note("Spans over max_width, or words with a space inside", each.doc, case)
