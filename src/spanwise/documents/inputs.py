"""Tell each input's format, and read or rewrite several inputs as one."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from os import fspath
from pathlib import Path
from typing import BinaryIO

from spanwise.atomic_write import drafting
from spanwise.doc import Doc
from spanwise.documents.base import PER, Change, Input, TextOptions
from spanwise.documents.catalogue import READERS, format_of, reader_of
from spanwise.documents.file import BOM, File
from spanwise.documents.folders import files_in
from spanwise.documents.plain import PlainText
from spanwise.documents.records import Labelled, is_record
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.annotation import brat
from spanwise.formats.catalogue import FORMATS, by_suffix, check_name
from spanwise.formats.columns import seq
from spanwise.formats.lines import STDIN, check_encoding
from spanwise.formats.reading import AnyPath
from spanwise.formats.span_tables import require_pyarrow
from spanwise.formats.span_tables.layout import Block, Columns

TEXT_FORMATS = tuple(READERS)
_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_PAGES = (".docx", ".doc", ".odt", ".pdf")


class Inputs:
    """The files that a command was given. Each way of reading them ends with its warnings."""

    def __init__(self, inputs: list[Input], options: TextOptions) -> None:
        self._inputs, self._notes = inputs, options.notes

    @property
    def folders(self) -> set[Path]:
        """The folders that were named."""
        return {each.file.folder for each in self._inputs if each.file.folder is not None}

    def docs(self) -> Iterator[Doc]:
        """Stream the documents of one file after another."""
        for each in self._inputs:
            yield from each.docs()
        self._notes.warn()

    def columns(self) -> Columns:
        """Every column that a table of these documents needs besides the text."""
        columns: Columns = {}
        for each in self._inputs:
            for name, types in each.columns().items():
                columns.setdefault(name, set()).update(types)
        return columns

    def blocks(self) -> Iterator[Block]:
        """Stream the documents for a table of spans. Small files share a block."""
        for blocks, group in groupby(self._inputs, key=lambda each: type(each).blocks):
            yield from blocks(group)
        self._notes.warn()

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        """Write the files one after another, each with new texts and all else as it is."""
        if len(self._inputs) > 1 and not all(each.can_follow for each in self._inputs):
            raise ConfigError("tables and mail cannot share one output; give one file, or a folder")
        for each in self._inputs:
            each.rewrite(change, stream)
        self._notes.warn()

    def rewrite_into(self, change: Change, folder: Path) -> None:
        """Write each file under its own name in ``folder``: all of them, or none."""
        places = {_place(each.file): each for each in self._inputs}
        if len(places) < len(self._inputs):
            raise ConfigError(f"two inputs would get one name in {folder}; give one at a time")
        read = {Path(each.file.name).resolve() for each in self._inputs}
        for path in (folder / place for place in places):
            if path.resolve() in read:
                raise ConfigError(
                    f"{path} belongs to the input, and would be lost; change --output"
                )
        with drafting() as drafts:
            for place, each in places.items():
                for parent in reversed(place.parents):
                    drafts.make_folder(folder / parent)
                with drafts.open(folder / place) as stream:
                    each.rewrite(change, stream)
        self._notes.warn()


def open_inputs(paths: Iterable[AnyPath], options: TextOptions) -> Inputs:
    """Find the files, and the format of each. ``-`` is standard input."""
    if options.format is not None:
        known = dict.fromkeys([*TEXT_FORMATS, *FORMATS])
        check_name(options.format, known, "a format that can be read")
    if options.per is not None:
        check_name(options.per, PER, "a value of --per")
    check_encoding(options.encoding)
    inputs = [each for path in paths for each in _open(fspath(path), options)]
    if options.per is not None and not any(isinstance(each, PlainText) for each in inputs):
        raise ConfigError("--per is for plain text; leave it out, or add --format text")
    return Inputs(inputs, options)


def read_texts(
    path: AnyPath | None = None,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    per: str | None = None,
) -> Iterator[Doc]:
    """Lazily read documents to tag from a file, a folder, or standard input for ``None`` or ``-``.

    A table's other columns and a record's other keys become ``meta``. A labelled format gives its
    texts and tokens.
    """
    options = TextOptions(format, encoding, text_column, per)
    yield from open_inputs([STDIN if path is None else path], options).docs()


def _open(name: str, options: TextOptions) -> list[Input]:
    path, file = Path(name), File(name, options.encoding)
    if name == STDIN or not path.is_dir():
        return [_reader(file, options.format or _format_of(file, options), options)]
    is_labelled = options.format is None and (seq.is_folder(path) or brat.is_folder(path))
    if is_labelled or options.format not in (None, *TEXT_FORMATS):
        return [Labelled(file, options)]
    inputs = []
    for entry in files_in(path, options.notes):
        format = options.format or format_of(entry) or "text"
        if format == "text" and File(str(entry), options.encoding).is_binary():
            options.notes.add("a file that is not text is left out", Source(str(entry)))
        else:
            inputs.append(_reader(File(str(entry), options.encoding, path), format, options))
    if not inputs:
        raise DataError("the folder holds no file of text; check the path", file.source)
    return inputs


def _reader(file: File, format: str | None, options: TextOptions) -> Input:
    if format == "parquet":
        require_pyarrow()
    return (reader_of(format) if format in READERS else Labelled)(file, options)


def _format_of(file: File, options: TextOptions) -> str | None:
    """By the extension, or else by the first line that is not blank. ``None`` is labelled data."""
    path = Path(file.name)
    if format_of(path) is None and path.suffix.lower() in (*_WORKBOOKS, *_PAGES):
        remedy = "CSV UTF-8" if path.suffix.lower() in _WORKBOOKS else "plain text"
        raise DataError(f"{path.suffix} files are not read; save it as {remedy}", file.source)
    named = format_of(path) or by_suffix(path)
    if named not in (None, "jsonl"):
        return named if named in TEXT_FORMATS else None
    first = next(filter(None, (line.text.lstrip(BOM).strip() for line in file.peek())), "")
    if named == "jsonl":
        return None if first.startswith("[") and file.is_stored else named
    if is_record(first, options.text_column or "text"):
        return "jsonl"
    return "text" if options.text_column is None else "csv"


def _place(file: File) -> Path:
    """A file's path inside an output folder."""
    if not file.is_stored:
        raise ConfigError(f"{file.source} has no name to take in a folder; give --output a file")
    return Path(file.name).relative_to(file.folder or Path(file.name).parent)
