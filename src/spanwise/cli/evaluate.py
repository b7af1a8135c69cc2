"""``spanwise eval``."""

import json
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from spanwise import formats, metrics
from spanwise.cli.options import Column, Device, Encoding, Entities, Format, Threads
from spanwise.cli.output import say
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.formats.catalogue import by_suffix
from spanwise.views import scores


def evaluate(
    gold: Annotated[
        Path, Argument(help="Gold data. Alone: a file whose last two columns are scored.")
    ],
    model: Annotated[
        str | None, Option("--model", "-m", metavar="MODEL", help="Score this model's predictions.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Give the model raw text, and not the gold tokens.")
    ] = False,
    predicted: Annotated[
        Path | None, Option(metavar="FILE", help="Score the predictions in this file.")
    ] = None,
    vocabulary: Annotated[
        Path | None, Option(metavar="FILE", help="A word list, for OOV and IV recall.")
    ] = None,
    train: Annotated[
        Path | None,
        Option(metavar="FILE", help="Training data, for the recall of unseen entities and words."),
    ] = None,
    train_entities: Annotated[
        Path | None, Option(metavar="FILE", help="Lay this file's entities over --train.")
    ] = None,
    height: Annotated[
        int | None,
        Option(min=0, metavar="N", help="With --predicted: cut the gold trees to this height."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    format: Format = None,
    predicted_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="The format of --predicted, if it is not that of --format."),
    ] = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
    entities: Entities = None,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Score a model, or a file of predictions, against gold data."""
    _check_sources(model, predicted, raw=raw, height=height)
    if train_entities is not None and train is None:
        raise ConfigError("--train-entities needs --train; add it")
    words = vocabulary and formats.read_vocabulary(vocabulary, encoding=encoding)
    training = train and formats.read(
        train, format=format, encoding=encoding, column=column, entities=train_entities
    )
    if model is None and predicted is None:
        if format not in (None, "conll") or column is not None or entities is not None:
            raise ConfigError("--format, --column and --entities need --predicted or --model")
        truth, guesses = formats.read_scored(gold, encoding=encoding)
    else:
        truth = formats.read(
            gold, format=format, encoding=encoding, column=column, entities=entities
        )
    if model is not None:
        from spanwise.runtime import load

        loaded = load(model, threads=threads, device=device)
        report = loaded.evaluate(truth, raw=raw, vocabulary=words, training=training)
    else:
        if predicted is not None:
            guesses = _read_predicted(predicted, predicted_format, format, encoding)
        if height is not None:
            from spanwise.text.trees import limit_height

            truth = limit_height(truth, height)
        report = metrics.evaluate(truth, guesses, vocabulary=words, training=training)
    _note_unused(report, vocabulary, training)
    if as_json:
        print(json.dumps(report.to_dict(), indent=2))
    else:
        Console(highlight=False).print(scores.render(report))


def _check_sources(
    model: str | None, predicted: Path | None, *, raw: bool, height: int | None
) -> None:
    if model is not None and predicted is not None:
        raise ConfigError("--model and --predicted both give predictions; keep one")
    if raw and model is None:
        raise ConfigError("--raw says what a model is given; add --model, or leave it out")
    if height is not None and predicted is None:
        raise ConfigError("--height needs --predicted; a model is scored at its own height")


def _read_predicted(path: Path, format: str | None, gold: str | None, encoding: str) -> list[Doc]:
    """The file's own extension outranks the gold format. JSON Lines is UTF-8, as tag writes it."""
    format = format or by_suffix(path) or gold
    return formats.read(path, format=format, encoding="utf-8" if format == "jsonl" else encoding)


def _note_unused(
    report: metrics.Report, vocabulary: Path | None, training: list[Doc] | None
) -> None:
    if vocabulary is not None and report.words is None:
        say("warning: --vocabulary has no effect, as no words are scored")
    if training and report.entities and not any(doc.entities for doc in training):
        say("warning: --train has no entities, so all count as unseen; add --train-entities")
