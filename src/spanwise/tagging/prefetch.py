"""Works on the next batches in other threads while the caller uses the current one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

R = TypeVar("R")

_AHEAD = 2  # one batch on the GPU, and one being made ready for it


def starmap_ahead(function: Callable[..., R], arguments: Iterable[Sequence[Any]]) -> Iterator[R]:
    """``itertools.starmap``, with up to two more results under way."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(_AHEAD, thread_name_prefix="spanwise") as pool:
        for each in arguments:
            pending.append(pool.submit(copy_context().run, function, *each))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
