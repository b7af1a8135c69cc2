"""``spanwise tag``: find the spans in raw text with a model."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

import spanwise
from spanwise import formats
from spanwise.cli.options import Device, Encoding, Model, Output, Scheme, Threads
from spanwise.cli.output import emit, say, spare_inputs
from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.catalogue import WRITABLE, by_suffix, check_name
from spanwise.views.progress import Bar
from spanwise.views.terminal import render

_DOCS_AN_UPDATE = 100


def tag(
    model: Model,
    files: Annotated[
        list[Path] | None,
        Argument(
            help="A document a line, or JSON Lines with a text key. Standard input if none.",
            show_default=False,
        ),
    ] = None,
    text: Annotated[
        list[str] | None, Option("--text", metavar="TEXT", help="Tag this text. May be repeated.")
    ] = None,
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help=f"{', '.join(WRITABLE)}. If not given: coloured spans on a terminal, the format "
            "of the output's extension, or jsonl.",
        ),
    ] = None,
    output: Output = None,
    dictionary: Annotated[
        Path | None,
        Option(metavar="FILE", help="Entries to force, favour or forbid: a list, or jieba's form."),
    ] = None,
    dictionary_format: Annotated[
        str | None,
        Option(metavar="NAME", help="list or jieba. Else it follows from its look."),
    ] = None,
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="Match the dictionary's entries in any case.")
    ] = False,
    top_k: Annotated[
        int | None, Option(metavar="K", help="Also give the K best whole analyses.")
    ] = None,
    threshold: Annotated[
        float, Option(metavar="P", help="Leave out entities that score under P.")
    ] = 0.0,
    scheme: Scheme = "iob2",
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="The input's format: text, jsonl, or one of labelled data."),
    ] = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Find the spans in raw text."""
    _check(files or [], text, to, output)
    spare_inputs(output, [*(files or []), dictionary], "--output")
    options: dict[str, Any] = {"top_k": top_k, "threshold": threshold}
    if dictionary is not None:
        options["dictionary"] = spanwise.Dictionary.read(
            dictionary, format=dictionary_format, encoding=encoding, ignore_case=ignore_case
        )
    elif dictionary_format or ignore_case:
        raise ConfigError("--dictionary-format and --ignore-case go with --dictionary. Give one.")
    tagger = spanwise.load(model, threads=threads, device=device)
    texts: Iterable[str | Doc] = text or chain.from_iterable(
        formats.read_texts(file, format=format, encoding=encoding) for file in files or [Path("-")]
    )
    is_typed = not (text or files) and sys.stdin.isatty()
    if is_typed:
        say("Type a text and press Enter. Ctrl-D ends.")
        options["read_ahead"] = 1
    docs = tagger.pipe(texts, **options)
    is_on_screen = output is None and sys.stdout.isatty()
    if is_on_screen and to is None:
        console = Console()
        for doc in docs:
            console.print(render(doc))
        return
    with Bar(total=None, done=0, shown=not (text or is_typed or is_on_screen)) as bar:
        chosen = to or (output and by_suffix(output)) or "jsonl"
        emit(_counted(docs, bar), chosen, output, scheme=scheme)


def _counted(docs: Iterable[Doc], bar: Bar) -> Iterator[Doc]:
    for count, doc in enumerate(docs, 1):
        if count % _DOCS_AN_UPDATE == 1:
            bar.update(count, "Tagging", f"{count:,} documents")
        yield doc


def _check(files: list[Path], text: list[str] | None, to: str | None, output: Path | None) -> None:
    """Refuse what is bound to fail before the model is loaded."""
    if files and text:
        raise ConfigError("Give files or --text, not both.")
    if to is not None:
        check_name(to, WRITABLE, "a format that can be written")
    elif output is not None and output.suffix.lower() == ".ann":
        raise ConfigError("brat needs the texts too. Use --to brat --output FOLDER.")
    elif output is not None and output.suffix.lower() in (".csv", ".xml"):
        raise ConfigError(f"{output.suffix} is no format that can be written. Name one with --to.")
    for file in files:
        if str(file) != "-" and not file.exists():
            remedy = "Check the path, or to tag these words use --text."
            raise DataError(f"There is no such file. {remedy}", Source(str(file)))
