"""``spanwise tag``: find the spans in raw text with a model."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from spanwise.cli import batches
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
    Output,
    Per,
    Scheme,
    TextColumn,
    TextFiles,
    TextFormat,
    Threads,
)
from spanwise.cli.output import emit, emit_table, is_standard, spare_inputs
from spanwise.doc import Doc
from spanwise.documents import Fields, TextOptions, open_inputs
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.catalogue import FORMATS, WRITABLE, by_suffix, check_name
from spanwise.formats.span_tables import TABLE_FORMATS, require_pyarrow, table_by_suffix
from spanwise.formats.span_tables.layout import Block, blocks_of
from spanwise.views.terminal import render

_TARGETS = [*WRITABLE, *TABLE_FORMATS]


def tag(
    files: TextFiles = None,
    model: Annotated[
        str | None,
        Option(
            "--model",
            "-m",
            metavar="MODEL",
            help="en, zh, pii, assistant, a folder or a Hub id. Without one, rules run alone.",
        ),
    ] = None,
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
    labels: Annotated[
        str | None, Option(metavar="A,B", help="Keep only the spans with these labels.")
    ] = None,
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
    workers: batches.Workers = 1,
    resume: batches.Resume = False,
    skip_bad: batches.SkipBad = False,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Find the spans in raw text."""
    from spanwise.batch.run import running  # the runtime would slow --help
    from spanwise.batch.tagging import Tagging, tabled, tagged

    _check(files or [], text, text_column, per)
    if not (model or dictionary or patterns):
        raise ConfigError("Give --model, such as --model en, or --dictionary or --patterns.")
    if not model and (top_k or boundaries or grain != "fine"):
        raise ConfigError("--top-k, --boundaries and --grain go with --model. Give one.")
    target = _target(to, output)
    paths = [] if text else files or [Path("-")]
    spare_inputs(output, [*paths, dictionary, patterns], "--output")
    workers, threads = batches.share_cores(workers, threads)
    job = Tagging(
        model,
        read_dictionary(dictionary, patterns, dictionary_format, encoding, ignore_case),
        None if labels is None else batches.listed(labels),
        {"threads": threads, "device": device, "boundaries": boundaries, "grain": grain},
        {"top_k": top_k, "threshold": threshold},
    )
    job.check()
    verb = None if text or batches.is_watched(files, output) else "Tagging"
    is_coloured = output is None and to is None and sys.stdout.isatty()
    is_typed = not (text or files) and sys.stdin.isatty()
    origin = not (is_typed or is_coloured) and _needs_origin(target, paths, format)
    options = TextOptions(format, encoding, Fields(text_column), per, origin, skip_bad)
    inputs = open_inputs(paths, options)
    choices = target, labels, top_k, threshold, boundaries, grain, dictionary_format, ignore_case
    settings = batches.settings_of(model, [dictionary, patterns], "tag", choices)
    stored = None if is_standard(output) else output
    with running(
        inputs, stored, verb=verb, workers=workers, resume=resume, settings=settings
    ) as run:
        is_table = target in TABLE_FORMATS
        columns = inputs.columns() if is_table else {}
        read = inputs.blocks() if is_table else blocks_of(inputs.docs(), inputs.is_drained)
        given = [Block(text, {})] if text else read
        with (
            closing(tagged(run, job, given)) as blocks,
            closing(tabled(run, job, given)) as rows,
        ):
            if is_table:
                emit_table(rows, columns, target, output)
            elif is_coloured:
                console = Console()
                for doc in _docs(blocks):
                    console.print(render(doc))
            else:
                emit(_docs(blocks), target, output, scheme=scheme)
    batches.end_if_incomplete(options.skipped)


def _docs(blocks: Iterable[Block]) -> Iterator[Doc]:
    """Standard output is flushed after each block, as the next may wait for a pipe."""
    for block in blocks:
        yield from block.docs
        sys.stdout.flush()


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


def _check(
    files: list[Path], text: list[str] | None, column: list[str] | None, per: str | None
) -> None:
    if files and text:
        raise ConfigError("Give files or --text, not both.")
    if text and (column or per):
        raise ConfigError("--text-column and --per go with files. Each --text is one document.")
    for file in files:
        if str(file) != "-" and not file.exists():
            remedy = "Check the path, or to tag these words use --text."
            raise DataError(f"There is no such file. {remedy}", Source(str(file)))
