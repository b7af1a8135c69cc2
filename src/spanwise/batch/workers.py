"""Run a job on one batch after another, in this process or in several, with results in order."""

import gc
import multiprocessing
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple

from spanwise.batch.journal import Journal, digest, packed, unpacked
from spanwise.errors import SpanwiseError

Job = Callable[[Any], Any]
"""It takes a batch of plain values, depends on nothing else that changes, and can be pickled."""

_OBJECTS_PER_COLLECTION = 30_000
_AHEAD = 3
"""The batches that wait for each worker."""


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
    pool = None if workers == 1 else _Pool(job, workers)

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
            started = pool.submit(task.batch) if pool and not earlier else None
            waiting.append((task, name, earlier or started))
            yield from done(_AHEAD * workers if started and not task.is_due else 0)
        yield from done(0)
    finally:
        if pool:
            pool.close()


@contextmanager
def few_collections() -> Iterator[None]:
    """A batch holds many small objects and few cycles, so collecting often is a waste."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


class _Pool:
    """Worker processes, each fed through its own pipe by a thread.

    The standard pool's queues need semaphores, which Python warns of when a run is killed. Workers
    are spawned, as a model's threads do not survive a fork.
    """

    def __init__(self, job: Job, size: int) -> None:
        self._job, self._threads = pickle.dumps(job), ThreadPoolExecutor(size)
        self._own = threading.local()
        self._workers: list[tuple[BaseProcess, Connection]] = []

    def submit(self, batch: Any) -> Future[bytes]:
        return self._threads.submit(self._ask, pickle.dumps(batch))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process, _ in self._workers:
            process.kill()
        self._threads.shutdown()
        for process, pipe in self._workers:
            process.kill()  # It may have been started since.
            process.join()
            pipe.close()

    def _ask(self, batch: bytes) -> bytes:
        try:
            if not hasattr(self._own, "pipe"):
                self._own.pipe = self._start()
            self._own.pipe.send_bytes(batch)
            answer: bytes | Exception = self._own.pipe.recv()
        except (EOFError, ConnectionError):
            message = "A worker ended abruptly, perhaps for lack of memory. Give fewer --workers."
            raise SpanwiseError(message) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            (process := context.Process(target=_serve, args=(theirs,), daemon=True)).start()
        self._workers.append((process, ours))
        ours.send_bytes(self._job)
        return ours


def _serve(pipe: Connection) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError), few_collections():
        stored, job = pipe.recv_bytes(), None
        while True:
            batch = pipe.recv()
            try:  # The model is loaded with the first batch, so that an error reaches the parent.
                job = job or pickle.loads(stored)
                answer: bytes | Exception = packed(job(batch))
            except Exception as error:
                answer = error
            pipe.send(answer)
