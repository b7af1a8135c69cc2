"""Correct a model's 18 labels with those that people gave the same text in another scheme."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spanwise import Doc, Span

_PLACE = ("GPE", "LOC", "FAC")
_WORK = ("WORK_OF_ART", "PRODUCT")
_KINDS = {
    r"PER|person.*|Artist|Athlete|OtherPER|Politician|SportsManager|Scientist|Cleric": ("PERSON",),
    r"mention": ("PERSON", "ORG"),
    r"LOC|location": _PLACE,
    r"location_GPE|HumanSettlement": ("GPE", "LOC"),
    r"location_(mountain|bodiesofwater)": ("LOC",),
    r"location_island": ("LOC", "GPE"),
    r"location_other|OtherLOC": ("LOC", "GPE", "FAC"),
    r"location_road.*|building_(airport|sportsfacility)|Station": ("FAC",),
    r"building_.*|Facility": ("FAC", "ORG", "LOC"),
    r"organization_sportsteam|SportsGRP": ("ORG", "GPE"),
    r"organization_sportsleague": ("ORG", "EVENT"),
    r"ORG|group|corporation|organization_.*|MusicalGRP|.*Corp|.*Manufacturer": ("ORG",),
    r"creative-work|art_.*|VisualWork|MusicalWork|ArtWork": _WORK,
    r"WrittenWork": ("WORK_OF_ART", "ORG", "LAW"),
    r"other_award": ("WORK_OF_ART", "EVENT"),
    r"product|product_(?!food).*|Software|Vehicle": ("PRODUCT", "ORG", "WORK_OF_ART"),
    r"event_(?!election).*": ("EVENT",),
    r"other_law": ("LAW",),
}
"""The labels that a corpus's type may be. The first is taken if the model chose none of them."""
_TRUSTED = {"NORP", "LANGUAGE", "DATE"}
"""The corpora call "Czech" a place or a team, which OntoNotes does not."""
_NAMES = {"PERSON", "ORG", "LOC", "FAC"}
_TWEETS = {"btc", "wnut"}
_COMPLETE = {*_TWEETS, "uner", "invented"}
"""These mark every name, even in lower case. The others leave many out."""
_EDGES = re.compile(r"(?i)(?:the\s+)?(.+?)(?:\s*['’]s?)?", re.DOTALL)
_TITLE = re.compile(r"(?:(?:Mrs?|Ms|Dr|Sir|Rev|Prof|President|General|King|Queen)\.? )+(?=\w)")
MENTION = re.compile(r"(?<!\w)@\w+")


def core(span: Span) -> tuple[int, int]:
    """A span's place without a leading "the" or a possessive, on which schemes differ."""
    match = _EDGES.fullmatch(span.text)
    assert match is not None
    return span.start + match.start(1), span.start + match.end(1)


def allowed(kind: str) -> tuple[str, ...]:
    return next((labels for key, labels in _KINDS.items() if re.fullmatch(key, kind)), ())


def reconciled(doc: Doc) -> Doc:
    """``doc.spans`` are the teacher's, and ``doc.meta`` is as ``texts.write`` leaves it.

    The teacher errs no more often than Few-NERD does, which therefore only fills its gaps.
    """
    corpus, own, spans = doc.meta["corpus"], list(_marks(doc)), list(doc.spans)
    if corpus in _COMPLETE:
        spans = [span for span in spans if span.label not in _NAMES or _overlapping(span, own)]
    for mark in own:
        rivals, labels = _overlapping(mark, spans), allowed(mark.label)
        if rivals and corpus == "fewnerd":
            continue
        label = rivals[0].label if len(rivals) == 1 and rivals[0].label in labels else labels[0]
        if label == "GPE" and " " in mark.text and {"ORG", "FAC"} & {s.label for s in rivals}:
            label = "FAC" if corpus in _TWEETS else label
        if len(rivals) == 1 and core(rivals[0]) == core(mark):
            if rivals[0].label in _TRUSTED and label != "PERSON":
                continue
            mark = rivals[0]
        elif corpus not in _COMPLETE and not _prevails(mark, label, rivals):
            continue
        spans = [span for span in spans if not _overlapping(span, [mark])]
        spans.append(Span(mark.start, mark.end, label, mark.text))
    return Doc(doc.text, sorted(spans, key=lambda span: span.start))


def names_alone(docs: Sequence[Doc]) -> list[Doc]:
    """Without the article before a name, and without a possessive unless the name always has it."""
    counts = Counter(span.text for doc in docs for span in doc.spans)

    def trimmed(span: Span, text: str) -> Span:
        if span.label not in (*_NAMES, "GPE", "NORP", "PRODUCT", "EVENT", "LAW"):
            return span
        start, end = core(span)
        if span.text.startswith("The ") and span.start:
            start = span.start
        if span.label != "PERSON" and counts[span.text] > 2 + counts[text[span.start : end]]:
            end = span.end
        return Span(start, end, span.label, text[start:end])

    return [Doc(doc.text, [trimmed(span, doc.text) for span in doc.spans]) for doc in docs]


def _marks(doc: Doc) -> Iterator[Span]:
    """A corpus's own spans. Every mention is a name: BTC marks most of them, and WNUT none."""
    text, marked = doc.text, []
    for start, end, kind in doc.meta["own"]:
        if allowed(kind) == ("PERSON",) and (title := _TITLE.match(text, start, end)):
            start = title.end()
        if allowed(kind):
            marked.append(Span(start, end, kind, text[start:end]))
    yield from marked
    for found in MENTION.finditer(text) if doc.meta["corpus"] in _TWEETS else []:
        if not _overlapping(mention := Span(*found.span(), "mention", found[0]), marked):
            yield mention


def _prevails(mark: Span, label: str, rivals: list[Span]) -> bool:
    """Whether a marked span replaces the model's spans that it overlaps without matching."""
    if not mark.text[0].isupper() or re.search("[,(]", mark.text):
        return False
    within = all(mark.start <= core(span)[0] and core(span)[1] <= mark.end for span in rivals)
    adjective = len(rivals) == 1 and rivals[0].label in _TRUSTED and not mark.text.istitle()
    return within and not adjective


def _overlapping(span: Span, others: list[Span]) -> list[Span]:
    return [other for other in others if other.start < span.end and span.start < other.end]
