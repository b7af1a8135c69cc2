"""Parse tags such as ``B-PER``, in any tagging scheme, for files and token classifiers alike."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from spanwise.jit.arrays import Singles
from spanwise.labels import Label

OUTSIDE = "O"
UNTYPED = "ENTITY"
"""The label of an entity whose tags have a prefix alone."""
_TAG = re.compile(r"([BIMELSU])(?:[-_](\S.*))?")
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")
_LOWER_CASE = re.compile(r"([bimelsu])[-_](.+)")
_OTHER_OUTSIDES = {"0", "o", "OUT", "OUTSIDE"}
_SPECIAL_TOKENS = {"[PAD]", "[CLS]", "[SEP]", "<pad>", "PAD"}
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


def classifier_tags(tags: Sequence[str]) -> list[str]:
    """A classifier's tags in the usual spelling. Prefixes alone are kept only for a segmenter."""
    real = set(tags) - _SPECIAL_TOKENS
    usual = respell(real)
    if "0" in real and OUTSIDE not in real and not any(map(str.isdecimal, real - {"0"})):
        usual["0"] = OUTSIDE
    spelt = {usual.get(tag, tag) for tag in real}
    if OUTSIDE in spelt:
        usual |= dict.fromkeys(_SPECIAL_TOKENS, OUTSIDE)
        if all(map(parse_tag, spelt - {OUTSIDE})):
            usual |= {tag: f"{tag}-{UNTYPED}" for tag in real if is_prefix(tag)}
    return [usual.get(tag, tag) for tag in tags]


def is_prefix(tag: str) -> bool:
    return len(tag) == 1 and parse_tag(tag) is not None


def split_tag(tag: str) -> tuple[str, str]:
    """A classifier's tag as its prefix, which may be empty, and its label."""
    prefix, label = parse_tag(tag) or ("", None)
    return ("", tag) if label is None else (prefix, label)


def roles(tags: Sequence[str], labels: Sequence[Label]) -> Singles:
    """[3, tags, labels] Whether a tag begins a span, continues one, and lets the span continue."""
    table = np.zeros((3, len(tags), len(labels)), np.float32)
    columns = {label.name: at for at, label in enumerate(labels)}
    for row, tag in enumerate(tags):
        prefix, name = split_tag(tag)
        if name not in columns and (parsed := parse_tag(tag)):
            column, prefix = columns[None], parsed[0]  # A segmenter's words have no label.
        else:
            column = columns[None if tag == OUTSIDE else name]
            prefix = "S" if labels[column].kind != "entity" else prefix or "I"
        table[:, row, column] = prefix in "BS", prefix in "IE", prefix in "BI"
    return table
