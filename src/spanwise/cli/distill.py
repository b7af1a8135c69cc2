"""``spanwise distill``: train a small model on a large one's predictions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import spanwise
from spanwise.cli import options


def distill(
    context: Context,
    teacher: Annotated[
        str, Option(metavar="MODEL", help="The model to learn from: a folder or Hugging Face id.")
    ],
    text: Annotated[
        list[Path],
        Option(metavar="FILE", help="Unlabelled text: a document a line, or JSON Lines."),
    ],
    out: options.Out,
    more: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="More such text.", show_default=False)
    ] = None,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Labelled data to mix in.")
    ] = None,
    prelabelled: Annotated[
        bool,
        Option(
            "--prelabelled",
            help="The text is labelled data that any system made, and --teacher only names that.",
        ),
    ] = False,
    dev: options.Dev = None,
    config: options.Config = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    column: options.Column = None,
    entities: options.Entities = None,
    dev_entities: options.DevEntities = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Teach a small, fast model from a large one, on unlabelled text."""
    rest = options.passed_on(context, "text", "more")
    spanwise.distill(text=[*text, *(more or [])], progress=True, **rest)
