"""``spanwise tag``: find the spans in raw text with a model."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Option

import spanwise
from spanwise.cli.dictionaries import (
    DictionaryFile,
    DictionaryFormat,
    IgnoreCase,
    PatternFile,
    read_dictionary,
)
from spanwise.cli.options import (
    Boundaries,
    Device,
    Encoding,
    Grain,
    Model,
    Output,
    Per,
    Scheme,
    TextColumn,
    TextFiles,
    TextFormat,
    Threads,
)
from spanwise.cli.output import emit, emit_table, is_standard, say, spare_inputs
from spanwise.doc import Doc
from spanwise.documents import TextOptions, open_inputs
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.catalogue import FORMATS, WRITABLE, by_suffix, check_name
from spanwise.formats.span_tables import TABLE_FORMATS, require_pyarrow, table_by_suffix
from spanwise.formats.span_tables.layout import Block
from spanwise.views.progress import Bar
from spanwise.views.terminal import render

_DOCS_AN_UPDATE = 100
_TARGETS = [*WRITABLE, *TABLE_FORMATS]


def tag(
    model: Model,
    files: TextFiles = None,
    text: Annotated[
        list[str] | None, Option("--text", metavar="TEXT", help="Tag this text. May be repeated.")
    ] = None,
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help=f"{', '.join(_TARGETS)}. If not given: coloured spans on a terminal, the format "
            "of the output's extension, or jsonl.",
        ),
    ] = None,
    output: Output = None,
    dictionary: DictionaryFile = None,
    dictionary_format: DictionaryFormat = None,
    patterns: PatternFile = None,
    ignore_case: IgnoreCase = False,
    top_k: Annotated[
        int | None, Option(metavar="K", help="Also give the K best whole analyses.")
    ] = None,
    threshold: Annotated[
        float, Option(metavar="P", help="Leave out entities that score under P.")
    ] = 0.0,
    boundaries: Boundaries = None,
    grain: Grain = "fine",
    scheme: Scheme = "iob2",
    format: TextFormat = None,
    text_column: TextColumn = None,
    per: Per = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Find the spans in raw text."""
    _check(files or [], text, text_column, per)
    target = _target(to, output)
    paths = [] if text else files or [Path("-")]
    spare_inputs(output, [*paths, dictionary, patterns], "--output")
    options: dict[str, Any] = {"top_k": top_k, "threshold": threshold}
    options["dictionary"] = read_dictionary(
        dictionary, patterns, dictionary_format, encoding, ignore_case
    )
    tagger = spanwise.load(
        model, threads=threads, device=device, boundaries=boundaries, grain=grain
    )
    is_typed = not (text or files) and sys.stdin.isatty()
    if is_typed:
        say("Type a text and press Enter. Ctrl-D ends.")
        options["read_ahead"] = 1
    is_on_screen = is_standard(output) and sys.stdout.isatty()
    is_coloured = is_on_screen and output is None and to is None
    origin = not (is_typed or is_coloured) and _needs_origin(target, paths, format)
    inputs = open_inputs(paths, TextOptions(format, encoding, text_column, per, origin))
    if is_coloured:
        console = Console()
        for doc in tagger.pipe(text or inputs.docs(), **options):
            console.print(render(doc))
        return
    with Bar(total=None, done=0, shown=not (text or is_typed or is_on_screen)) as bar:
        numbers = count(1)

        def tagged(texts: Iterable[str | Doc]) -> Iterator[Doc]:
            for doc, number in zip(tagger.pipe(texts, **options), numbers, strict=False):
                if number % _DOCS_AN_UPDATE == 1:
                    bar.update(number, "Tagging", f"{number:,} documents")
                yield doc

        if target in TABLE_FORMATS:
            blocks = [Block(text, {})] if text else inputs.blocks()
            done = (Block(list(tagged(block.docs)), block.others) for block in blocks)
            with _frozen_heap():
                emit_table(done, inputs.columns(), target, output)
        else:
            emit(tagged(text or inputs.docs()), target, output, scheme=scheme)


@contextmanager
def _frozen_heap() -> Iterator[None]:
    """A block's spans live long enough to start full collections, which need not visit modules."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _needs_origin(target: str, paths: list[Path], format: str | None) -> bool:
    """Whether to say where documents came from. One table's rows are known by their numbers."""
    if target not in TABLE_FORMATS:
        return "meta" in FORMATS[target].holds
    return len(paths) != 1 or (format or table_by_suffix(paths[0])) not in TABLE_FORMATS


def _target(to: str | None, output: Path | None) -> str:
    """The output's format. What is bound to fail is refused before the model is loaded."""
    if to is None and output is not None:
        if output.suffix.lower() == ".ann":
            raise ConfigError("brat needs the texts too. Use --to brat --output FOLDER.")
        if output.suffix.lower() in (".xml", ".xlsx", ".xls", ".ods", ".feather", ".arrow", ".gz"):
            raise ConfigError(
                f"{output.suffix} is no format that can be written. Give --output a name that ends "
                "in .csv, .parquet or .jsonl, or name a format with --to."
            )
        to = table_by_suffix(output) or by_suffix(output)
    if to == "parquet":
        require_pyarrow()
    return check_name(to or "jsonl", _TARGETS, "a format that can be written")


def _check(files: list[Path], text: list[str] | None, column: str | None, per: str | None) -> None:
    if files and text:
        raise ConfigError("Give files or --text, not both.")
    if text and (column or per):
        raise ConfigError("--text-column and --per go with files. Each --text is one document.")
    for file in files:
        if str(file) != "-" and not file.exists():
            remedy = "Check the path, or to tag these words use --text."
            raise DataError(f"There is no such file. {remedy}", Source(str(file)))
