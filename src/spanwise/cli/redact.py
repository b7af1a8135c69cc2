"""``spanwise redact``: write the input back with its personal data hidden."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import spanwise
from spanwise.cli import batches
from spanwise.cli.dictionaries import (
    DictionaryFile,
    DictionaryFormat,
    IgnoreCase,
    PatternFile,
    read_dictionary,
)
from spanwise.cli.options import Device, Encoding, TextFiles, TextFormat, Threads
from spanwise.cli.output import is_standard, show, spare_inputs
from spanwise.documents import Fields, TextOptions, open_inputs
from spanwise.errors import ConfigError, withholding_values
from spanwise.rules.validators import PHONE_REGIONS


def _what(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="What is hidden")


def redact(
    files: TextFiles = None,
    text: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="Redact this text. May be repeated."),
    ] = None,
    output: batches.RewrittenOutput = None,
    key: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the originals here, for restore and for later runs."),
    ] = None,
    stand_ins: Annotated[
        str | None,
        Option(
            metavar="label|numbered|fake",
            help="\\[PERSON], \\[PERSON_1] or a plausible value. --key numbers labels.",
        ),
    ] = None,
    numbered: Annotated[bool, Option("--numbered", help="Short for --stand-ins numbered.")] = False,
    audit: Annotated[
        Path | None,
        Option(metavar="FILE", help="List each edit's place and kind here, as .csv or .jsonl."),
    ] = None,
    keep_field: Annotated[
        list[str] | None, _what("NAME", "Leave this column or key as it is. May be repeated.")
    ] = None,
    text_column: Annotated[
        list[str] | None, _what("NAME", "Read only this column or key. May be repeated.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "--model",
            "-m",
            metavar="MODEL",
            help="Also hide this model's entities: en, zh, a folder or a Hub id.",
            rich_help_panel="What is hidden",
        ),
    ] = None,
    also: Annotated[str, _what("A,B", "Labels to hide too, such as PLACE, ORG and DATE.")] = "",
    labels: Annotated[str | None, _what("A,B", "Hide only these labels, or none.")] = None,
    threshold: Annotated[
        float | None, _what("P", "Hide what has this probability, so a lower P hides more.")
    ] = None,
    builtin: Annotated[
        str | None, _what("A,B", "The kinds of fixed form to hide, such as EMAIL,CARD, or none.")
    ] = None,
    regions: Annotated[
        str, _what("A,B", "Countries whose phone numbers need no country code.")
    ] = ",".join(PHONE_REGIONS),
    any_script: Annotated[
        bool, Option("--any-script", help="Go on with text in a script that no model has learnt.")
    ] = False,
    patterns: PatternFile = None,
    dictionary: DictionaryFile = None,
    dictionary_format: DictionaryFormat = None,
    ignore_case: IgnoreCase = False,
    format: TextFormat = None,
    per: Annotated[
        str | None,
        Option(metavar="line|paragraph|file", help="Read plain text in these parts, each alone."),
    ] = None,
    encoding: Encoding = "utf-8",
    workers: batches.Workers = 1,
    resume: batches.Resume = False,
    skip_bad: batches.SkipBad = False,
    threads: Threads = None,
    device: Device = None,
) -> None:
    """Hide the personal data in every field of files and folders, and leave all else as it is."""
    from spanwise.batch.editors import Hiding  # the runtime would slow --help
    from spanwise.batch.rewriting import rewrite
    from spanwise.batch.run import running

    if text and (files or any([output, audit, format, text_column, keep_field, per, resume])):
        raise ConfigError("--text prints its result, and takes no file or option for files.")
    if numbered and stand_ins not in (None, "numbered"):
        raise ConfigError("--numbered is short for --stand-ins numbered. Give one of the two.")
    batches.check_paths(paths := [] if text else files or [Path("-")])
    spare_inputs(path := batches.path_of(output), [*paths, dictionary, patterns, key], "--output")
    _check_side_files([*paths, dictionary, patterns], path, key, audit)
    workers, threads = batches.share_cores(workers, threads)
    choices: dict[str, Any] = {
        "labels": None if labels is None else batches.listed(labels),
        "also": batches.listed(also),
        "threshold": threshold,
        "builtin": True if builtin is None else batches.listed(builtin.upper()),
        "regions": batches.listed(regions.upper()),
    }
    with withholding_values():
        redactor = spanwise.Redactor(
            model,
            dictionary=read_dictionary(
                dictionary, patterns, dictionary_format, encoding, ignore_case
            ),
            stand_ins=stand_ins or ("numbered" if numbered else "label"),
            key=key,
            any_script=any_script,
            threads=threads,
            device=device,
            **choices,
        )
        if text:
            return show(result.text for result in redactor.pipe(text))
        verb = None if batches.is_watched(files, path) else "Redacting"
        fields = Fields(text_column, keep_field)
        options = TextOptions(format, encoding, fields, per, skip_bad=skip_bad, rewrites=True)
        inputs = open_inputs(paths, options)
        rules = dictionary_format, ignore_case
        settings = batches.settings_of(model, [dictionary, patterns], "redact", choices, rules)
        stored = None if is_standard(path) else path
        with (
            running(
                inputs, stored, verb=verb, workers=workers, resume=resume, settings=settings
            ) as run,
            batches.audit_to(audit, resume=resume) as listing,
            batches.rewritten_to(inputs, output, has_key=key is not None) as target,
        ):
            rewrite(run, Hiding(redactor), target, listing)
    return batches.end_if_incomplete([*options.unread, *options.skipped])


def _check_side_files(
    inputs: list[Path | None], output: Path | None, key: Path | None, audit: Path | None
) -> None:
    """The key holds the originals, so it must never lie among the files that are passed on."""
    written = [path.resolve() for path in (output, key, audit) if path is not None]
    if len(set(written)) < len(written):
        raise ConfigError("--output, --key and --audit need a path each.")
    if key and output and key.resolve().is_relative_to(output.resolve()):
        raise ConfigError("The key holds the originals. Give --key a path outside the output.")
    if (
        audit
        and output
        and audit.resolve().is_relative_to(output.resolve())
        and not output.exists()
    ):
        raise ConfigError("Give --audit a path outside the output, or make that folder first.")
    for path, flag in ((key, "--key"), (audit, "--audit")):
        if path is None:
            continue
        if any(each and path.resolve().is_relative_to(each.resolve()) for each in inputs):
            raise ConfigError(f"{path} would belong to the input. Give {flag} a path outside it.")
        spare_inputs(path, inputs, flag)
