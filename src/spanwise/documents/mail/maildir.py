"""A Maildir, whose folders and file names have a meaning to mail programs."""

import re
from hashlib import sha256
from pathlib import PurePath

FOLDERS = ("cur", "new", "tmp")
_TIME = re.compile(r"\d{9,10}(?=[._][^.]+\.)")
_FLAGS = re.compile(r"[:;!]2,[A-Z]{0,6}[a-z]{0,2}$")


def is_message(path: PurePath) -> bool:
    return path.parent.name in FOLDERS and bool(_TIME.match(path.name) or _FLAGS.search(path.name))


def new_name(name: str) -> str:
    """A message's name with its time and flags, and a digest in place of its host and size."""
    time, flags = _TIME.match(name), _FLAGS.search(name)
    unique = _FLAGS.sub("", name)
    if not re.fullmatch(r"\d{10}\.[0-9a-f]{16}\.redacted", unique):
        digest = sha256(unique.encode(errors="replace")).hexdigest()[:16]
        unique = f"{time[0] if time else '':0>10}.{digest}.redacted"
    return unique + (flags[0] if flags else "")
