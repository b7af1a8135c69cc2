"""``spanwise convert``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spanwise import formats
from spanwise.cli.options import Column, Encoding, Entities, Format, Output, Scheme
from spanwise.cli.output import emit
from spanwise.formats.catalogue import WRITABLE, by_suffix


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
) -> None:
    """Write labelled data in another format, and say what that format cannot hold."""
    target = to or (output and by_suffix(output))
    docs = formats.read(
        file,
        format=format,
        encoding=encoding,
        column=column,
        entities=entities,
        report_lifting=target in ("brackets", "ontonotes", "conllu"),
    )
    emit(docs, to, output, scheme=scheme)
