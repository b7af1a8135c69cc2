"""Keep the records of a Prodigy export that the annotator accepted."""

from collections.abc import Iterable

from spanwise.errors import DataError, Source
from spanwise.formats.options import ReadOptions
from spanwise.formats.records.fields import Record

REFUSALS = ("reject", "ignore")


def answer_of(record: Record) -> str | None:
    answer = record.get("answer")
    word = answer.strip().lower() if isinstance(answer, str) else None
    return word if word in ("accept", *REFUSALS) else None


def accepted(
    records: Iterable[tuple[Record, Source]], reading: ReadOptions
) -> list[tuple[Record, Source]]:
    """Records without an answer are kept too, as is every text that is to be tagged."""
    every = list(records)
    if reading.texts_only:
        return every
    answers = [answer_of(record) for record, _ in every]
    kept = [pair for pair, answer in zip(every, answers, strict=True) if answer not in REFUSALS]
    if len(kept) < len(every):
        counts = f"{answers.count('reject')} rejected and {answers.count('ignore')} ignored"
        first = next(source for record, source in every if answer_of(record) in REFUSALS)
        if not kept:
            raise DataError(f"no record was accepted ({counts}); annotate some", first)
        reading.notes.add(f"{counts} records are left out", first)
    for record, source in kept:
        if record.get("_view_id") == "ner":
            kind = "a yes-or-no answer confirms its own span only, so the text may have others"
            reading.notes.add(kind, source)
    return kept
