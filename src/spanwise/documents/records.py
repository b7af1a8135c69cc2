"""JSON and JSON Lines, and the texts of labelled files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from spanwise.doc import Doc
from spanwise.documents.base import Input, Part, verbatim, whole_text
from spanwise.documents.catalogue import format_of
from spanwise.documents.file import BOM, File, unmarked
from spanwise.documents.json_values import Scanned, value_parts
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.reading import read_quietly
from spanwise.formats.records import scanning
from spanwise.formats.records.fields import encode, meta_of
from spanwise.formats.span_tables.layout import Columns, columns_of

MAX_JSON_BYTES = 256 * 2**20
"""JSON that is not a record on each line is held in memory."""


class Json(Input):
    """Records that have a text are tagged with their other keys as ``meta``.

    In any other JSON, each string is a document. A text of ``null`` is empty, as in a table.
    """

    can_follow = has_columns = True

    def columns(self) -> Columns:
        if self._labelled is not None:
            return self._labelled.columns()
        return columns_of(self._records(self.file.peek)) if self._has_texts else super().columns()

    def docs(self) -> Iterator[Doc]:
        if self._labelled is not None:
            return self._labelled.docs()
        return self._records(self.file.lines) if self._has_texts else super().docs()

    def parts(self) -> Iterator[Part]:
        """Where only its first line showed a file to be JSON, what is not JSON is read as text."""
        is_guessed = self.options.format is None and not format_of(PurePath(self.file.name))
        mark, groups = self._groups(self.file.lines)
        yield verbatim(self.file, mark)
        for group in groups:
            stored = "".join([line.text for line in group])
            if (values := self._scanned(group, is_guessed)) is not None:
                yield from value_parts(self.file, stored, values)
            elif is_guessed:
                yield whole_text(self.file, stored, group[0].source.line)

    @cached_property
    def _first_line(self) -> Line:
        lines = (Line(text.lstrip(BOM), source) for text, source in self.file.peek())
        return next((line for line in lines if line.text.strip()), Line("", self.file.source))

    @cached_property
    def _is_spread(self) -> bool:
        """Whether a value runs over several lines. In JSON Lines, the first may just be bad."""
        text = self._first_line.text.strip()
        is_lines = (self.options.format or format_of(PurePath(self.file.name))) == "jsonl"
        return not is_json(text) and (not is_lines or text == "{" or text.startswith("["))

    def _groups(self, read: Callable[[], Iterator[Line]]) -> tuple[str, Iterator[list[Line]]]:
        """The byte order mark, and the lines that are scanned together."""
        is_spread = self._is_spread  # A pipe must be looked into before it is read.
        if is_spread and self.file.size > MAX_JSON_BYTES:
            remedy = "write a record on each line, as jq -c '.[]' does"
            message = f"the JSON is over {MAX_JSON_BYTES >> 20} MiB; {remedy}"
            raise DataError(message, self.file.source)
        mark, lines = unmarked(read())
        return mark, iter([list(lines)]) if is_spread else ([line] for line in lines)

    def _scanned(self, group: list[Line], is_guessed: bool = False) -> list[Scanned] | None:
        try:
            return list(scanning.scan(group, allows_nan=self.options.rewrites))
        except DataError as error:
            if not is_guessed:
                if self._is_spread:
                    raise
                self.skip(error)
            return None

    @cached_property
    def _has_texts(self) -> bool:
        groups = self._groups(self.file.peek)[1]
        first = next((each[0] for group in groups for each in self._scanned(group) or ()), None)
        key = self.options.fields.text_column
        return isinstance(first, dict) and isinstance(first.get(key, 0), str | None)

    @cached_property
    def _labelled(self) -> "Labelled | None":
        """An array may be a labelling tool's export, whose texts its reader can find."""
        is_array = self._first_line.text.lstrip().startswith("[")
        if not (is_array and self.file.is_stored) or self.options.fields.only:
            return None
        labelled = Labelled(self.file, replace(self.options, format=None))
        try:
            return labelled if any(labelled.docs()) else None
        except DataError:
            return None

    def _records(self, read: Callable[[], Iterator[Line]]) -> Iterator[Doc]:
        for group in self._groups(read)[1]:
            for record, source, _ in self._scanned(group) or ():
                yield from self._record(record if isinstance(record, dict) else {}, source)

    def _record(self, record: dict[str, Any], source: Source) -> Iterator[Doc]:
        key = self.options.fields.text_column
        if isinstance(text := record.get(key, 0), str | None):
            yield self._doc(text or "", meta_of(record, {key}), source)
            return
        keys = ", ".join(quote(key) for key, each in record.items() if isinstance(each, str))
        remedy = "add it" + f", or give --text-column one of {keys}" * bool(keys)
        self.skip(DataError(f'the record has no string under "{key}"; {remedy}', source))


class Labelled(Input):
    """A file or folder in a labelled format, of which the texts, tokens and meta are kept."""

    added_suffix = ".jsonl"

    @cached_property
    def _docs(self) -> list[Doc]:
        options, docs = self.options, []
        if options.fields.only and self.file.folder is None:
            raise ConfigError(
                f"--text-column is for tables and JSON, and {self.file.source} is neither; "
                "leave it out, or give --format"
            )
        reading = ReadOptions(options.encoding, texts_only=True, notes=options.notes)
        for doc in read_quietly(self.file.name, options.format, reading):
            source = doc.source or self.file.source
            docs.append(Doc(doc.text, meta=doc.meta, source=source, tokens=doc.tokens))
        return docs

    def docs(self) -> Iterator[Doc]:
        for doc in self._docs:
            yield replace(
                self._doc(doc.text, doc.meta, doc.source or self.file.source), tokens=doc.tokens
            )

    def columns(self) -> Columns:
        return columns_of(self.docs())

    def parts(self) -> Iterator[Part]:
        """Tokens and spans would repeat the old texts, so only the new ones and meta are kept."""
        records = (
            encode({"text": doc.text} | ({"meta": doc.meta} if doc.meta else {}), doc.source) + "\n"
            for doc in self._docs
        )
        file = File(self.file.name, "utf-8", data="".join(records).encode())
        kind = "labelled data is written as JSON Lines of its texts, without tokens or labels"
        self.options.notes.add(kind, self.file.source)
        return Json(file, replace(self.options, format="jsonl")).parts()


def is_json(text: str, key: str | None = None) -> bool:
    """Whether a line is JSON, and if a ``key`` is given, an object that has it."""
    try:
        values = list(scanning.scan([Line(text, Source(""))], allows_nan=True))
    except DataError:
        return False
    return key is None or (text.startswith("{") and key in values[0][0])
