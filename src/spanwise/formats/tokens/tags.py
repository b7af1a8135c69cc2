"""Convert between spans and sequences of tags, in IOB1, IOB2, IOBES, BILOU or BMES."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.options import Notes, quote
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble
from spanwise.text.tagsets import UNTYPED, parse_tag

# The prefixes of a span's first, inner and last token, and of a span of one token.
SCHEMES = {"iob1": "IIII", "iob2": "BIIB", "iobes": "BIES", "bilou": "BILU", "bmes": "BMES"}
STRAY = "a tag that continues no span opens one, as in conlleval"
UNCLOSED = "a span that lacks its end tag ends at its last tag"

_OUTSIDE = {"O", "NoLabel"}

Tagged = Sequence[tuple[str, Source]]
Openings = dict[str, list[tuple[str, Source]]]
"""The first tags of spans: a stray I or E, a B right after a span of its label, or any other."""


def is_outside(tag: str) -> bool:
    return tag in _OUTSIDE


def is_tag(value: str) -> bool:
    return value in _OUTSIDE or parse_tag(value) is not None or value.startswith("O|")


def unstack(tag: str) -> list[str]:
    """``I-ORG|B-LOC`` is a tag for each level of nesting (Straková, Straka and Hajič 2019)."""
    parts = tag.split("|")
    return parts if len(parts) > 1 and all(map(is_tag, parts)) else [tag]


def documents(sentences: Sequence[Sentence], notes: Notes) -> list[Doc]:
    """Make the documents of one file, with the spans that each sentence's tags mark."""
    for sentence, found in zip(sentences, decode([s.tags for s in sentences], notes), strict=True):
        sentence.segments += found
    return assemble(sentences, notes)


def decode(sentences: Sequence[Tagged], notes: Notes) -> list[list[Segment]]:
    """Find the spans of a file's sentences, in any scheme, by conlleval's rules.

    Tags without a type mark words if the file has no ``O``, and otherwise untyped entities.
    """
    distinct = {tag for tags in sentences for tag, _ in tags}
    if (depth := max(map(len, map(unstack, distinct)), default=1)) > 1:
        levels = (decode([_level(tags, n) for tags in sentences], notes) for n in range(depth))
        return [list(chain.from_iterable(found)) for found in zip(*levels, strict=True)]
    untyped = UNTYPED if any(map(is_outside, distinct)) else None
    openings: Openings = {"stray": [], "adjacent": [], "free": []}
    segments = [_segments(tags, untyped, openings, notes) for tags in sentences]
    # In IOB1 a span opens with I, and B only separates adjacent spans of one label.
    if openings["free"] or not openings["adjacent"]:
        for tag, source in openings["stray"]:
            notes.add(STRAY, source, tag)
    if {parsed[0] for parsed in map(parse_tag, distinct) if parsed} >= {"B", "E"}:
        for tags, found in zip(sentences, segments, strict=True):
            for tag, source in (tags[segment.end - 1] for segment in found):
                if tag[0] in "BIM":
                    notes.add(UNCLOSED, source, tag)
    return segments


def decode_plain(labels: Sequence[str], *, are_words: bool = False) -> Iterator[Segment]:
    """Labels without prefixes: a span for each run but those of ``O``, or else tagged words."""
    for _, run in groupby(range(len(labels)), None if are_words else labels.__getitem__):
        positions = list(run)
        if (label := labels[positions[0]]) != "O":
            yield Segment(positions[0], positions[-1] + 1, label, are_words)


def encode(segments: Iterable[Segment], length: int, scheme: str) -> list[str]:
    """Tag ``length`` tokens with disjoint, ordered segments."""
    first, inner, last, single = list(SCHEMES[scheme])
    tags = ["O"] * length
    previous = None
    for start, end, label, _ in segments:
        prefixes = [single] if end - start == 1 else [first, *[inner] * (end - start - 2), last]
        if scheme == "iob1" and previous == (start, label):
            prefixes[0] = "B"
        tags[start:end] = prefixes if label is None else [f"{p}-{label}" for p in prefixes]
        previous = end, label
    return tags


def _level(tags: Tagged, level: int) -> Tagged:
    return [([*unstack(tag)[level:], "O"][0], source) for tag, source in tags]


def _segments(tags: Tagged, untyped: str | None, openings: Openings, notes: Notes) -> list[Segment]:
    segments: list[Segment] = []
    is_open = False
    for index, (tag, source) in enumerate(tags):
        if is_outside(tag):
            is_open = False
            continue
        if (parsed := parse_tag(tag)) is None:
            remedy = "write O, or B-, I-, M-, E-, L-, S- or U- and a label"
            raise DataError(f"{quote(tag)} is not a tag; {remedy}", source)
        prefix, label = parsed[0], parsed[1] or untyped
        if label != parsed[1]:
            notes.add(f"a tag without a type gets the label {UNTYPED}", source, tag)
        is_adjacent = is_open and segments[-1].label == label
        if is_adjacent and prefix in "IE":
            segments[-1] = segments[-1]._replace(end=index + 1)
        else:
            segments.append(Segment(index, index + 1, label, is_word=label is None))
            kind = "stray" if prefix in "IE" else "adjacent" if is_adjacent else "free"
            openings[kind].append((tag, source))
        is_open = prefix in "BI"
    return segments
