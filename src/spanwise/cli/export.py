"""``spanwise export``: copy a model into a form that runs on a CPU without torch."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import spanwise
from spanwise.cli.options import Column, Encoding, Entities, Format, Out, Overwrite


def export(
    context: Context,
    model: Annotated[str, Argument(help="A trained model's folder or Hugging Face id.")],
    out: Out,
    int8: Annotated[
        bool, Option("--int8", help="Quantise: smaller and faster, at a measured loss.")
    ] = False,
    dev: Annotated[
        Path | None,
        Option(metavar="DATA", help="Labelled data to measure the loss on, and to limit it."),
    ] = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
    entities: Entities = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a copy of a model that tags on a CPU without torch."""
    spanwise.export(**context.params)
