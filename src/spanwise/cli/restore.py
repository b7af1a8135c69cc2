"""``spanwise restore``: put the originals back in the place of their stand-ins."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spanwise.cli import batches
from spanwise.cli.options import Encoding, TextFiles, TextFormat
from spanwise.cli.output import show, spare_inputs
from spanwise.documents import TextOptions, open_inputs
from spanwise.errors import ConfigError


def restore(
    key: Annotated[Path, Option(metavar="FILE", help="The key that redact wrote.")],
    files: TextFiles = None,
    text: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="Restore this text. May be repeated."),
    ] = None,
    output: batches.RewrittenOutput = None,
    format: TextFormat = None,
    encoding: Encoding = "utf-8",
    skip_bad: batches.SkipBad = False,
) -> None:
    """Put the originals back into any text, file or folder that holds their stand-ins."""
    from spanwise.batch.editors import Restoring  # the runtime would slow --help
    from spanwise.batch.rewriting import rewrite
    from spanwise.batch.run import running
    from spanwise.redaction.restoring import restorer

    if text and (files or output or format):
        raise ConfigError("--text prints its result, and takes no file or option for files.")
    batches.check_paths(paths := [] if text else files or [Path("-")])
    spare_inputs(path := batches.path_of(output), [*paths, key], "--output")
    restored = restorer(key)
    if text:
        return show(restored(each).text for each in text)
    verb = None if batches.is_watched(files, path) else "Restoring"
    options = TextOptions(format, encoding, skip_bad=skip_bad, rewrites=True, restores=True)
    inputs = open_inputs(paths, options)
    with (
        running(inputs, None, verb=verb) as run,
        batches.rewritten_to(inputs, output, has_key=True) as target,
    ):
        rewrite(run, Restoring(restored), target)
    return batches.end_if_incomplete([*options.unread, *options.skipped])
