"""Show the result of a check of labelled data in the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from spanwise.errors import located
from spanwise.formats.options import quote
from spanwise.labelling.audit import Audit, Count, Disagreement, Finding, Summary, Suspect
from spanwise.views.safety import inert
from spanwise.views.scores import number_table

_BINS = ((0, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, 32))
_EXCERPT = 110


def tables(audit: Audit) -> Iterator[RenderableType]:
    """The counts of documents, labels, intents and lengths."""
    sets = {"Data": audit.data} | ({} if audit.dev is None else {"Dev": audit.dev})
    sizes = [{"All": s.documents, "Without spans": s.without_spans} for s in sets.values()]
    yield _table("Documents", list(sets), sizes)
    for title, field in (("Label", "labels"), ("Word tag", "words")):
        counts: list[dict[str, Count]] = [getattr(summary, field) for summary in sets.values()]
        if any(counts):
            totals = [{name: each.count for name, each in found.items()} for found in counts]
            yield _table(title, list(sets), totals, counts[0])
    if any(summary.intents for summary in sets.values()):
        yield _table("Intent", list(sets), [summary.intents for summary in sets.values()])
    if any(summary.lengths for summary in sets.values()):
        yield _table(f"Length in {audit.units}", list(sets), _binned_lengths(list(sets.values())))


def lines(audit: Audit, top: int) -> Iterator[Text]:
    """Each finding with its first ``top`` cases, and as many suspects."""
    for finding in audit.findings:
        yield from _finding(finding, top)
        yield Text()
    count = len(audit.findings)
    yield Text(f"Kinds of fault found: {count}." if count else "No faults found.", "bold")
    if audit.suspects is not None:
        yield Text()
        yield from _suspects(audit.suspects, top)


def _table(
    title: str,
    headings: list[str],
    columns: Sequence[Mapping[str, int]],
    lengths: Mapping[str, Count] | None = None,
) -> Table:
    table = number_table(title, headings + ["Median length", "Longest"] * (lengths is not None))
    for name in dict.fromkeys(name for column in columns for name in column):
        cells = [f"{column.get(name, 0):,}" for column in columns]
        if lengths and name in lengths:
            cells += [f"{lengths[name].median_length:g}", f"{lengths[name].longest:,}"]
        table.add_row(Text(inert(name) or "(none)"), *cells)
    return table


def _binned_lengths(summaries: list[Summary]) -> list[dict[str, int]]:
    longest = max(length for summary in summaries for length in summary.lengths)
    bands = [band for band in (*_BINS, (_BINS[-1][1] + 1, longest)) if band[0] <= longest]
    names = [str(high) if max(low, 1) == high else f"{low} to {high}" for low, high in bands]
    return [
        {
            name: sum(count for length, count in summary.lengths.items() if low <= length <= high)
            for name, (low, high) in zip(names, bands, strict=True)
        }
        for summary in summaries
    ]


def _finding(finding: Finding, top: int) -> Iterator[Text]:
    yield Text(f"{finding.message}: {len(finding.cases):,}", "bold")
    for source, detail in finding.cases[:top]:
        yield Text("  " + inert(located(detail, source).removesuffix(": ")))
    yield from _rest(len(finding.cases) - top)


def _suspects(suspects: list[Suspect], top: int) -> Iterator[Text]:
    yield Text(f"Documents that the model disputes, the surest first: {len(suspects):,}", "bold")
    for suspect in suspects[:top]:
        dispute = suspect.disputes[0]
        start = max(dispute.start - _EXCERPT // 2, 0) if len(suspect.text) > _EXCERPT else 0
        excerpt = ("…" if start else "") + quote(suspect.text[start:], _EXCERPT)
        yield Text(f"  {suspect.score:.3f}  {inert(located(excerpt, suspect.source))}")
        yield Text(f"         {inert(_dispute(dispute))}")
    yield from _rest(len(suspects) - top)


def _dispute(dispute: Disagreement) -> str:
    data, model = (
        ", ".join(_span(text, label, dispute.is_intent) for text, label in side) or "no span"
        for side in (dispute.data, dispute.model)
    )
    return f"the data has {data}; the model has {model}"


def _span(text: str, label: str | None, is_intent: bool) -> str:
    if is_intent:
        return f"the intent {label}"
    return quote(text) if label is None else f"{quote(text)} as {label}"


def _rest(count: int) -> Iterator[Text]:
    if count > 0:
        yield Text(f"  and {count:,} more, which --top or --json shows", "dim")
