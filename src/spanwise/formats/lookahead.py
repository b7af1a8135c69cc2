"""Look at the first documents of a stream, for writers whose layout depends on them."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from spanwise.doc import Doc

_LOOKAHEAD = 64


def peek(docs: Iterable[Doc]) -> tuple[list[Doc], Iterable[Doc]]:
    """All of a list or the first documents of a stream, and then every document again."""
    rest = iter(docs)
    first = list(rest if isinstance(docs, Sequence) else islice(rest, _LOOKAHEAD))
    return first, chain(first, rest)
