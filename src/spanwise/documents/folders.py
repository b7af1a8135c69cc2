"""Which of a folder's files are documents."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from urllib.parse import unquote

from spanwise.documents.base import TextOptions
from spanwise.documents.catalogue import format_of
from spanwise.errors import Source
from spanwise.formats.catalogue import by_suffix

# What Windows, macOS, Office, Spark and we ourselves leave beside the files that people mean.
_BYSTANDERS = ("Thumbs.db", "desktop.ini", ".DS_Store", "__MACOSX", "_SUCCESS", "_temporary")
_BYSTANDER_PREFIXES = ("~$", "._", ".~lock.", ".spanwise-")
_OF_TEXT = re.compile(
    r"\.(?:txt|log|out|dat|bak|xml|svg|ini|toml|cfg|conf|env|properties|sql|rst|tex|srt|vtt|ics|vcf"
    r"|ipynb|geojson|har|diff|patch|py|[jt]sx?|css|sh|ps1|java|cs|cpp|go|rs|rb|php|[chr])"
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def files_in(folder: Path, options: TextOptions, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files that are not hidden, at any depth, in name order. Links are followed."""
    above, entries = (*above, folder.resolve()), sorted(folder.iterdir())
    is_dataset = any(format_of(each) == "parquet" or _is_partition(each) for each in entries)
    for entry in entries:
        name = entry.name
        if name in _BYSTANDERS or name.startswith(_BYSTANDER_PREFIXES) or _is_checksum(name):
            continue
        is_mailbox = name.startswith(".") and (entry / "cur").is_dir()  # as in a Maildir
        if name.startswith((".", "_") if is_dataset else ".") and not is_mailbox:
            if options.rewrites:
                options.notes.add("a hidden file or folder is left out", Source(str(entry)))
        elif entry.is_file():
            yield entry
        elif not entry.is_dir():
            options.unread.append(f"{entry}: a broken link or a special file is left out")
        elif not any(place.is_relative_to(entry.resolve()) for place in above):
            yield from files_in(entry, options, above)


def known_extension(path: PurePath) -> str:
    """A known extension stays unread. Any other may be part of a name, as in ``john.doe``."""
    is_known = (
        format_of(PurePath(path.name)) or by_suffix(path) or _OF_TEXT.fullmatch(path.suffix.lower())
    )
    return path.suffix if is_known else ""


def partition_of(name: str) -> tuple[str, str | None] | None:
    """The column and the value that a folder of a dataset is named for, as in ``country=US``."""
    column, _, value = name.partition("=")
    if not (column.isidentifier() and value):
        return None
    return column, None if value == _NULL_PARTITION else unquote(value)


def _is_partition(entry: Path) -> bool:
    return partition_of(entry.name) is not None and entry.is_dir()


def _is_checksum(name: str) -> bool:
    return name.startswith(".") and name.endswith(".crc")
