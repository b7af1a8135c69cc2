"""Parse tags such as ``B-PER``, in any tagging scheme, for files and token classifiers alike."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Label

OUTSIDE = "O"
_TAG = re.compile(r"([BIMELSU])(?:[-_](\S.*))?")
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")
_LOWER_CASE = re.compile(r"([bimelsu])[-_](.+)")
_OTHER_OUTSIDES = {"0", "o", "OUT", "OUTSIDE"}
_AS_IOBES = {"M": "I", "L": "E", "U": "S"}


def parse_tag(tag: str) -> tuple[str, str | None] | None:
    """A tag's prefix, as B, I, E or S, and its label if it has one. ``None`` without a prefix."""
    match = _TAG.fullmatch(tag)
    return match and (_AS_IOBES.get(match[1], match[1]), match[2])


def respell(tags: Collection[str]) -> dict[str, str]:
    """The usual spelling of each tag of a set that writes ``PER-B``, ``b-per``, or ``0`` for ``O``.

    One tag alone is ambiguous, so nothing is respelt unless the whole set follows the convention.
    """
    outside = {OUTSIDE} if OUTSIDE in tags else _OTHER_OUTSIDES.intersection(tags)
    others = [tag for tag in tags if tag not in outside]
    if not others:
        return {}
    usual = dict.fromkeys(outside - {OUTSIDE}, OUTSIDE)
    if all(map(parse_tag, others)):
        return usual
    for pattern, prefix, label in ((_SUFFIXED, 2, 1), (_LOWER_CASE, 1, 2)):
        matches = [match for tag in others if (match := pattern.fullmatch(tag))]
        if len(matches) == len(others):
            return usual | {m[0]: f"{m[prefix].upper()}-{m[label]}" for m in matches}
    return {}


def split_tag(tag: str) -> tuple[str, str]:
    """A classifier's tag as its prefix, which may be empty, and its label."""
    prefix, label = parse_tag(tag) or ("", None)
    return ("", tag) if label is None else (prefix, label)


def roles(tags: Sequence[str], labels: Sequence[Label]) -> NDArray[np.float32]:
    """[3, tags, labels] Whether a tag begins a span, continues one, and lets the span continue."""
    table = np.zeros((3, len(tags), len(labels)), np.float32)
    columns = {label.name: at for at, label in enumerate(labels)}
    for row, tag in enumerate(tags):
        prefix, name = split_tag(tag)
        column = columns[None if tag == OUTSIDE else name]
        prefix = "S" if labels[column].kind != "entity" else prefix or "I"
        table[:, row, column] = prefix in "BS", prefix in "IE", prefix in "BI"
    return table
