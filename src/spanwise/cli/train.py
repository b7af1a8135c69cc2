"""``spanwise train``: train a model on labelled data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import spanwise
from spanwise.cli import options

_MODEL, _JOINT = "Model", "Joint model"


def train(
    context: Context,
    data: Annotated[Path, Argument(help="Labelled data: a file or a folder.")],
    out: options.Out,
    more: Annotated[
        list[Path] | None,
        Argument(metavar="[DATA]...", help="More corpora for the same model.", show_default=False),
    ] = None,
    dev: options.Dev = None,
    config: options.Config = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    column: options.Column = None,
    entities: options.Entities = None,
    dev_entities: options.DevEntities = None,
    skip_bad: options.SkipBadSpans = False,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A Hugging Face id or folder, compact (small, no download), lattice or table. "
            "If not given, a pre-trained one that suits the data's script.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    init: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Start from this Spanwise model. New labels are allowed.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    units: Annotated[
        str | None,
        Option(
            metavar="words|characters",
            help="What spans are made of. Follows from the data if not given.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    lexicon: Annotated[
        str | None,
        Option(
            metavar="FILE|jieba|none",
            help="A word list or word2vec text vectors for the network to consult.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    nested: Annotated[
        bool,
        Option(
            "--nested",
            help="Learn entities that lie inside or across others, too.",
            rich_help_panel=_MODEL,
        ),
    ] = False,
    joint: Annotated[
        bool, Option("--joint", help="Learn phrase trees over the spans.", rich_help_panel=_JOINT)
    ] = False,
    height: Annotated[
        int | None,
        Option(metavar="N", help="The trees' height limit; 3 by default.", rich_help_panel=_JOINT),
    ] = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Train a model on labelled data."""
    rest = options.passed_on(context, "data", "more", "nested", "joint")
    rest |= {"nested": nested or None, "head": "joint" if joint else None}
    spanwise.train([data, *(more or [])], progress=True, **rest)
