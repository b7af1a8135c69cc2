"""Extra server processes for ``--workers``, which accept connections on the main one's socket."""

import logging
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from socket import socket
from threading import Thread

import uvicorn
from prometheus_client.multiprocess import mark_process_dead

from spanwise.errors import SpanwiseError

_log = logging.getLogger("spanwise")
# The threads of torch and of ONNX Runtime do not survive a fork.
_SPAWN = multiprocessing.get_context("spawn")
_POLL_SECONDS = 0.1

Build = Callable[[], uvicorn.Server]


@contextmanager
def beside(main: uvicorn.Server, count: int, build: Build, listener: socket) -> Iterator[None]:
    """Run ``count`` workers until ``main`` stops. Each calls ``build``, which must pickle."""
    supervisor = Thread(target=_supervise, args=[main, count, build, listener])
    supervisor.start()
    try:
        yield
    finally:
        main.should_exit = True
        supervisor.join()


def _supervise(main: uvicorn.Server, count: int, build: Build, listener: socket) -> None:
    """A worker that was killed is replaced. One that failed by itself would only fail again."""
    # Workers stop when this pipe closes, which it also does if the main process is killed.
    stop, keep_running = _SPAWN.Pipe(duplex=False)

    def start() -> BaseProcess:
        worker = _SPAWN.Process(target=_work, args=[build, listener, stop])
        worker.start()
        return worker

    with keep_running:
        workers = [start() for _ in range(count)]
        while workers and not main.should_exit:
            ended = wait([worker.sentinel for worker in workers], _POLL_SECONDS)
            for worker in [each for each in workers if each.sentinel in ended]:
                worker.join()
                workers.remove(worker)
                mark_process_dead(worker.pid)
                if worker.exitcode and not main.should_exit:
                    if was_killed := worker.exitcode < 0:
                        workers.append(start())
                    outcome = "was killed, and is replaced" if was_killed else "has failed"
                    _log.warning(f"Worker {worker.pid} {outcome}.")
    for worker in workers:
        worker.join()


def _work(build: Build, listener: socket, stop: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the main process too
    try:
        server = build()
    except (SpanwiseError, OSError) as error:
        raise SystemExit(f"error: {error}") from None

    def stop_with_main() -> None:
        wait([stop])
        server.should_exit = True

    Thread(target=stop_with_main, daemon=True).start()
    server.run([listener])
