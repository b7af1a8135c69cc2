"""``spanwise check``: describe labelled data, and list its likely mistakes."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast, get_args

from rich.console import Console
from typer import Argument, Option

import spanwise
from spanwise.cli.options import (
    Column,
    DevEntities,
    Device,
    Encoding,
    Entities,
    Format,
    SkipBadSpans,
    Threads,
)
from spanwise.config import Units
from spanwise.errors import ConfigError
from spanwise.formats.catalogue import check_name
from spanwise.formats.options import Notes, ReadOptions
from spanwise.formats.reading import read_quietly
from spanwise.labelling import audit
from spanwise.views.audit import lines, tables


def check(
    data: Annotated[Path, Argument(help="Labelled data: a file, a folder, or - for stdin.")],
    dev: Annotated[
        Path | None, Option("--dev", metavar="DATA", help="Dev data to check against it.")
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", "-m", metavar="MODEL", help="Rank likely labelling mistakes with it."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print one JSON object, with every case.")
    ] = False,
    top: Annotated[int, Option(min=0, metavar="N", help="Cases to show of each kind.")] = 10,
    units: Annotated[
        str | None, Option(metavar="words|characters", help="As you would give it to train.")
    ] = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
    entities: Entities = None,
    dev_entities: DevEntities = None,
    skip_bad: SkipBadSpans = False,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Say what is in labelled data, and what is wrong with it, before you train."""
    if units is not None:
        check_name(units, get_args(Units), "a kind of unit")
    if dev is None and dev_entities is not None:
        raise ConfigError("--dev-entities needs --dev; add it")
    reading = ReadOptions(encoding, column, skip_bad=skip_bad, notes=Notes(keeps_all=True))
    docs = read_quietly(data, format, reading, entities)
    held = None if dev is None else read_quietly(dev, format, reading, dev_entities)
    result = audit.survey(docs, held, reading.notes, cast(Units | None, units))
    if model is not None:
        tagger, both = spanwise.load(model, threads=threads, device=device), docs + (held or [])
        suspects = audit.rank(both, tagger.pipe(both), tagger.labels, tagger.intents)
        result = replace(result, suspects=suspects)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
        return
    console = Console(highlight=False)
    for table in tables(result):
        console.print(table, "")
    for line in lines(result, top):
        console.print(line, soft_wrap=True)
