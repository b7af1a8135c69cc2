"""Run a job on one batch after another, in this process or in several, with results in order."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any, NamedTuple

from spanwise.batch.journal import Journal, digest, packed, unpacked
from spanwise.errors import SpanwiseError

Job = Callable[[Any], Any]
"""It takes a batch of plain values, depends on nothing else that changes, and can be pickled."""

_AHEAD = 3
"""The batches that wait for each worker."""
_JOB: list[bytes] = []


class Task(NamedTuple):
    """A ``batch`` for the job, and a ``context`` that stays here.

    ``is_due`` says that the next task may be slow to come, so this result must not wait for it.
    """

    batch: Any
    context: Any
    is_due: bool = False


def results(
    job: Job, tasks: Iterable[Task], workers: int = 1, journal: Journal | None = None
) -> Generator[tuple[Any, Any], None, None]:
    """Each task's context and result. Close the iterator to stop the workers."""
    waiting = deque[tuple[Task, bytes, bytes | Future[bytes] | None]]()
    pool = None if workers == 1 else _pool(job, workers)

    def done(most_left: int) -> Iterator[tuple[Any, Any]]:
        while len(waiting) > most_left:
            task, name, source = waiting.popleft()
            stored = source.result() if isinstance(source, Future) else source
            result = job(task.batch) if stored is None else unpacked(stored)
            if journal and stored is None:
                stored = packed(result)
            yield task.context, result
            # A result on which the run ends with an error is not kept.
            if journal and stored and stored is not source:
                journal.add(name, stored)

    try:
        for task in tasks:
            name = digest(task.batch) if journal else b""
            earlier = journal.take(name) if journal else None
            started = pool.submit(_work, task.batch) if pool and not earlier else None
            waiting.append((task, name, earlier or started))
            yield from done(_AHEAD * workers if started and not task.is_due else 0)
        yield from done(0)
    except BrokenProcessPool:
        message = "A worker ended abruptly, perhaps for lack of memory. Give fewer --workers."
        raise SpanwiseError(message) from None
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _pool(job: Job, workers: int) -> ProcessPoolExecutor:
    """Workers are spawned, as a model's threads do not survive a fork."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(workers, context, _start, (pickle.dumps(job),))


def _start(job: bytes) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, however it ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    _JOB.append(job)


@cache
def _job() -> Job:
    """The model is loaded with the first batch, so that an error reaches the parent."""
    job: Job = pickle.loads(_JOB[0])
    return job


def _work(batch: Any) -> bytes:
    return packed(_job()(batch))
