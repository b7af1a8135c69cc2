"""JSON Lines, and the texts of labelled files."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO

from spanwise.atomic_write import write_texts
from spanwise.doc import Doc
from spanwise.documents.base import Change, Input, Stretch, TextInput
from spanwise.documents.file import unmarked
from spanwise.errors import ConfigError, DataError
from spanwise.formats.lines import Line
from spanwise.formats.options import ReadOptions, quote
from spanwise.formats.reading import read_quietly
from spanwise.formats.records import scanning
from spanwise.formats.records.fields import encode, meta_of
from spanwise.formats.span_tables.layout import Columns, columns_of


class JsonLines(TextInput):
    """A record's other keys become ``meta``. A text of ``null`` is empty, as in a table."""

    can_follow = True

    @property
    def _key(self) -> str:
        return self.options.text_column or "text"

    def columns(self) -> Columns:
        return columns_of(doc for _, doc in self._parts(self.file.peek()) if doc is not None)

    def stretches(self) -> Iterator[Stretch]:
        return self._parts(self.file.lines())

    def _parts(self, lines: Iterator[Line]) -> Iterator[Stretch]:
        mark, lines = unmarked(lines)
        yield mark, None
        for line in lines:
            yield line.text, None if line.text.isspace() else self._record(line)

    def _record(self, line: Line) -> Doc:
        record, _ = next(scanning.objects([line]))
        if not isinstance(text := record.get(self._key, 0), str | None):
            keys = ", ".join(quote(key) for key, each in record.items() if isinstance(each, str))
            raise DataError(
                f'the record has no string under "{self._key}"; add it'
                + f", or give --text-column one of {keys}" * bool(keys),
                line.source,
            )
        return self._doc(text or "", meta_of(record, {self._key}), line.source)

    def replaced(self, stored: str, old: str, new: str) -> str:
        """Only the value is spelt anew, so numbers, spacing and escapes elsewhere stay."""
        value = json.dumps(new) if stored.isascii() else encode({"": new}, None)[5:-1]
        for path, start, end, is_key in reversed(list(scanning.scalars(stored))):
            if path == (self._key,) and not is_key:
                stored = stored[:start] + value + stored[end:]
        return stored


class Labelled(Input):
    """A file or folder in a labelled format, of which the texts, tokens and meta are kept."""

    @cached_property
    def _docs(self) -> list[Doc]:
        options, docs = self.options, []
        if options.text_column is not None:
            raise ConfigError(
                f"--text-column is for tables and JSON Lines, and {self.file.source} is neither; "
                "leave it out, or write one object on each line"
            )
        reading = ReadOptions(options.encoding, texts_only=True, notes=options.notes)
        for doc in read_quietly(self.file.name, options.format, reading):
            docs.append(self._doc(doc.text, doc.meta, doc.source or self.file.source))
            docs[-1].tokens = doc.tokens
        return docs

    def docs(self) -> Iterator[Doc]:
        return iter(self._docs)

    def columns(self) -> Columns:
        return columns_of(self._docs)

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        """Tokens and spans would repeat the old texts, so only the new ones and meta are kept."""
        kind = "labelled data is written as JSON Lines of its texts, without tokens or labels"
        self.options.notes.add(kind, self.file.source)
        records = (
            encode({"text": text.text} | ({"meta": doc.meta} if doc.meta else {}), doc.source)
            + "\n"
            for doc, text in zip(self._docs, change(self._docs), strict=True)
        )
        write_texts(records, stream)


def is_record(text: str, key: str) -> bool:
    """Whether a line is a JSON object with this key."""
    try:
        return text.lstrip().startswith("{") and key in json.loads(text)
    except (ValueError, RecursionError):
        return False
