"""A labelled text as a list of pieces, which is the form in which copies of it are varied."""

from collections.abc import Iterable, Iterator

from spanwise import Doc, Span

UNKNOWN = "?"
"""The label of a piece of which it is not known whether it is an entity."""

Piece = tuple[str, str | None]
"""Some text, and its label if it is an entity."""


def pieces_of(doc: Doc) -> Iterator[Piece]:
    """The pieces of a document whose spans are in order and disjoint."""
    done = 0
    for span in doc.spans:
        yield doc.text[done : span.start], None
        yield span.text, span.label
        done = span.end
    yield doc.text[done:], None


def document(pieces: Iterable[Piece]) -> Doc:
    """The pieces joined. One that has unknown pieces is annotated in the stretches between."""
    text, spans, edges = "", [], [0]
    for piece, label in pieces:
        if label == UNKNOWN:
            edges += len(text), len(text) + len(piece)
        elif label is not None and (inner := piece.strip()):
            start = len(text) + piece.index(inner)
            spans.append(Span(start, start + len(inner), label, inner))
        text += piece
    edges.append(len(text))
    known = [
        [start, end] for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end
    ]
    return Doc(text, spans, meta={"partial": {"stretches": known}} if len(edges) > 2 else {})
