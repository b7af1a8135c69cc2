"""Count a data set's labels, and run every check that needs no model."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

from spanwise.config import Units
from spanwise.doc import Doc, is_plain_word, unfolded
from spanwise.formats.annotation import standoff
from spanwise.formats.options import Notes, quote
from spanwise.formats.tokens import tags
from spanwise.labelling.audit import duplicates, label_names
from spanwise.labelling.audit.report import Audit, Case, Count, Finding, Kind, Summary
from spanwise.text.align import Aligned, Changes, align
from spanwise.text.concatenation import Splitter
from spanwise.text.units import choose_units, sample_texts


class _EveryChange(Changes):
    def __init__(self) -> None:
        super().__init__()
        self.cases: defaultdict[str, list[Case]] = defaultdict(list)

    def note(self, kind: str, doc: Doc, case: str) -> None:
        self.cases[kind].append(Case(doc.source, case))


def survey(
    docs: Sequence[Doc], dev: Sequence[Doc] | None, notes: Notes, units: Units | None = None
) -> Audit:
    """Count and check labelled data, with the ``notes`` of what reading it changed.

    By default, the ``units`` are chosen from the texts as they are in training.
    """
    docs, held = list(map(unfolded, docs)), list(map(unfolded, dev or []))
    units = units or choose_units(sample_texts(docs))
    has_words = any(doc.words for doc in docs)
    splitter = Splitter(units, units == "characters" and has_words, simplify=False)
    changes = _EveryChange()
    data = [_aligned(doc, splitter, changes) for doc in docs]
    # Dev data is scored as it is, so what training would change in it counts as a miss.
    dev_data = [_aligned(doc, splitter, Changes()) for doc in held]
    findings = [
        *_of_reading(notes),
        *(Finding("alignment", f"{k} in training", cases) for k, cases in changes.cases.items()),
        _unreachable(dev_data),
        _unlabelled([docs, held]),
        label_names.near_duplicates(docs + held),
        duplicates.conflicts(docs + held),
        duplicates.overlap(docs, held),
        label_names.unseen(docs, held),
    ]
    summaries = _summary(data), None if dev is None else _summary(dev_data)
    return Audit(units, *summaries, [finding for finding in findings if finding.cases])


def _aligned(doc: Doc, splitter: Splitter, changes: Changes) -> Aligned:
    layers = [doc.words, doc.entities] if doc.entities and doc.words else [doc.spans]
    return align(doc, layers, splitter, changes)


def _unreachable(data: Sequence[Aligned]) -> Finding:
    cases = []
    for each in data:
        segments = (segment for layer in each.layers for segment in layer)
        kept = {(each.units[s.start][0], each.units[s.end - 1][1], s.name) for s in segments}
        lost = (span for span in each.doc.spans if (span.start, span.end, span.label) not in kept)
        cases += [Case(each.doc.source, quote(span.text)) for span in lost]
    message = "Dev spans that cut a word, or overlap another as only a nested model's can"
    return Finding("alignment", message, cases)


def _unlabelled(sets: Iterable[Sequence[Doc]]) -> Finding:
    bare = (docs for docs in sets if docs and not any(doc.spans or doc.intent for doc in docs))
    cases = [Case(docs[0].source, "check --format and --column") for docs in bare]
    return Finding("unlabelled", "Data without any span or intent", cases)


def _of_reading(notes: Notes) -> Iterator[Finding]:
    for message, cases in notes.cases.items():
        # Alignment finds these too, and says what training does about them.
        if message not in (standoff.INSIDE_A_WORD, standoff.OVERLAPPING):
            kind: Kind = "tags" if message in (tags.STRAY, tags.UNCLOSED) else "reading"
            found = [Case(source, "" if text is None else quote(text)) for source, text in cases]
            yield Finding(kind, message[0].upper() + message[1:], found)


def _summary(data: Sequence[Aligned]) -> Summary:
    docs = [each.doc for each in data]
    entities: defaultdict[str, list[int]] = defaultdict(list)
    words: defaultdict[str, list[int]] = defaultdict(list)
    for each in data:
        starts, ends = [start for start, _ in each.units], [end for _, end in each.units]
        for span in each.doc.spans:
            length = bisect_left(starts, span.end) - bisect_right(ends, span.start)
            (words if is_plain_word(span) else entities)[span.label or ""].append(length)
    lengths = Counter(length for found in (entities or words).values() for length in found)
    return Summary(
        documents=len(docs),
        without_spans=sum(not doc.spans for doc in docs),
        labels=_counts(entities),
        words=_counts(words),
        intents=dict(Counter(sorted(d.intent for d in docs if d.intent is not None)).most_common()),
        lengths=dict(sorted(lengths.items())),
    )


def _counts(lengths: Mapping[str, list[int]]) -> dict[str, Count]:
    ordered = sorted(lengths.items(), key=lambda item: (-len(item[1]), item[0]))
    return {label: Count(len(found), median(found), max(found)) for label, found in ordered}
