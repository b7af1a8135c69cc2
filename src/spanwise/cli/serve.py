"""``spanwise serve``: load a model and start the HTTP server."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from spanwise.cli.options import Device, Threads
from spanwise.cli.output import say
from spanwise.errors import ConfigError
from spanwise.extras import require
from spanwise.server.limits import Limits


def serve(
    model: Annotated[
        str, Option("--model", "-m", metavar="MODEL", help="A folder, a Hub id or a bundled name.")
    ] = "pii",
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="SPANWISE_TOKEN", metavar="SECRET", help="Require this bearer token."),
    ] = None,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="A dictionary for the requests that bring none.")
    ] = None,
    patterns: Annotated[
        Path | None, Option(metavar="FILE", help="Patterns, as part of the server's dictionary.")
    ] = None,
    max_body: Annotated[
        int, Option(min=1, metavar="BYTES", help="A larger request gets 413.")
    ] = Limits.body,
    max_texts: Annotated[
        int, Option(min=1, metavar="N", help="A request with more texts gets 422.")
    ] = Limits.texts,
    max_top_k: Annotated[
        int, Option(min=1, metavar="K", help="A request for more alternatives gets 422.")
    ] = Limits.top_k,
    max_queue: Annotated[
        int, Option(min=1, metavar="N", help="While this many requests wait, others get 503.")
    ] = Limits.queue,
    workers: Annotated[
        int, Option(min=1, metavar="N", help="Processes, each with a copy of the model.")
    ] = 1,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Tag and redact over HTTP, and in a browser."""
    needs = ("fastapi", "fastapi_offline", "httptools", "prometheus_client", "uvicorn")
    require("serve", "spanwise serve", *needs)
    if token is not None and not re.fullmatch(r"[A-Za-z0-9._~+/=-]+", token):
        raise ConfigError("A bearer token is made of letters, digits and ._~+/=-. Give another.")
    with _shared_metrics() if workers > 1 else nullcontext():
        from spanwise.backends.cores import usable_cores
        from spanwise.server import loading, process

        if threads is None and workers > 1:
            threads = max(1, usable_cores() // workers)
        limits = Limits(body=max_body, texts=max_texts, top_k=max_top_k, queue=max_queue)
        settings = loading.Settings(
            model=model,
            dictionary=dictionary,
            patterns=patterns,
            token=token,
            limits=limits,
            threads=threads,
            device=device,
        )
        with process.bind(host, port) as listener:
            app = settings.build_app()  # so that a fault is reported once, before any worker starts
            if token is None and not ip_address(listener.getsockname()[0]).is_loopback:
                say("warning: anyone who can reach this machine may use the server; set --token")
            say(f"Serving {model} at {process.url_of(listener)}")
            if workers == 1:
                process.serve(app, listener)
            else:
                del app
                process.supervise(settings.build_app, listener, workers)


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Name a folder for the workers' metrics, which prometheus_client looks for on import."""
    with TemporaryDirectory(prefix="spanwise-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["PROMETHEUS_MULTIPROC_DIR"]
