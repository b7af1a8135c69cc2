"""Plain text, with a document for each line, each paragraph or the whole file."""

from collections.abc import Iterator
from itertools import groupby

from spanwise.documents.base import Part, Piece, Stretch, TextInput
from spanwise.documents.file import unmarked
from spanwise.formats.span_tables.layout import Columns


class PlainText(TextInput):
    """A document keeps the line ends inside it as they are stored."""

    can_follow = True

    @property
    def _per(self) -> str:
        return self.options.per or ("line" if self.file.folder is None else "file")

    def columns(self) -> Columns:
        return self._columns_like([], None if self._per == "file" else 1)

    def parts(self) -> Iterator[Part]:
        yield Part([Piece(self.file.text())], lambda new: self.file.encode(new[0].text))

    def stretches(self) -> Iterator[Stretch]:
        mark, lines = unmarked(self.file.lines())
        yield mark, None
        if self._per == "file":
            stored = "".join(line.text for line in lines)
            yield stored, self._doc(stored, {}, self.file.source)
        elif self._per == "line":
            for stored, source in lines:
                yield stored, self._doc(stored.rstrip("\r\n"), {}, source)
        else:
            for is_blank, group in groupby(lines, key=lambda line: line.text.isspace()):
                texts, sources = zip(*group, strict=True)
                stored = "".join(texts)
                yield stored, None if is_blank else self._doc(stored.rstrip("\r\n"), {}, sources[0])

    def replaced(self, stored: str, old: str, new: str) -> str:
        return new + stored[len(old) :]
