"""``spanwise serve``: load a model and start the HTTP server."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from typer import Option

import spanwise
from spanwise.cli.options import Device, Model, Threads
from spanwise.cli.output import say
from spanwise.errors import ConfigError
from spanwise.extras import require
from spanwise.integrations.server.limits import Limits


def serve(
    model: Model,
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
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Tag over HTTP, and in a browser."""
    require("serve", "spanwise serve", "fastapi", "fastapi_offline", "prometheus_client", "uvicorn")
    from spanwise.integrations.server import app, process

    if token is not None and not re.fullmatch(r"[A-Za-z0-9._~+/=-]+", token):
        raise ConfigError("A bearer token is made of letters, digits and ._~+/=-. Give another.")
    limits = Limits(body=max_body, texts=max_texts, top_k=max_top_k, queue=max_queue)
    entries = None if dictionary is None else spanwise.Dictionary.read(dictionary)
    with process.bind(host, port) as listener:
        tagger = spanwise.load(model, threads=threads, device=device)
        _warm_up(tagger, entries)
        name = Path(model).resolve().name if Path(model).is_dir() else model
        server = process.server_for(app.create_app(tagger, name, limits, token, entries))
        if token is None and not ip_address(listener.getsockname()[0]).is_loopback:
            say("warning: anyone who can reach this machine may use the server; set --token")
        process.prepare_process(server)
        say(f"Serving {model} at {process.url_of(listener)}")
        server.run([listener])


def _warm_up(model: "spanwise.Model", dictionary: "spanwise.Dictionary | None") -> None:
    """Load the kernels that requests need, and refuse a dictionary that does not suit the model."""
    model("Ready to tag.", dictionary=dictionary)
    model("Ready to tag.", dictionary=["tag"], top_k=2)
