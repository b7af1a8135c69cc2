"""The server's processes: bind the socket, run uvicorn or its workers, and shut down gracefully."""

import asyncio
import gc
import logging
import multiprocessing
import signal
import socket
import warnings
from collections.abc import Callable
from functools import partial
from threading import Thread

import uvicorn
from fastapi import FastAPI
from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import STARTUP_FAILURE
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from spanwise.errors import ConfigError, DataWarning, SpanwiseError
from spanwise.server.limits import HEADER_SECONDS, SHUTDOWN_SECONDS

_log = logging.getLogger("spanwise")


def bind(host: str, port: int) -> socket.socket:
    """Take the address before the model loads, so that a wrong one is reported at once."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        plain = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise ConfigError(
            f"Cannot listen on {host!r}, port {port}: {cause}. Give another --host or --port."
        ) from None
    # asyncio turns Nagle's algorithm off only for a socket that names its protocol.
    return socket.socket(family, kind, protocol, plain.detach())


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _HeaderTimeoutProtocol(HttpToolsProtocol):
    """Closes a connection whose next headers are late. uvicorn itself would wait for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._header_timer = self.loop.call_later(HEADER_SECONDS, self._close_if_idle)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._header_timer.cancel()
        self._header_timer = self.loop.call_later(HEADER_SECONDS, self._close_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._header_timer.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()


def configure(build: Callable[[], FastAPI], workers: int = 1) -> uvicorn.Config:
    """uvicorn must know of the workers, or on Windows its event loop cannot share the socket."""
    return uvicorn.Config(
        build,
        factory=True,
        workers=workers,
        log_level="warning",
        access_log=False,
        http=_HeaderTimeoutProtocol,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=SHUTDOWN_SECONDS,  # a busy worker must not pass for a hung one
    )


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests in this process, until a signal stops it."""
    server = uvicorn.Server(configure(lambda: app))
    # uvicorn raises the signal again once it has finished. With this handler, the exit status is 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    _prepare_process()
    server.run([listener])


def supervise(build: Callable[[], FastAPI], listener: socket.socket, workers: int) -> None:
    """Answer requests in new processes. Each calls ``build``, which must pickle."""
    gc.collect()  # frees the model with which the settings were checked
    supervisor = _Supervisor(configure(partial(_start_worker, build), workers), [listener])
    supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SpanwiseError("A worker could not start, so the server has stopped.")


class _Supervisor(Multiprocess):
    """Also takes a dead worker's queue out of the metrics, and stops listening as it shuts down."""

    def keep_subprocess_alive(self) -> None:
        before = {worker.pid for worker in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {worker.pid for worker in self.processes}:
            mark_process_dead(pid)
            _log.warning(f"Worker {pid} has died, and is replaced.")

    def terminate_all(self) -> None:
        self.sockets[0].close()
        super().terminate_all()


def _start_worker(build: Callable[[], FastAPI]) -> FastAPI:
    Thread(target=_stop_with_parent, daemon=True).start()
    try:
        app = build()
    except Exception as error:
        _log.error(f"error: {error}")
        raise SystemExit(STARTUP_FAILURE) from None  # any other status would start it again
    _prepare_process()
    return app


def _stop_with_parent() -> None:
    """A supervisor that is killed cannot stop its workers, which would keep the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


def _prepare_process() -> None:
    """Make the settings that suit only a process which does nothing but serve."""
    # Warnings about clients' dictionaries would fill the log, and Python remembers each one's text.
    warnings.simplefilter("ignore", DataWarning)
    _log.setLevel(logging.WARNING)
    # A full collection would otherwise walk all of Numba's objects, while every request waits.
    gc.freeze()
