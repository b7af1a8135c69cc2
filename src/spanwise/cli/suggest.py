"""``spanwise suggest``: choose the texts that are most worth labelling next."""

from pathlib import Path
from typing import Annotated

from typer import Option

import spanwise
from spanwise.cli import options
from spanwise.cli.output import emit, say, spare_inputs
from spanwise.documents import Fields, TextOptions, open_inputs
from spanwise.formats.catalogue import WRITABLE, by_suffix, check_name


def suggest(
    model: options.Model,
    files: options.TextFiles = None,
    count: Annotated[int, Option(min=1, metavar="N", help="How many texts to choose.")] = 100,
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="DATA", help="Labelled data, whose texts are not chosen. May be repeated."),
    ] = None,
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="label-studio, doccano, or by default jsonl."),
    ] = None,
    output: options.Output = None,
    format: options.TextFormat = None,
    text_column: options.TextColumn = None,
    per: options.Per = None,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Choose the texts most worth labelling, and write them with the model's spans to correct."""
    target = to or (output and by_suffix(output)) or "jsonl"
    check_name(target, WRITABLE, "a format that can be written")
    paths, exclude = files or [Path("-")], exclude or []
    spare_inputs(output, [*paths, *exclude], "--output")
    labelled = [doc for path in exclude for doc in spanwise.read(path, encoding=encoding)]
    inputs = open_inputs(
        paths, TextOptions(format, encoding, Fields(text_column), per, origin=True)
    )
    tagger = spanwise.load(model, threads=threads, device=device)
    chosen = tagger.suggest(inputs.docs(), count, exclude=labelled)
    inputs.finish()
    if len(chosen) < count:
        say(f"Found {len(chosen):,} texts; any others are blank, excluded or near copies.")
    emit(chosen, target, output)
