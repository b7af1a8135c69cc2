"""``spanwise convert``: rewrite labelled data in another file format."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spanwise.cli.options import Column, Encoding, Entities, Format, Output, Scheme, SkipBadSpans
from spanwise.cli.output import emit, spare_inputs
from spanwise.formats.catalogue import WRITABLE, by_suffix, check_name
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with


def convert(
    file: Annotated[Path, Argument(help="A file, a folder, or - for standard input.")],
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help=f"{', '.join(WRITABLE)}. If not given: that of the output's extension, or jsonl.",
        ),
    ] = None,
    output: Output = None,
    scheme: Scheme = "iob2",
    format: Format = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
    entities: Entities = None,
    tag_names: Annotated[
        str | None,
        Option(metavar="A,B,...", help="The names of tags that are numbers, in order from 0."),
    ] = None,
    skip_bad: SkipBadSpans = False,
) -> None:
    """Write labelled data in another format, and say what that format cannot hold."""
    target = to or (None if output is None else by_suffix(output))
    if target is not None:
        check_name(target, WRITABLE, "a format that can be written")
    spare_inputs(output, [file, entities], "--output")
    writes_trees = target in ("brackets", "ontonotes", "conllu")
    names = None if tag_names is None else [name.strip() for name in tag_names.split(",")]
    reading = ReadOptions(
        encoding,
        column,
        report_lifting=writes_trees,
        report_unread=True,
        tag_names=names,
        skip_bad=skip_bad,
    )
    emit(read_with(file, format, reading, entities), to, output, scheme=scheme)
