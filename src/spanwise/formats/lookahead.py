"""Look at the first documents of a stream, for writers whose layout depends on them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from spanwise.doc import Doc

_LOOKAHEAD = 64


def peek_any(docs: Iterable[Doc], test: Callable[[Doc], bool]) -> tuple[bool, Iterable[Doc]]:
    """Whether any document passes, and the documents again. Of a stream only the first count."""
    rest = iter(docs)
    first = list(rest if isinstance(docs, Sequence) else islice(rest, _LOOKAHEAD))
    return any(map(test, first)), chain(first, rest)
