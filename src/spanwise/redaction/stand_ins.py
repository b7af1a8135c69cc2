"""Choose what takes the place of each hidden stretch: its label, a number, or a fake value."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from os import PathLike

from spanwise.errors import ConfigError
from spanwise.redaction.edits import Edit, Redacted
from spanwise.redaction.key import Entries, Entry, Key
from spanwise.redaction.restoring import Reader, place_of, restored
from spanwise.redaction.stretches import Stretch
from spanwise.rules.search_form import SearchedText
from spanwise.rules.validators import compact
from spanwise.text.normalise import composed

STYLES = ("label", "numbered", "fake")
UNLABELLED = "REDACTED"
LITERAL = "LITERAL"
"""The label of text that only looks like a stand-in which somebody already has."""
_NUMBERS = ("CARD", "CN_ID", "IBAN", "ID", "PHONE", "SSN")
_EXACT = ("SECRET", "URL", LITERAL)
_TRIES = 60
_SEEDS = "FAKE"
"""The name under which the key counts the tries at fake values."""

Texts = Sequence[tuple[str, Sequence[Stretch]]]
"""The pieces of a record, each with what is to be hidden in it."""
_Recent = dict[tuple[str, str | None], Entry]
"""The entries of values that were lately met, by their text and label. An entry never changes."""
_MOST_RECENT = 20_000


class StandIns:
    """Gives the same stand-in to the same value in every text, unless the ``style`` is ``label``.

    Case, spacing and a number's punctuation make no difference, nor does a later mention's label.
    ``labels`` are those that stretches may have.
    """

    def __init__(self, style: str, key: str | PathLike[str] | None, labels: Iterable[str]) -> None:
        if style not in STYLES:
            raise ConfigError(f"stand_ins is {style!r:.40}. Choose from {', '.join(STYLES)}.")
        self._is_fake, self._reader = style == "fake", Reader()
        self._recent: _Recent = {}
        self._key = None if style == "label" and key is None else Key(key)
        self._labels = [*map(written, labels), UNLABELLED, LITERAL] if self._key else []

    def replace(self, records: Sequence[Texts]) -> list[list[Redacted]]:
        """Each piece with its stand-ins. The key holds them before this returns."""
        if self._key is None:
            return [[_labelled(*piece) for piece in record] for record in records]
        try:
            with self._key.opened() as entries:
                self._reader.catch_up(entries, self._labels)
                chooser = _FakeChooser if self._is_fake else _Chooser
                recent = self._recent = self._recent if len(self._recent) < _MOST_RECENT else {}
                return [chooser(each, entries, self._reader, recent).results() for each in records]
        except BaseException:
            self._reader, self._recent = Reader(), {}  # They may know what the key never got.
            raise

    def restore(self, text: str) -> str:
        if self._key is None:
            raise ConfigError(
                "Stand-ins such as [PERSON] cannot be turned back. Give the redactor a key, or "
                'stand_ins="numbered" or "fake".'
            )
        with self._key.opened() as entries:
            return restored(text, self._reader, entries).text


class _Chooser:
    """Numbers the values of one record."""

    is_fake = False

    def __init__(self, record: Texts, entries: Entries, reader: Reader, recent: _Recent) -> None:
        self._record, self._entries, self._reader, self._recent = record, entries, reader, recent

    def results(self) -> list[Redacted]:
        pieces = [
            (text, sorted([*own, *self._lookalikes(text, own)]))
            if self._reader.may_find(text)
            else (text, own)
            for text, own in self._record
        ]
        return [self._redacted(text, own) if own else Redacted(text, []) for text, own in pieces]

    def _lookalikes(self, text: str, stretches: Sequence[Stretch]) -> Iterator[Stretch]:
        """Text that reads as a stand-in must not be restored to someone's name.

        If nobody has that stand-in, it is reserved and the text stays. Otherwise it is hidden too.
        """
        edges = [0, *(edge for each in stretches for edge in each[:2]), len(text)]
        for origin, stop in islice(pairwise(edges), 0, None, 2):
            for start, end, stand_in, label in self._reader.find(text[origin:stop]):
                if (entry := self._entries.of_stand_in(stand_in)) is None:
                    self._entries.add(Entry(stand_in, label, None), None, is_fake=False)
                elif entry.original is not None:
                    kind = LITERAL if stand_in.startswith("[") else label
                    yield Stretch.certain(origin + start, origin + end, kind)

    def _redacted(self, text: str, stretches: Sequence[Stretch]) -> Redacted:
        edits, respelt = [], {}
        for number, (start, end, label, score, _) in enumerate(stretches):
            if (entry := self._recent.get(value := (text[start:end], label))) is None:
                entry = self._recent[value] = self._entry(text[start:end], written(label))
            edits.append(Edit(start, end, label or UNLABELLED, score, entry.stand_in))
            if entry.original != text[start:end]:
                respelt[number] = text[start:end]
        result = Redacted.of(text, edits)
        spans = result.stand_in_spans() if respelt else []
        for number, original in respelt.items():
            if place := place_of(result.text, spans[number].start, spans[number].end):
                self._entries.add_spelling(place, original)
        return result

    def _entry(self, original: str, label: str) -> Entry:
        identity = _identity(original, label)
        if (entry := self._entries.of_value(original, identity, is_fake=self.is_fake)) is None:
            entry = Entry(self._new(original, label), label, original)
            self._entries.add(entry, identity, is_fake=self.is_fake)
            if self.is_fake:
                self._reader.add_fake(entry)
        return entry

    def _new(self, original: str, label: str) -> str:
        while self._entries.of_stand_in(new := f"[{label}_{self._entries.next_number(label)}]"):
            pass
        return new


class _FakeChooser(_Chooser):
    """Gives plausible values, and numbers those of which no plausible one is to be had.

    Each word of a name has its own fake, so that a reply to ``Dear Alice`` can be restored too.
    """

    is_fake = True
    _surnames: Collection[str] = ()

    @cached_property
    def _folded(self) -> str:
        return "\n".join(text for text, _ in self._record).casefold()

    def _new(self, original: str, label: str) -> str:
        from spanwise.redaction import fakes  # Faker is slow to import

        words = fakes.words_of_name(original, label)
        if len(words) > 1:
            self._surnames = words[1:]
        for attempt in range(_TRIES if fakes.has_maker(label) else 0):
            # The seed is a count, as one that came from the original would give that away.
            seed = f"{label} {self._entries.next_number(_SEEDS)}"
            if words and words != [original]:
                new = fakes.name_of(original, lambda word: self._word(word, label), seed)
            else:
                new = fakes.fake(
                    original, label, seed, attempt, is_surname=original in self._surnames
                )
            if self._is_free(new):
                return new
        return super()._new(original, label)

    def _word(self, word: str, label: str) -> str:
        return self._entry(word, label).stand_in

    def _is_free(self, new: str) -> bool:
        """Whether it is nobody's stand-in or original, and the record does not hold it."""
        if self._entries.of_stand_in(new) or new.casefold() in self._folded:
            return False
        return self._entries.of_value(new, new.casefold(), is_fake=True) is None


@lru_cache(maxsize=1024)
def written(label: str | None) -> str:
    """A label as stand-ins have it, in capitals and underscores."""
    return re.sub(r"[\W_]+", "_", label or "").strip("_").upper() or UNLABELLED


def _labelled(text: str, stretches: Sequence[Stretch]) -> Redacted:
    if not stretches:
        return Redacted(text, [])
    edits = [
        Edit(start, end, label or UNLABELLED, score, f"[{written(label)}]")
        for start, end, label, score, _ in stretches
    ]
    return Redacted.of(text, edits)


def _identity(original: str, label: str) -> str:
    """What all spellings of a value have in common. A secret has only one."""
    if label in _EXACT:
        return f"\0{original}"
    plain = composed(SearchedText(original).text, "NFKC")
    return ((label in _NUMBERS and compact(plain)) or " ".join(plain.split())).casefold()
