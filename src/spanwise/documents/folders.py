"""Which of a folder's files are documents."""

from collections.abc import Iterator
from pathlib import Path

from spanwise.errors import Source
from spanwise.formats.options import Notes

# What Windows, Office and Spark leave beside the files that people mean.
_BYSTANDERS = ("Thumbs.db", "desktop.ini", "_SUCCESS", "__MACOSX")
_HIDDEN_PREFIXES = (".", "~$")


def files_in(folder: Path, notes: Notes, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files that are not hidden, at any depth, in name order. Links are followed."""
    above = (*above, folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_HIDDEN_PREFIXES) or entry.name in _BYSTANDERS:
            continue
        if entry.is_file():
            yield entry
        elif not entry.is_dir():
            notes.add("a broken link or a special file is left out", Source(str(entry)))
        elif not any(place.is_relative_to(entry.resolve()) for place in above):
            yield from files_in(entry, notes, above)
