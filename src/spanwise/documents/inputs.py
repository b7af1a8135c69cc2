"""Tell each input's format, and read several inputs as one."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from os import fspath
from pathlib import Path
from typing import TypeVar

from spanwise.doc import Doc
from spanwise.documents.base import PER, Input, Part, TextOptions
from spanwise.documents.catalogue import READERS, format_of, reader_of
from spanwise.documents.fields import Fields
from spanwise.documents.file import BOM, File
from spanwise.documents.folders import files_in
from spanwise.documents.plain import PlainText
from spanwise.documents.records import Labelled, is_json
from spanwise.errors import ConfigError, DataError, DataWarning, Source
from spanwise.formats.annotation import brat
from spanwise.formats.catalogue import FORMATS, by_suffix, check_name
from spanwise.formats.columns import seq
from spanwise.formats.lines import STDIN, check_encoding
from spanwise.formats.reading import AnyPath
from spanwise.formats.span_tables import require_pyarrow
from spanwise.formats.span_tables.layout import Block, Columns, blocks_of

Item = TypeVar("Item")

TEXT_FORMATS = tuple(READERS)
_SAVE_AS = {
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], ".xlsx"),
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".ppt", ".pptx", ".odp"], "PDF"),
    ".msg": ".eml",
}
_NAME = r'"?[A-Za-z_][A-Za-z0-9_ ]{0,30}"?'
_HEADER = re.compile(rf"{_NAME}([,;\t]){_NAME}(?:\1{_NAME})+")
_JSON_OPENING = re.compile(r'\{\s*(?:"|$)|\[\s*(?:[{"]|$)')


class Inputs:
    """The files that a command was given. Call ``finish`` once they have been read."""

    def __init__(self, files: list[Input], options: TextOptions) -> None:
        self.files, self.options = files, options
        self.current: File | None = None
        self._bytes_before = 0

    @property
    def has_folders(self) -> bool:
        return any(each.file.folder is not None for each in self.files)

    @property
    def size(self) -> int | None:
        """The bytes of all the files, unless one is a pipe."""
        files = [each.file for each in self.files]
        return sum(file.size for file in files) if all(file.is_stored for file in files) else None

    @property
    def position(self) -> int:
        return self._bytes_before + (self.current.position if self.current else 0)

    def is_drained(self) -> bool:
        """Whether to read on would be to wait for a pipe."""
        return self.current is not None and self.current.is_drained()

    def __iter__(self) -> Iterator[Input]:
        for each in self.files:
            self.current = each.file
            yield each
            self.current, self._bytes_before = None, self._bytes_before + each.file.size

    def docs(self) -> Iterator[Doc]:
        """Stream the documents of one file after another."""
        return (doc for each in self for doc in self._unless_bad(self._tagged(each).docs))

    def columns(self) -> Columns:
        """Every column that a table of these documents needs besides the text."""
        columns: Columns = {}
        for each in map(self._tagged, self.files):
            try:
                for name, types in each.columns().items():
                    columns.setdefault(name, set()).update(types)
            except DataError as error:
                self.skip_file(error)
        return columns

    def blocks(self) -> Iterator[Block]:
        """Stream the documents for a table of spans. Small files share a block."""
        for has_blocks, group in groupby(map(self._tagged, self), lambda each: each.has_blocks):
            if has_blocks:
                yield from (block for each in group for block in self._unless_bad(each.blocks))
            else:
                docs = (doc for each in group for doc in self._unless_bad(each.docs))
                yield from blocks_of(docs, self.is_drained)

    def skip_file(self, error: DataError) -> None:
        """With ``skip_bad``, go on to the next file, if this is one of several."""
        if len(self.files) == 1 and not self.has_folders:
            raise error
        self.options.skip(error)

    def finish(self) -> None:
        """Check the names of fields, and warn of all that was changed, skipped or not read."""
        self.options.fields.finish(self.options.notes)
        self.options.notes.warn()
        for message in dict.fromkeys([*self.options.unread, *self.options.skipped]):
            warnings.warn(message, DataWarning, stacklevel=2)

    def _unless_bad(self, read: Callable[[], Iterable[Item]]) -> Iterator[Item]:
        try:
            yield from read()
        except DataError as error:
            self.skip_file(error)

    def _tagged(self, each: Input) -> Input:
        is_of_cells = each.has_columns and len(self.options.fields.only) > 1
        return _Cells(each) if is_of_cells else each


class _Cells(Input):
    """A table with several text columns, in which each of their cells is a document."""

    def __init__(self, table: Input) -> None:
        super().__init__(table.file, table.options)
        self._table = table

    def parts(self) -> Iterator[Part]:
        return self._table.parts()


def open_inputs(paths: Iterable[AnyPath], options: TextOptions) -> Inputs:
    """Find the files, and the format of each. ``-`` is standard input."""
    if options.format is not None:
        known = dict.fromkeys([*TEXT_FORMATS, *FORMATS])
        check_name(options.format, known, "a format that can be read")
    if options.per is not None:
        check_name(options.per, PER, "a value of --per")
    check_encoding(options.encoding)
    files = [each for path in paths for each in _open(fspath(path), options)]
    if options.per is not None and not any(isinstance(each, PlainText) for each in files):
        raise ConfigError("--per is for plain text; leave it out, or add --format text")
    return Inputs(files, options)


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
    options = TextOptions(format, encoding, Fields([text_column] if text_column else None), per)
    inputs = open_inputs([STDIN if path is None else path], options)
    yield from inputs.docs()
    inputs.finish()


def _open(name: str, options: TextOptions) -> list[Input]:
    path, file = Path(name), File(name, options.encoding, skip=options.skip)
    if name == STDIN or not path.is_dir():
        return [_reader(file, options.format or _format_of(file, options), options)]
    is_labelled = options.format is None and (seq.is_folder(path) or brat.is_folder(path))
    if is_labelled or options.format not in (None, *TEXT_FORMATS):
        return [Labelled(file, options)]
    files = []
    for entry in files_in(path, options):
        file = File(str(entry), options.encoding, path, skip=options.skip)
        try:
            if not format_of(entry) and (entry.suffix.lower() in _SAVE_AS or file.is_binary()):
                options.unread.append(f"{file.source}: a file that is not text is left out")
            else:
                files.append(_reader(file, options.format or _format_of(file, options), options))
        except DataError as error:
            options.skip(error)
    if not files:
        raise DataError("the folder holds no file of text; check the path", Source(name))
    return files


def _reader(file: File, format: str | None, options: TextOptions) -> Input:
    if format == "parquet":
        require_pyarrow()
    return (reader_of(format) if format in READERS else Labelled)(file, options)


def _format_of(file: File, options: TextOptions) -> str | None:
    """By the extension, or else by the first line that is not blank. ``None`` is labelled data."""
    path, is_named = Path(file.name), file.folder is None
    if format := format_of(path):
        return format
    if remedy := _SAVE_AS.get(path.suffix.lower()):
        raise DataError(f"{path.suffix} files are not read; save it as {remedy}", file.source)
    if not (is_named or options.rewrites):
        return "text"
    if labelled := by_suffix(path):
        # Most YAML is not Rasa's, and annotations in a folder lie beside their own texts.
        is_text = labelled == "rasa" or (labelled == "brat" and not is_named)
        return "text" if options.rewrites and is_text else None
    first = next(filter(None, (line.text.lstrip(BOM).strip() for line in file.peek())), "")
    if options.rewrites and _JSON_OPENING.match(first) and (len(first) == 1 or is_json(first)):
        return "json"
    if is_json(first, options.fields.text_column):
        return "jsonl"
    is_table = options.rewrites and _HEADER.fullmatch(first)
    return "csv" if is_table or (options.fields.only and is_named) else "text"
