"""Keep the records of a Prodigy export that the annotator accepted."""

from collections.abc import Iterable

from spanwise.errors import DataError, Source
from spanwise.formats.notes import ReadOptions
from spanwise.formats.records.fields import Record

ANSWERS = ("accept", "reject", "ignore")


def accepted(
    records: Iterable[tuple[Record, Source]], reading: ReadOptions
) -> list[tuple[Record, Source]]:
    """Records without an answer are kept too, as is every text that is to be tagged."""
    every = list(records)
    if reading.texts_only:
        return every
    kept = [pair for pair in every if pair[0].get("answer") not in ANSWERS[1:]]
    if len(kept) < len(every):
        answers = [record.get("answer") for record, _ in every]
        counts = f"{answers.count('reject')} rejected and {answers.count('ignore')} ignored"
        first = next(source for record, source in every if record.get("answer") in ANSWERS[1:])
        if not kept:
            raise DataError(f"no record was accepted ({counts}); annotate some", first)
        reading.notes.add(f"{counts} records are left out", first)
    for record, source in kept:
        if record.get("_view_id") == "ner":
            kind = "a yes-or-no answer confirms its own span only, so the text may have others"
            reading.notes.add(kind, source)
    return kept
