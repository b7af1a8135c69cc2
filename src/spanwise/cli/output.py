"""Write a command's results to a file or standard output, and its messages to standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path

from spanwise import formats
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.formats.reading import members
from spanwise.views.safety import inert


class _Terminal:
    """Standard output, where a file's own text would otherwise steer the terminal."""

    def write(self, text: str, /) -> int:
        return sys.stdout.write(inert(text, keep="\t\n"))


def emit(
    docs: Iterable[Doc], format: str | None, output: Path | None, *, scheme: str = "iob2"
) -> None:
    """Write to ``output`` in the format of its extension, or else JSON Lines to standard output."""
    if output is not None and str(output) != "-":
        formats.write(docs, output, format=format, scheme=scheme)
    else:
        stream = _Terminal() if sys.stdout.isatty() else sys.stdout
        formats.dump(docs, stream, format or "jsonl", scheme=scheme)


def spare_inputs(output: Path | None, inputs: Iterable[Path | None], flag: str) -> None:
    """Refuse an output that would replace an input. A pipe or a device has nothing to lose."""
    if output is not None and (output.is_file() or output.is_dir()):
        paths = (path for given in inputs if given is not None for path in members(given))
        if any(path.exists() and path.samefile(output) for path in paths):
            raise ConfigError(f"{output} belongs to the input, and would be lost; change {flag}")


def say(message: str) -> None:
    """Print a message on standard error."""
    print(inert(message, keep="\n"), file=sys.stderr, flush=True)
