"""What a table of spans holds, whether it becomes a file or a data frame."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from spanwise.doc import Doc

SPAN_COLUMNS = {
    "document": int,
    "start": int,
    "end": int,
    "label": str,
    "text": str,
    "score": float,
}
_LEFT_OUT = {"intents": "intent", "phrases": "phrases", "alternatives": "alternatives"}
BLOCK_DOCUMENTS = 1024
BLOCK_CHARACTERS = 200_000

Columns = dict[str, set[Any]]
"""The input's other columns in order, each with the Python or Arrow types of its values."""


class Block(NamedTuple):
    """Consecutive documents, and their other columns as lists or Arrow arrays.

    A text that has no ``Doc`` yet stays a string until it is tagged.
    """

    docs: Sequence[Any]
    others: Mapping[str, Any]


class SpanRows(NamedTuple):
    """The ``span_values`` of so many ``documents``, and what those leave out."""

    documents: int
    values: dict[str, list[Any]]
    left_out: list[str]
    others: Mapping[str, Any]

    @classmethod
    def of(cls, block: Block) -> "SpanRows":
        docs = block.docs
        left_out = [part for part, name in _LEFT_OUT.items() if any(map(attrgetter(name), docs))]
        return cls(len(docs), span_values(docs), left_out, block.others)

    def other(self, name: str) -> Any:
        """The documents' values in another column."""
        return self.others.get(name, [None] * self.documents)


def blocks_of(docs: Iterable[Doc], is_due: Callable[[], bool] = bool) -> Iterator[Block]:
    """Group documents, with their ``meta`` as the other columns. ``is_due`` ends a block early."""
    group: list[Doc] = []
    characters = 0
    for doc in docs:
        group.append(doc)
        characters += len(doc.text) + sum(len(v) for v in doc.meta.values() if type(v) is str)
        if len(group) == BLOCK_DOCUMENTS or characters >= BLOCK_CHARACTERS or is_due():
            yield _block(group)
            group, characters = [], 0
    if group:
        yield _block(group)


def _block(docs: list[Doc]) -> Block:
    names = {name for doc in docs for name in doc.meta}
    return Block(docs, {name: [doc.meta.get(name) for doc in docs] for name in names})


def columns_of(docs: Iterable[Doc]) -> Columns:
    """The keys of the documents' ``meta``, with their types."""
    columns: Columns = {}
    for doc in docs:
        for name, value in doc.meta.items():
            types = columns.setdefault(name, set())
            if value is not None:
                is_huge = isinstance(value, int) and not -(2**63) <= value < 2**63
                types.add(str if is_huge else type(value))
    return columns


def span_values(docs: Iterable[Doc]) -> dict[str, list[Any]]:
    """The values of ``SPAN_COLUMNS``, for documents numbered from 0."""
    numbers, spans = [], []
    for number, doc in enumerate(docs):
        numbers += [number] * len(doc.spans)
        spans += doc.spans
    return {
        "document": numbers,
        "start": [span.start for span in spans],
        "end": [span.end for span in spans],
        "label": [span.label for span in spans],
        "text": [span.text for span in spans],
        "score": [span.score for span in spans],
    }


def free_names(names: Collection[Any]) -> list[Any]:
    """The other columns' names in the table. One that the spans need becomes ``input_NAME``."""

    def free(name: str) -> str:
        return free(f"input_{name}") if name in SPAN_COLUMNS or name in names else name

    return [free(name) if name in SPAN_COLUMNS else name for name in names]


def as_text(value: object) -> str | None:
    """A plain value for a column of strings: anything but a string is written as JSON."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
