"""The server's process: bind the socket, run uvicorn, and shut down gracefully."""

import asyncio
import gc
import logging
import signal
import socket
import warnings

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from spanwise.errors import ConfigError, DataWarning
from spanwise.server.limits import HEADER_SECONDS, SHUTDOWN_SECONDS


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


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        http=_HeaderTimeoutProtocol,
        ws="none",
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def prepare_process(server: uvicorn.Server) -> None:
    """Settings that suit only a process which does nothing but serve."""
    # uvicorn raises the signal again once it has finished. With this handler, the exit status is 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    # Notes on clients' dictionaries would fill the log, and Python remembers each warning's text.
    warnings.simplefilter("ignore", DataWarning)
    logging.getLogger("spanwise").setLevel(logging.WARNING)
    # A full collection would otherwise walk all of Numba's objects, while every request waits.
    gc.freeze()
