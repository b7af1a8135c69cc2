"""Read the keys of JSON and of dictionaries, most of which only name a field."""

import re
from collections.abc import Callable, Iterable

from spanwise.redaction.edits import Piece
from spanwise.redaction.stretches import Stretch

_SURE = 0.8
_DIGIT, _JOINT = re.compile(r"\d"), re.compile("[-_]")
_MOST_REMEMBERED = 100_000
_ORDINARY = re.compile(
    "[a-z]{1,2}|jan|mar|april|apr|may|june?|july|august|bill|grant|mark|max|min|len|lemma|page"
)
"""These are people's names too, but as keys they are far more often what a programmer chose."""

Find = Callable[[list[list[Piece]]], list[list[list[Stretch]]]]


class FieldNames:
    """Reads each distinct key once and alone, so that it fares alike in every record.

    To hide a field's name breaks the programs that read it, so only a sure finding counts.
    """

    def __init__(self, find: Find) -> None:
        self._find, self._known = find, dict[str, list[Stretch]]()

    def __call__(self, keys: Iterable[str]) -> dict[str, list[Stretch]]:
        """What to hide in each of the keys."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        known = self._known
        new = [key for key in dict.fromkeys(keys) if key not in known]
        if not new:
            return known
        # Words joined by underscores look like a user name, so they must be sure when parted too.
        parted = [key if _DIGIT.search(key) else _JOINT.sub(" ", key) for key in new]
        found = self._find([[Piece(text)] for text in (*new, *parted)])
        for key, [own], [other] in zip(new, found, found[len(new) :], strict=False):
            is_agreed = any(each.probability >= _SURE for each in other)
            known[key] = [e for e in own if e.probability >= 1 or (is_agreed and _is_sure(e, key))]
        return known


def _is_sure(stretch: Stretch, key: str) -> bool:
    """A model takes many a long word for a secret, so here those are known only by their form."""
    is_ordinary = _ORDINARY.fullmatch(key[stretch.start : stretch.end].lower())
    return stretch.probability >= _SURE and stretch.label != "SECRET" and not is_ordinary
