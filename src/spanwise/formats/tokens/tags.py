"""Tag schemes: between one tag a token and labelled segments."""

from collections.abc import Iterable, Sequence

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.notes import Notes, quote
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble
from spanwise.text.tagsets import parse_tag

# The prefixes of a span's first, inner and last token, and of a span of one token.
SCHEMES = {"iob1": "IIII", "iob2": "BIIB", "iobes": "BIES", "bilou": "BILU", "bmes": "BMES"}
UNTYPED = "ENTITY"
STRAY = "a tag that continues no span opens one, as in conlleval"
UNCLOSED = "a span that lacks its end tag ends at its last tag"

_OUTSIDE = {"O", "NoLabel"}

Tagged = Sequence[tuple[str, Source]]


def is_outside(tag: str) -> bool:
    return tag in _OUTSIDE


def is_tag(value: str) -> bool:
    return value in _OUTSIDE or parse_tag(value) is not None


def documents(sentences: Sequence[Sentence], tagged: Sequence[Tagged], notes: Notes) -> list[Doc]:
    """Make the documents of one file, with the spans that each sentence's tags mark."""
    for sentence, segments in zip(sentences, decode(tagged, notes), strict=True):
        sentence.segments += segments
    return assemble(sentences, notes)


def decode(sentences: Sequence[Tagged], notes: Notes) -> list[list[Segment]]:
    """Find the spans of a file's sentences, in any scheme, by conlleval's rules.

    Tags without a type mark words if the file has no ``O``, and otherwise untyped entities.
    """
    are_words = not any(is_outside(tag) for tags in sentences for tag, _ in tags)
    decoder = _Decoder(None if are_words else UNTYPED, notes)
    segments = [decoder.decode(tags) for tags in sentences]
    is_iob1 = decoder.adjacent_begins > 0 and decoder.free_begins == 0
    if not is_iob1:
        for tag, source in decoder.strays:
            notes.add(STRAY, source, tag)
    if decoder.roles >= {"B", "E"}:
        for tag, source in decoder.unclosed:
            notes.add(UNCLOSED, source, tag)
    return segments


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


class _Decoder:
    """Keeps the evidence that tells IOB1, where ``B`` only parts like spans, from stray tags."""

    def __init__(self, untyped: str | None, notes: Notes) -> None:
        self.untyped = untyped
        self.notes = notes
        self.strays: list[tuple[str, Source]] = []
        self.unclosed: list[tuple[str, Source]] = []
        self.roles: set[str] = set()
        self.adjacent_begins = 0
        self.free_begins = 0

    def decode(self, tags: Tagged) -> list[Segment]:
        segments: list[Segment] = []
        is_open = False
        for index, (tag, source) in enumerate(tags):
            if is_outside(tag):
                is_open = False
                continue
            role, label = self._parse(tag, source)
            follows_like = is_open and segments[-1].label == label
            if follows_like and role in "IE":
                segments[-1] = segments[-1]._replace(end=index + 1)
            else:
                segments.append(Segment(index, index + 1, label, is_word=label is None))
                if role in "IE":
                    self.strays.append((tag, source))
                elif follows_like:
                    self.adjacent_begins += 1
                else:
                    self.free_begins += 1
            is_open = role in "BI"
            self.roles.add(role)
        ends = (tags[segment.end - 1] for segment in segments)
        self.unclosed += [(tag, source) for tag, source in ends if tag[0] in "BIM"]
        return segments

    def _parse(self, tag: str, source: Source) -> tuple[str, str | None]:
        if (parsed := parse_tag(tag)) is None:
            raise DataError(
                f"{quote(tag)} is not a tag; write O, or B-, I-, M-, E-, L-, S- or U- and a label",
                source,
            )
        if parsed[1] is None and self.untyped is not None:
            self.notes.add(f"a tag without a type gets the label {UNTYPED}", source, tag)
        return parsed[0], parsed[1] or self.untyped
