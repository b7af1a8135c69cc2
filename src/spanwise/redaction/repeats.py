"""Find the other mentions, in the same record, of what is surely to be hidden there."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from spanwise.redaction.defaults import is_person
from spanwise.redaction.mentions import Mentions
from spanwise.redaction.stretches import Stretch

_LONGEST = 256
_WORD = re.compile(r"[^\W\d_]{3,}")
_NO_NAMES = {
    "The",
    "Mrs",
    "Miss",
    "Prof",
    "Doctor",
    "Sir",
    "Herr",
    "Frau",
    "Van",
    "Von",
    "Der",
    "Del",
}
_QUICK_SEARCHES = 32


def repeats(texts: Sequence[str], hidden: Sequence[Sequence[Stretch]]) -> list[list[Stretch]]:
    """For each text of one record, the mentions that its ``hidden`` stretches do not hold yet."""
    sources: dict[str, Stretch] = {}
    for text, stretches in zip(texts, hidden, strict=True):
        for stretch in stretches:
            for mention in mentions(stretch, text):
                sources.setdefault(mention, stretch)
    if len(sources) <= _QUICK_SEARCHES:  # most records repeat nothing, which is quick to see
        whole = "\n".join(texts)
        pairs = zip(texts, hidden, strict=True)
        gone = "\n".join(text[each.start : each.end] for text, own in pairs for each in own)
        sources = {key: each for key, each in sources.items() if whole.count(key) > gone.count(key)}
    if not sources:
        return [[] for _ in texts]
    known = Mentions[Stretch]()
    for mention, stretch in sources.items():
        known.add(mention, stretch)
    return [_uncovered(known, text, own) for text, own in zip(texts, hidden, strict=True)]


def mentions(stretch: Stretch, text: str) -> list[str]:
    """Its core, and for a person, each capitalised word of it: ``Vale`` for ``Nora Vale``.

    Each may be in capitals, and a core of several words in lower case.
    """
    core = text[slice(*stretch.core)]
    if stretch.probability < 0.5 or not _is_distinctive(core):
        return []
    found = [core]
    if is_person(stretch.label):
        words = (word.title() if core.isupper() else word for word in _WORD.findall(core))
        found += (word for word in words if word[0].isupper() and word not in _NO_NAMES)
    return [*found, *map(str.upper, found), *[core.lower()] * (" " in core)]


def _is_distinctive(mention: str) -> bool:
    """An initial or a short number recurs by chance."""
    if len(mention) > _LONGEST:
        return False
    return sum(map(str.isalnum, mention)) >= 4 or sum(map(str.isalpha, mention)) >= 2


def _uncovered(known: Mentions[Stretch], text: str, hidden: Sequence[Stretch]) -> list[Stretch]:
    starts, found = [each.start for each in hidden], []
    for start, end, source in known.find(text):
        at = bisect_right(starts, start) - 1
        if at < 0 or hidden[at].end < end:
            found.append(Stretch(start, end, source.label, source.probability, (start, end)))
    return found
