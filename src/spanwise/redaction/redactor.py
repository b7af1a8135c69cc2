"""``Redactor``: find the personal data in texts, and put stand-ins in its place."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from os import PathLike

from spanwise.doc import Doc
from spanwise.redaction.edits import Record, Redacted, as_piece
from spanwise.redaction.finder import Finder
from spanwise.redaction.stand_ins import StandIns
from spanwise.redaction.stretches import Stretch
from spanwise.rules.dictionary import Entries, compiled
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.tagging import load
from spanwise.tagging.model import READ_AHEAD, Model, in_blocks, refuse_table

Found = list[list[Stretch]]
"""What is to be hidden in each piece of a record."""


class Redactor:
    """Hides personal data. See ``Model.redact`` for the settings."""

    def __init__(
        self,
        model: Model | str | PathLike[str],
        labels: Iterable[str] | None = None,
        threshold: float | None = None,
        dictionary: Entries | None = None,
        stand_ins: str = "label",
        *,
        builtin: bool | Iterable[str] = True,
        regions: Iterable[str] = PHONE_REGIONS,
    ) -> None:
        settings = model, labels, threshold, (rules := compiled(dictionary)), stand_ins
        self._rebuilt = partial(Redactor, *settings, builtin=builtin, regions=regions)
        model = model if isinstance(model, Model) else load(model)
        parts = model._tag, model._featurizer
        self._finder = Finder(*parts, labels, threshold, rules, builtin, regions)
        self._numbered = stand_ins == "numbered"
        self.forget()

    def __reduce__(self) -> tuple[object, ...]:
        return self._rebuilt, ()

    def __call__(self, text: str) -> Redacted:
        """Redact one string, of any length."""
        return self.redact_records([[text]])[0][0]

    def pipe(
        self, texts: Iterable[str | Doc], *, read_ahead: int = READ_AHEAD
    ) -> Iterator[Redacted]:
        """Redact many texts lazily and in order, reading up to ``read_ahead`` before it answers."""
        refuse_table(texts)
        blocks = ([[doc.text] for doc in block] for block in in_blocks(texts, read_ahead))
        return (result for block in blocks for [result] in self.redact_records(block))

    def redact_records(self, records: Sequence[Record]) -> list[list[Redacted]]:
        """Redact each piece of each record: ``find``, and then ``replace``."""
        return self.replace(records, self.find(records))

    def find(self, records: Sequence[Record]) -> list[Found]:
        """What to hide in each record. This changes nothing, so another process may do it."""
        pieces = [as_piece(piece) for record in records for piece in record]
        owners = [number for number, record in enumerate(records) for _ in record]
        contexts = [f"{piece.field}: " if piece.field else "" for piece in pieces]
        texts = [context + piece.text for context, piece in zip(contexts, pieces, strict=True)]
        found = map(_after, self._finder(texts, owners), map(len, contexts))
        return [[next(found) for _ in record] for record in records]

    def replace(self, records: Sequence[Record], found: Sequence[Found]) -> list[list[Redacted]]:
        """Choose a stand-in for each thing that ``find`` gave. Numbers are given out in order."""
        return [
            [
                Redacted.of(text, self._stand_ins.edits(text, stretches))
                for (text, _), stretches in zip(map(as_piece, record), own, strict=True)
            ]
            for record, own in zip(records, found, strict=True)
        ]

    def forget(self) -> None:
        """Start the stand-ins anew, so that later texts say nothing of earlier ones."""
        self._stand_ins = StandIns(numbered=self._numbered)


def _after(stretches: list[Stretch], origin: int) -> list[Stretch]:
    def moved(*offsets: int) -> tuple[int, int]:
        start, end = (max(offset - origin, 0) for offset in offsets)
        return start, end

    return [
        Stretch(*moved(each.start, each.end), each.label, each.probability, moved(*each.core))
        for each in stretches
        if each.end > origin
    ]
