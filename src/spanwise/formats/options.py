"""The options of readers and writers, and the warnings that they collect."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from spanwise.errors import DataError, DataWarning, Source, located
from spanwise.errors import quote as quote


@dataclass(slots=True)
class Notes:
    """Counts each kind of change, to give one warning a kind, with the first place.

    ``cases`` holds each kind's first place and example, or with ``keeps_all`` every one.
    ``faults`` holds the bad spans, while they are being collected.
    """

    keeps_all: bool = False
    cases: dict[str, list[tuple[Source | None, str | None]]] = field(default_factory=dict)
    faults: list[DataError] | None = None
    _counts: Counter[str] = field(default_factory=Counter)

    def add(self, kind: str, source: Source | None, example: str | None = None) -> None:
        self._counts[kind] += 1
        if self.keeps_all or kind not in self.cases:
            self.cases.setdefault(kind, []).append((source, example))

    def refuse(self, fault: DataError) -> None:
        """Raise the error of a bad span, or keep it for later so that the reader can go on."""
        if self.faults is None:
            raise fault
        self.faults.append(fault)

    @contextmanager
    def collecting(self, *, skip: bool) -> Iterator[None]:
        """List all bad spans at the end: in one error, or with ``skip`` in one warning."""
        faults = self.faults = []
        try:
            yield
        finally:
            self.faults = None
        if not faults:
            return
        faults.sort(key=lambda x: (x.source.path, x.source.line or 0) if x.source else ("", 0))
        lines, remedies = [], set()
        for fault in faults:
            cause, _, remedy = str(fault).rpartition("; ")
            lines.append(cause if cause and (skip or remedy in remedies) else str(fault))
            remedies.add(remedy)
        count = "1 bad span is" if len(faults) == 1 else f"{len(faults):,} bad spans are"
        if skip:
            warnings.warn("\n".join([f"{count} left out:", *lines]), DataWarning, stacklevel=2)
            return
        advice = f"{count} listed. To go on without, add --skip-bad (skip_bad=True in Python)."
        error = DataError("\n".join([*lines, advice]))
        error.source = faults[0].source
        raise error

    def warn(self) -> None:
        for kind, count in self._counts.items():
            source, example = self.cases[kind][0]
            message = kind if example is None else f"{kind}: {quote(example)}"
            if count > 1:
                message += f" (the first of {count})"
            warnings.warn(located(message, source), DataWarning, stacklevel=3)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What every reader is given besides its lines.

    ``report_unread`` warns of annotation that a document has no place for, and
    ``report_lifting`` of non-projective trees, whose phrases come from lifted arcs.
    ``are_predictions`` says that the file is a system's output, in which a tag column may rightly
    mark nothing. ``texts_only`` says that the texts are to be tagged, so none needs annotations.
    ``tag_names`` are the names of tags or labels that the file gives as numbers, from 0.
    ``skip_bad`` leaves bad spans out, where they would be an error.
    """

    encoding: str = "utf-8"
    column: int | None = None
    report_lifting: bool = False
    report_unread: bool = False
    are_predictions: bool = False
    texts_only: bool = False
    tag_names: Sequence[str] | None = None
    skip_bad: bool = False
    notes: Notes = field(default_factory=Notes)

    def tag_name(self, number: int, source: Source) -> str:
        if self.tag_names is None:
            raise DataError(
                f"the tag {quote(number)} is a number, and needs its name; list the names in order"
                ", as in spanwise convert FILE --tag-names O,B-PER,I-PER --output NEW.jsonl, or "
                "give tag_names= to spanwise.read",
                source,
            )
        if not 0 <= number < len(self.tag_names):
            last = len(self.tag_names) - 1
            message = f"the tag {quote(number)} has no name, as the names are for 0 to {last}"
            raise DataError(f"{message}; give --tag-names all of them", source)
        return self.tag_names[number]

    def unread(self, what: str, places: Iterable[Source]) -> None:
        """Note the first of the places that hold ``what``, if there is one and it is asked for."""
        if self.report_unread and (place := next(iter(places), None)):
            self.notes.add(f"{what} are not read, so they are left out", place)


@dataclass(frozen=True, slots=True)
class WriteOptions:
    """What every writer is given besides its documents."""

    scheme: str = "iob2"
    notes: Notes = field(default_factory=Notes)
