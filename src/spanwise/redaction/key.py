"""The key: which original each stand-in replaces. It is an SQLite file, or is held in memory.

SQLite's transactions are what let it survive a kill, and let two runs share it.
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from spanwise.errors import ConfigError, DataError, Source

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"SPWK")
_WAIT_SECONDS = 600
_OWNER_ALONE = 0o600
_SELECT = "SELECT stand_in, label, original FROM entries"
_SCHEMA = (
    """CREATE TABLE entries (stand_in TEXT NOT NULL UNIQUE, label TEXT NOT NULL,
        is_fake INTEGER NOT NULL, original BLOB, identity BLOB)""",
    "CREATE INDEX by_identity ON entries (identity)",
    "CREATE INDEX by_original ON entries (original)",
    "CREATE TABLE counts (label TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE spellings (place BLOB PRIMARY KEY, original BLOB NOT NULL) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
"""An entry without an original is a stand-in that some text already held, which nobody is given."""


class Entry(NamedTuple):
    stand_in: str
    label: str
    original: str | None


class Entries:
    """A key's contents, during one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def of_value(self, original: str, identity: str, *, is_fake: bool) -> Entry | None:
        """The entry of a value in this spelling, or else in another."""
        for column, value in ("original", original), ("identity", identity):
            query = f"{_SELECT} WHERE {column} = ? AND is_fake = ?"
            if row := self._run(query, (_bytes(value), is_fake)).fetchone():
                return _entry(*row)
        return None

    def of_stand_in(self, stand_in: str) -> Entry | None:
        query = f"{_SELECT} WHERE stand_in = ?"
        row = self._run(query, (stand_in,)).fetchone()
        return _entry(*row) if row else None

    def add(self, entry: Entry, identity: str | None, *, is_fake: bool) -> None:
        row = entry.stand_in, entry.label, is_fake, _bytes(entry.original), _bytes(identity)
        self._run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", row)

    def next_number(self, label: str) -> int:
        """Count one more for a label."""
        self._run("INSERT OR IGNORE INTO counts VALUES (?, 0)", (label,))
        self._run("UPDATE counts SET number = number + 1 WHERE label = ?", (label,))
        return int(self._run("SELECT number FROM counts WHERE label = ?", (label,)).fetchone()[0])

    def labels(self) -> list[str]:
        return [label for (label,) in self._run("SELECT label FROM counts")]

    def fakes_after(self, row: int) -> Iterator[tuple[int, Entry]]:
        """The entries of fake values that came after some row, each with its own row."""
        query = "SELECT rowid, stand_in, label, original FROM entries WHERE rowid > ? AND is_fake"
        return ((at, _entry(*rest)) for at, *rest in self._run(query, (row,)))

    def spelling(self, place: bytes) -> str | None:
        row = self._run("SELECT original FROM spellings WHERE place = ?", (place,)).fetchone()
        return _text(row[0]) if row else None

    def add_spelling(self, place: bytes, original: str) -> None:
        self._run("INSERT OR IGNORE INTO spellings VALUES (?, ?)", (place, _bytes(original)))


class Key:
    """The key at ``path``, which is made if it is missing and ``writes``, or one in memory."""

    def __init__(self, path: str | PathLike[str] | None, *, writes: bool = True) -> None:
        self._lock, self._memory = threading.Lock(), None
        self._name, self._writes = str(path), writes
        if path is None:
            self._memory = sqlite3.connect(
                ":memory:", isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, self._memory.close)
        else:
            self._path = Path(path).absolute()
            if not self._path.is_file():
                self._create()
        with self.opened() as entries:
            self._prepare(entries)

    @contextmanager
    def opened(self) -> Iterator[Entries]:
        """One transaction. What is added is on the disk when it ends, or else none of it is."""
        try:
            with self._lock, self._connection() as connection, connection:
                connection.execute("BEGIN IMMEDIATE" if self._writes else "BEGIN")
                yield Entries(connection)
        except sqlite3.OperationalError as error:
            message = f"The key cannot be used ({error}). Check that its folder can be written to."
            raise DataError(message, Source(self._name)) from None
        except sqlite3.DatabaseError:
            raise self._not_a_key() from None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """A file is open only while it is used, so a key may be shared with forked processes."""
        if self._memory is not None:
            yield self._memory
            return
        address = f"{self._path.as_uri()}?mode=rw"
        with closing(
            sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        ) as opened:
            yield opened

    def _create(self) -> None:
        if not self._writes:
            raise ConfigError(
                f"There is no key at {self._name}. Give the one that redaction wrote."
            )
        try:
            os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, _OWNER_ALONE))
        except OSError as error:
            message = f"The key {self._name} cannot be made: {error.strerror}. Give another path."
            raise ConfigError(message) from None

    def _prepare(self, entries: Entries) -> None:
        """Check the format, and lay out the tables of a key that is still empty."""
        marks = "application_id", "user_version", "schema_version"
        application, version, changes = (entries._run(f"PRAGMA {m}").fetchone()[0] for m in marks)
        if application != _APPLICATION and (changes or not self._writes):
            raise self._not_a_key()
        if version > FORMAT_VERSION:
            raise DataError(
                f"The key has format {version}, and this Spanwise reads up to {FORMAT_VERSION}. "
                "Upgrade Spanwise.",
                Source(self._name),
            )
        if self._writes and self._memory is None:
            self._path.chmod(_OWNER_ALONE)
        for statement in () if changes else _SCHEMA:
            entries._run(statement)

    def _not_a_key(self) -> DataError:
        message = (
            "This is no key, or it is damaged. Give a key that redaction wrote, or a new path."
        )
        return DataError(message, Source(self._name))


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("utf-8", "surrogatepass")


def _text(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")


def _entry(stand_in: str, label: str, original: bytes | None) -> Entry:
    return Entry(stand_in, label, None if original is None else _text(original))
