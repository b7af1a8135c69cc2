"""Arrange a document's phrases and spans as trees, for writers and views."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from spanwise.doc import Phrase, Span, is_plain_word
from spanwise.errors import DataError, Source

MAX_DEPTH = 200


@dataclass(slots=True)
class Node:
    item: Phrase | Span
    children: list["Node"] = field(default_factory=list)


def too_deep(source: Source | None) -> DataError:
    return DataError(
        f"the tree is over {MAX_DEPTH} levels deep; check that its brackets close, or split it",
        source,
    )


def nest(
    phrases: Iterable[Phrase], spans: Iterable[Span], source: Source | None = None
) -> tuple[list[Node], list[Phrase | Span]]:
    """Build the forest, and list what had to be left out because it crosses something else.

    Over the same text a phrase stands above an entity, and an entity above a word. Where a phrase
    and a span cross, the span stays.
    """
    items: list[Phrase | Span] = [*phrases, *spans]
    items.sort(key=lambda item: (item.start, -item.end, _rank(item)))
    crossing = _crossing(items)
    forest: list[Node] = []
    path: list[Node] = []
    for index, item in enumerate(items):
        if index in crossing:
            continue
        while path and path[-1].item.end <= item.start:
            path.pop()
        (path[-1].children if path else forest).append(node := Node(item))
        path.append(node)
        # An entity and its word may hang below the deepest phrase.
        if len(path) > MAX_DEPTH + 2:
            raise too_deep(source)
    return forest, [items[index] for index in sorted(crossing)]


def _rank(item: Phrase | Span) -> int:
    return 0 if isinstance(item, Phrase) else 1 + is_plain_word(item)


def _crossing(items: list[Phrase | Span]) -> set[int]:
    crossing: set[int] = set()
    path: list[int] = []
    for index, item in enumerate(items):
        while path and items[path[-1]].end <= item.start:
            path.pop()
        kept = len(path)
        while kept and items[path[kept - 1]].end < item.end:
            kept -= 1
        if all(_rank(items[other]) < _rank(item) for other in path[kept:]):
            crossing.update(path[kept:])
            path[kept:] = [index]
        else:
            crossing.add(index)
    return crossing
