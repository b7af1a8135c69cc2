"""Find label and intent names that look like typing mistakes, or occur only in the dev data."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spanwise.doc import Doc, is_plain_word
from spanwise.errors import Source
from spanwise.formats.options import quote
from spanwise.labelling.audit.report import Case, Finding

_TYPO_LENGTHS = range(5, 100)
"""Shorter names that differ by a letter, such as DATE and RATE, are mostly meant to."""
_ABBREVIATION_LENGTHS = (3, 4)


class _Name(NamedTuple):
    kind: str
    text: str


def near_duplicates(docs: Sequence[Doc]) -> Finding:
    """Each name that resembles a commoner one of its kind, at its first place."""
    places = _places(docs)
    commoner: dict[tuple[str, str], _Name] = {}
    cases = []
    for name in sorted(places, key=lambda name: -len(places[name])):
        offered, sought = _keys(name)
        if like := next(
            (commoner[name.kind, k] for k in sought if (name.kind, k) in commoner), None
        ):
            one, other = (f"{quote(each.text)} ({len(places[each]):,})" for each in (name, like))
            cases.append(Case(places[name][0], f"the {name.kind} {one} resembles {other}"))
        for key in offered:
            commoner.setdefault((name.kind, key), name)
    return Finding("names", "Names that may be one, but are learnt apart", cases)


def unseen(docs: Sequence[Doc], dev: Sequence[Doc]) -> Finding:
    known = _places(docs)
    cases = [
        Case(places[0], f"the {name.kind} {quote(name.text)} ({len(places):,})")
        for name, places in _places(dev).items()
        if name not in known
    ]
    return Finding("unseen", "Names in the dev data alone, which no model will predict", cases)


def _places(docs: Iterable[Doc]) -> dict[_Name, list[Source | None]]:
    places = defaultdict(list)
    for doc in docs:
        for span in doc.spans:
            if span.label is not None:
                kind = "word tag" if is_plain_word(span) else "label"
                places[_Name(kind, span.label)].append(doc.source)
        if doc.intent is not None:
            places[_Name("intent", doc.intent)].append(doc.source)
    return places


def _keys(name: _Name) -> tuple[list[str], list[str]]:
    """The keys that a name offers and seeks. It resembles the names that offer what it seeks."""
    folded = unicodedata.normalize("NFKC", name.text).casefold()
    plain = re.sub(r"[\s_.-]", "", folded) or folded
    # Tag sets for words are built of close names, such as NN, NNS and NNP.
    if name.kind == "word tag":
        return [plain], [plain]
    shared = [plain, *_deletions(plain)]
    if len(plain) in _ABBREVIATION_LENGTHS:
        offered, sought = [f"short {plain}"], [f"long {plain}"]
    else:
        offered, sought = [], []
    if folded.isalpha():
        starts = [plain[:length] for length in _ABBREVIATION_LENGTHS if length < len(plain)]
        offered += [f"long {start}" for start in starts]
        sought += [f"short {start}" for start in starts]
    return shared + offered, shared + sought


def _deletions(plain: str) -> Iterator[str]:
    """A name less each one of its letters. Names that are one typing mistake apart share one."""
    if len(plain) in _TYPO_LENGTHS:
        yield from (plain[:i] + plain[i + 1 :] for i in range(len(plain)) if plain[i].isalpha())
