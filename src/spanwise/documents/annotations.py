"""Keep the spans and tokens of a labelled record true to its text when that is rewritten."""

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, Any, Self

from spanwise.formats.spacing import align, join

if TYPE_CHECKING:
    from spanwise.redaction.edits import Redacted

Path = tuple[str | int, ...]
_LISTS = ("spans", "entities", "label", "labels", "phrases", "tokens", "words")


class Annotations:
    """The values of a record that copy its ``text`` or count its characters.

    They are not read on their own, but follow the text. A record that has only tokens is read as
    their text, and ``key`` is the field that this stands for.
    """

    def __init__(self, text: str, key: str) -> None:
        self.text, self.key = text, key
        self._copies: dict[Path, tuple[int, int]] = {}
        self._starts: dict[Path, int] = {}
        self._ends: dict[Path, int] = {}

    @classmethod
    def of(cls, record: object) -> Self | None:
        if not isinstance(record, dict) or record.keys().isdisjoint(_LISTS):
            return None
        text, tokens = record.get("text"), record.get("tokens")
        words = tokens if isinstance(tokens, list) and {*map(type, tokens)} == {str} else []
        if isinstance(text, str):
            own, offsets = cls(text, "text"), align(words, text) if words else None
            own._add_lists(record, ())
        else:
            joined, offsets = join(words, set())
            own = cls(joined, "tokens")
        own._copies |= {("tokens", at): token for at, token in enumerate(offsets or ())}
        if not (own._copies or own._starts):
            return None
        if isinstance(text, str):
            own._copies["text",] = 0, len(text)
        return own

    def follows(self, path: Path) -> bool:
        path = _in_record(path)
        return path in self._copies or path in self._starts or path in self._ends

    def moved(self, path: Path, new: "Redacted") -> str | int:
        """The new value. A stretch that touches a stand-in takes in the whole of it."""
        if (path := _in_record(path)) in self._copies:
            start, end = self._copies[path]
            return new.text[_start(start, new) : _end(end, new)]
        return (
            _start(self._starts[path], new) if path in self._starts else _end(self._ends[path], new)
        )

    def _add_lists(self, holder: dict[str, Any], path: Path) -> None:
        for key in _LISTS:
            for at, item in enumerate(items if isinstance(items := holder.get(key), list) else ()):
                if isinstance(item, dict):
                    self._add(item, (*path, key, at), "start", "end")
                    self._add_lists(item, (*path, key, at))
                elif isinstance(item, list):
                    self._add(dict(enumerate(item)), (*path, key, at), 0, 1)

    def _add(self, item: dict[Any, Any], path: Path, first: str | int, last: str | int) -> None:
        start, end = item.get(first), item.get(last)
        if not (type(start) is int and type(end) is int and 0 <= start < end <= len(self.text)):
            return
        if item.get("text") == self.text[start:end]:
            self._copies[*path, "text"] = start, end
        elif item.get("text") is not None:  # These numbers count something else.
            return
        self._starts[*path, first], self._ends[*path, last] = start, end


def _in_record(path: Path) -> Path:
    """Without the record's index in an array."""
    return path[1:] if isinstance(path[0], int) else path


def _start(offset: int, new: "Redacted") -> int:
    before = bisect_right(new.edits, offset, key=lambda edit: edit.end)
    following = [edit.start for edit in new.edits[before : before + 1]]
    return min([offset, *following]) + _growth(new, before)


def _end(offset: int, new: "Redacted") -> int:
    begun = bisect_left(new.edits, offset, key=lambda edit: edit.start)
    return max(offset, new.edits[begun - 1].end if begun else 0) + _growth(new, begun)


def _growth(new: "Redacted", count: int) -> int:
    return sum(len(edit.stand_in) - (edit.end - edit.start) for edit in new.edits[:count])
