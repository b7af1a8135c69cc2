"""What ``tag``, ``redact`` and ``restore`` share: the options of a long run, and its outputs."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import spanwise
from spanwise.atomic_write import drafting, remove_drafts, replacing
from spanwise.cli.output import bytes_to, is_standard, say
from spanwise.documents import Inputs
from spanwise.documents.catalogue import format_of
from spanwise.documents.folders import known_extension
from spanwise.errors import ConfigError, DataError

if TYPE_CHECKING:
    from spanwise.batch.audit import Audit
    from spanwise.batch.outputs import Output

Workers = Annotated[
    int,
    Option(
        min=0,
        metavar="N",
        help="Processes to use, or 0 for one on each core.",
        rich_help_panel="Long runs",
    ),
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with a run that was stopped.", rich_help_panel="Long runs")
]
SkipBad = Annotated[
    bool,
    Option(
        "--skip-bad",
        help="Leave out bad rows and files, and list them.",
        rich_help_panel="Long runs",
    ),
]
RewrittenOutput = Annotated[
    str | None,
    Option("--output", "-o", metavar="PATH", help="The new file or folder. Else standard output."),
]

_BINARY = ("parquet", "docx", "xlsx", "pdf")
_AUDIT_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def listed(names: str) -> list[str]:
    """The names of an option such as ``--labels A,B``, or none for ``none``."""
    names_given = [name.strip() for name in re.split("[,，]", names) if name.strip()]
    return [] if [name.lower() for name in names_given] == ["none"] else names_given


def path_of(name: str | None) -> Path | None:
    return None if name is None else Path(name)


def share_cores(workers: int, threads: int | None) -> tuple[int, int | None]:
    """The number of workers, and the threads of each."""
    from spanwise.backends.cores import usable_cores  # the runtime would slow --help

    workers = workers or usable_cores()
    return workers, threads if workers == 1 else threads or max(usable_cores() // workers, 1)


def settings_of(model: str | None, files: list[Path | None], *options: object) -> list[object]:
    """All that a run's results depend on, so that it is not resumed with anything else."""
    own = sorted(Path(model).iterdir()) if model and Path(model).is_dir() else []
    stored = [path.stat() for path in [*own, *files] if path and path.is_file()]
    return [spanwise.__version__, model, [(s.st_size, s.st_mtime_ns) for s in stored], *options]


def is_watched(files: list[Path] | None, output: Path | None) -> bool:
    """Whether a person types the input or reads the output, which progress would get into."""
    if is_typed := not files and sys.stdin.isatty():
        say("Type a text and press Enter. Ctrl-D ends.")
    return is_typed or (is_standard(output) and sys.stdout.isatty())


def check_paths(files: list[Path]) -> None:
    for number, file in enumerate(files, 1):
        if str(file) != "-" and not os.path.exists(file):  # noqa: PTH110 (a long text is no error)
            # It is not quoted, as it may be a text that was meant for --text.
            raise DataError(f"Input {number} is no file. Check the path, or for words use --text.")


@contextmanager
def rewritten_to(inputs: Inputs, name: str | None, *, has_key: bool) -> Iterator["Output"]:
    """A folder if the inputs are one, or the name is one or ends in a slash. Else one stream."""
    from spanwise.batch.outputs import FolderOutput, StreamOutput

    path, has_slash = path_of(name), (name or "").endswith(("/", os.sep))
    is_several = len(inputs.files) > 1 and not all(each.can_follow for each in inputs.files)
    if path is None or is_standard(path):
        if inputs.has_folders:
            raise ConfigError("a folder is written back as a folder; name a new one with --output")
    elif inputs.has_folders or has_slash or path.is_dir() or (is_several and not path.suffix):
        with (
            drafting(outlasts_a_kill=True) as drafts,
            closing(FolderOutput(inputs, drafts, path, has_key)) as folder,
        ):
            yield folder
        return
    else:
        _check_format(inputs, path)
    with bytes_to(path) as stream:
        yield StreamOutput(inputs, stream, "standard output" if is_standard(path) else str(path))


@contextmanager
def audit_to(path: Path | None, *, resume: bool) -> Iterator["Audit | None"]:
    from spanwise.batch.audit import Audit

    if path and resume:
        remove_drafts(path)
    with nullcontext() if path is None else replacing(path) as stream:
        yield Audit(stream, _AUDIT_DELIMITERS.get(path.suffix.lower())) if path and stream else None


def end_if_incomplete(messages: list[str]) -> None:
    """Status 1 says that the output was written, but not all of the input was read."""
    if count := len(set(messages)):
        say(f"The output was written, but not all of the input was read. Warnings: {count:,}.")
        raise Exit(1)


def _check_format(inputs: Inputs, path: Path) -> None:
    """A file comes back in its own format, so its new name must not promise another."""
    if (promised := format_of(Path(path.name))) is None and not known_extension(path):
        return
    for each in inputs.files:
        own = inputs.options.format or format_of(Path(each.file.name + each.added_suffix))
        own = "jsonl" if each.added_suffix else own
        is_text = own in (None, "text") or (promised is None and own not in _BINARY)
        if is_text and promised not in _BINARY:
            continue
        if own != promised and {own, promised} != {"json", "jsonl"}:
            raise ConfigError(
                f"{each.file.source} is written back as {own or 'text'}, and not as "
                f"{promised or 'text'}; give --output a name with the right extension"
            )
