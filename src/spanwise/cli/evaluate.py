"""``spanwise eval``: score a model or a file of predictions against gold data."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from spanwise import formats, metrics
from spanwise.cli.dictionaries import (
    DictionaryFile,
    DictionaryFormat,
    IgnoreCase,
    PatternFile,
    read_dictionary,
)
from spanwise.cli.options import Column, Device, Encoding, Entities, Format, SkipBadSpans, Threads
from spanwise.cli.output import say, spare_inputs
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.formats.catalogue import by_suffix
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with
from spanwise.formats.writing import write_text
from spanwise.metrics.heights import evaluate_to_height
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
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write a report with a confusion matrix and the errors."),
    ] = None,
    format: Format = None,
    predicted_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="The format of --predicted, if it is not that of --format."),
    ] = None,
    predicted_column: Annotated[
        int | None, Option(metavar="N", help="As --column, for --predicted.")
    ] = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
    entities: Entities = None,
    dictionary: DictionaryFile = None,
    dictionary_format: DictionaryFormat = None,
    patterns: PatternFile = None,
    ignore_case: IgnoreCase = False,
    skip_bad: SkipBadSpans = False,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Score a model, or a file of predictions, against gold data."""
    _check_sources(model, predicted, raw=raw, height=height)
    if html is not None and (html.is_dir() or not html.parent.is_dir()):
        raise ConfigError(f"{html} cannot be written; give --html a file in a folder that exists")
    inputs = [gold, predicted, vocabulary, train, train_entities, entities, dictionary, patterns]
    spare_inputs(html, inputs, "--html")
    if model is None and (dictionary or patterns):
        raise ConfigError("--dictionary and --patterns guide a model; add --model")
    rules = read_dictionary(dictionary, patterns, dictionary_format, encoding, ignore_case)
    if predicted is None and (predicted_format is not None or predicted_column is not None):
        raise ConfigError("--predicted-format and --predicted-column need --predicted; add it")
    if train_entities is not None and train is None:
        raise ConfigError("--train-entities needs --train; add it")
    read = partial(formats.read, format=format, encoding=encoding, column=column, skip_bad=skip_bad)
    words = None if vocabulary is None else formats.read_vocabulary(vocabulary, encoding=encoding)
    training = None if train is None else read(train, entities=train_entities)
    if model is None and predicted is None:
        if format not in (None, "conll") or column is not None or entities is not None:
            raise ConfigError("--format, --column and --entities need --predicted or --model")
        truth, guesses = formats.read_scored(gold, encoding=encoding)
    else:
        truth = read(gold, entities=entities)
    if model is not None:
        from spanwise.tagging import load

        loaded = load(model, threads=threads, device=device)
        report, guesses = loaded._compare(truth, raw, rules, vocabulary=words, training=training)
    else:
        if predicted is not None:
            named = predicted_format or (None if by_suffix(predicted) else format)
            guesses = _read_predicted(predicted, named, encoding, predicted_column, skip_bad)
        report = evaluate_to_height(truth, guesses, height, vocabulary=words, training=training)
    _note_unused(report, vocabulary, training)
    _note_mismatch(report)
    if as_json:
        print(json.dumps(report.to_dict(), indent=2))
    else:
        Console(highlight=False).print(scores.render(report))
    if html is not None:
        from spanwise.views.evaluation import page

        title = f"{model or predicted} against {gold}" if model or predicted else str(gold)
        write_text([page(report, truth, guesses, title)], html)


def _check_sources(
    model: str | None, predicted: Path | None, *, raw: bool, height: int | None
) -> None:
    if model is not None and predicted is not None:
        raise ConfigError("--model and --predicted both give predictions; keep one")
    if raw and model is None:
        raise ConfigError("--raw says what a model is given; add --model, or leave it out")
    if height is not None and predicted is None:
        raise ConfigError("--height needs --predicted; a model is scored at its own height")


def _read_predicted(
    path: Path, format: str | None, encoding: str, column: int | None, skip_bad: bool
) -> list[Doc]:
    """Read predictions. ``tag`` writes JSON Lines in UTF-8, whatever the gold data's encoding."""
    is_json = (format or by_suffix(path)) == "jsonl"
    encoding = "utf-8" if is_json else encoding
    reading = ReadOptions(encoding, column, are_predictions=True, skip_bad=skip_bad)
    return read_with(path, format, reading)


def _note_mismatch(report: metrics.Report) -> None:
    """Name the likely cause of a score of nought."""
    shared = any(score.gold and score.predicted for score in report.labels.values())
    if not report.overall.gold:
        say("warning: the gold data marks no spans; check the file, --format and --column")
    elif report.labels and report.overall.predicted and not shared:
        say(
            "warning: the gold data and the predictions share no label; check that both mark "
            "the same kind of span"
        )


def _note_unused(
    report: metrics.Report, vocabulary: Path | None, training: list[Doc] | None
) -> None:
    if vocabulary is not None and report.words is None:
        say("warning: --vocabulary has no effect, as no words are scored")
    if training and report.entities and not any(doc.entities for doc in training):
        say("warning: --train has no entities, so all count as unseen; add --train-entities")
