"""Where rewritten files go: one after another into a stream, or each into a folder."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, count
from pathlib import Path, PurePath
from typing import BinaryIO, Protocol
from urllib.parse import quote

from spanwise.atomic_write import Drafts
from spanwise.documents import Inputs
from spanwise.documents.base import Input, Part, Piece, Results, joined
from spanwise.documents.file import BOM, File
from spanwise.documents.folders import known_extension, partition_of
from spanwise.documents.mail import maildir
from spanwise.errors import ConfigError
from spanwise.redaction.edits import Redacted

NAME_FIELD = "file name"
_UNFIT = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_LONGEST_NAME = 230


class Output(Protocol):
    name: str
    """The file that is being written, for a report. It holds nothing that was hidden."""

    def parts(self, each: Input) -> Iterator[Part]:
        """The parts of an input, with any others that its place in the output needs."""

    def write(self, data: bytes) -> None: ...

    def flush(self) -> None: ...

    def abandon(self) -> None:
        """Give up the file that is being written."""


class StreamOutput:
    """Later files start on a new line, and take the encoding of the first."""

    def __init__(self, inputs: Inputs, stream: BinaryIO, name: str) -> None:
        self._has_several = len(inputs.files) > 1
        if self._has_several and not all(each.can_follow for each in inputs.files):
            raise ConfigError("only text and JSON can share one output; give --output a folder")
        self.name, self._stream, self._numbers = name, stream, count(1)
        self._first: File | None = None
        self._file: File | None = None
        self._is_new, self._is_line_open = False, False

    def parts(self, each: Input) -> Iterator[Part]:
        if self._has_several:
            yield Part([], partial(self._begin, each.file))
        yield from each.parts()

    def write(self, data: bytes) -> None:
        if self._file and data:
            self._first = self._first or self._file
            text = data.decode(self._file.encoding)
            if self._file is not self._first:
                text = "\n" * self._is_line_open + text.removeprefix(BOM) if self._is_new else text
                data = self._first.encode(text)
            self._is_new, self._is_line_open = False, text[-1:] not in ("", "\r", "\n", BOM)
        self._stream.write(data)

    def flush(self) -> None:
        self._stream.flush()

    def abandon(self) -> None:
        """What has been written stays, as it was all read."""

    def _begin(self, file: File, _: Results) -> bytes:
        self.name, self._file, self._is_new = f"input {next(self._numbers)}", file, True
        return b""


class FolderOutput:
    """Each file under its own path, whose names are edited like any other text.

    Unless ``names_are_lasting``, as they are with a key, two runs may give one new name to
    different files. Then a file that is already there under such a name is not replaced.
    """

    def __init__(self, inputs: Inputs, drafts: Drafts, folder: Path, names_are_lasting: bool):
        if len({_place(each.file) for each in inputs.files}) < len(inputs.files):
            raise ConfigError(f"two inputs would get one name in {folder}; give one at a time")
        drafts.make_folder(folder)
        self.name, self._drafts, self._folder = "", drafts, folder
        self._names_are_lasting = names_are_lasting
        self._inputs = {Path(each.file.name).resolve() for each in inputs.files}
        self._read, self._new = {PurePath()}, {PurePath(): PurePath()}
        self._uses = Counter[str]()
        self._open = ExitStack()
        self._stream: BinaryIO | None = None

    def parts(self, each: Input) -> Iterator[Part]:
        """A file's name belongs to its first record, so a person who is found there is hidden."""
        place = _place(each.file)
        for folder in reversed(place.parents):
            if folder not in self._read:
                self._read.add(folder)
                yield Part([_folder_piece(folder.name)], partial(self._name_folder, folder))
        name = _name_piece(place.name.removesuffix(known_extension(place)))
        first = [
            Part(
                [name] * (not maildir.is_message(PurePath(each.file.name))),
                partial(self._begin, each, place),
            )
        ]
        for part in (rest := each.parts()):
            first.append(part)
            if any(piece.text for piece in part.pieces):
                break
        yield from chain([joined(first)], rest, [Part([], partial(self._end, place))])

    def write(self, data: bytes) -> None:
        if self._stream and data:
            self._stream.write(data)

    def flush(self) -> None:
        """Nobody sees a draft until it is whole."""

    def abandon(self) -> None:
        if self._stream:
            self.close()
            self._drafts.drop(self._folder / self.name)

    def close(self) -> None:
        self._stream = None
        self._open.close()

    def _name_folder(self, old: PurePath, results: Results) -> bytes:
        name = old.name if old.name in maildir.FOLDERS else _fit(results[0])
        if partition := partition_of(old.name):
            value = quote(results[0].text, safe="[] ")
            name = f"{partition[0]}={value}" if results[0].edits else old.name
        self._choose(old, name, "")
        return b""

    def _begin(self, each: Input, old: PurePath, results: Results) -> bytes:
        if results:
            new = self._choose(old, _fit(results[0]), known_extension(old) + each.added_suffix)
        else:
            new = self._choose(old, maildir.new_name(old.name), "")
        if (path := self._folder / new).resolve() in self._inputs:
            raise ConfigError(f"{path} belongs to the input, and would be lost; change --output")
        for parent in reversed(new.parents):
            self._drafts.make_folder(self._folder / parent)
        for name in maildir.FOLDERS if maildir.is_message(new) else ():
            self._drafts.make_folder(path.parent.with_name(name))
        self._stream = self._open.enter_context(self._drafts.open(path))
        return b""

    def _end(self, old: PurePath, _: Results) -> bytes:
        self.close()
        path = self._folder / (new := self._new.pop(old))
        if str(new).startswith(str(old)) or self._names_are_lasting or not path.exists():
            return b""
        if filecmp.cmp(path, self._drafts.draft_of(path), shallow=False):
            return b""
        raise ConfigError(
            f"{path} is there already, and may have come from another file whose name was hidden "
            "too; remove it, give --output a new folder, or use --key to keep such names apart"
        )

    def _choose(self, old: PurePath, stem: str, suffix: str) -> PurePath:
        """A new path that differs from every other, even where case makes no difference."""
        new = self._new[old] = self._new[old.parent] / (stem + suffix)
        self._uses[str(new).casefold()] += 1
        if (number := self._uses[str(new).casefold()]) > 1:
            return self._choose(old, f"{stem} ({number})", suffix)
        self.name = new.as_posix()
        return new


def _place(file: File) -> PurePath:
    """A file's path inside an output folder."""
    if not file.is_stored:
        raise ConfigError(f"{file.source} has no name to take in a folder; give --output a file")
    return PurePath(file.name).relative_to(file.folder or PurePath(file.name).parent)


def _name_piece(name: str) -> Piece:
    return Piece(name, NAME_FIELD, "name")


def _folder_piece(name: str) -> Piece:
    """A folder of a dataset is named for a column and its value."""
    if name in maildir.FOLDERS:
        return _name_piece("")
    column, value = partition_of(name) or (None, None)
    return _name_piece(name) if column is None else Piece(value or "", column, "name")


def _fit(result: Redacted) -> str:
    """A new name, which must not lead out of its folder."""
    if not result.edits:
        return result.text
    name = _UNFIT.sub("-", result.text).strip(". ") or "-"
    return name.encode(errors="ignore")[:_LONGEST_NAME].decode(errors="ignore")
