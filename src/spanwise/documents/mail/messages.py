"""A file of one message, and an mbox of many. Each message is one record and one document."""

import re
from collections.abc import Iterator

from spanwise.doc import Doc
from spanwise.documents.base import Input, Part
from spanwise.documents.file import BOM
from spanwise.documents.mail.headers import unfolded
from spanwise.documents.mail.mime import MimePart, parse
from spanwise.documents.runs import VERBATIM, Reading, Stored
from spanwise.errors import DataError, Source
from spanwise.formats.span_tables.layout import Columns

_ENVELOPE = re.compile(rb"From (?:- *|\S* +.*\d:\d\d.*\d{4}.*)\r?\n")
_DATE = re.compile(r" +\w{3} \w{3} +\d\d? [\d:]+(?: [-+\w]{3,5})? \d{4}(?: [-+]\d{4})?\s*\Z|\s*\Z")


class Mail(Input):
    """A message's text is the headers that a mail program shows, a blank line, and its parts."""

    def columns(self) -> Columns:
        return self._columns_like([], None)

    def docs(self) -> Iterator[Doc]:
        return (self._doc(message.shown(), {}, source) for message, _, source in self._read())

    def parts(self) -> Iterator[Part]:
        return (part for _, part, _ in self._read())

    def _read(self) -> Iterator[tuple[MimePart, Part, Source]]:
        data = self.file.read_bytes()
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            data = data.decode("utf-16", "replace").encode()
        yield self._message(data.removeprefix(BOM.encode()), "", self.file.source)

    def _message(self, data: bytes, place: str, source: Source) -> tuple[MimePart, Part, Source]:
        reading = Reading(self)
        first = data[: data.find(b"\n") + 1]
        line_end = b"\r\n" if first.endswith(b"\r\n") else b"\n"
        if not first.startswith(b"From "):
            first = b""
        envelope = Stored(unfolded(first.decode("ascii", "surrogateescape"), self.file.encoding))
        end = date.start() if (date := _DATE.search(envelope.text, 4)) else 0
        if envelope.text[5:end] not in ("MAILER-DAEMON", "-"):
            reading.add(envelope.runs(VERBATIM, 5, end), "From", place)
        message = MimePart(reading, parse(data[len(first) :], source), place, source)

        def save() -> bytes:
            body = self._framed(bytes(message))
            return str(envelope).encode() + body.replace(b"\n", line_end)

        return message, reading.part(save), source

    def _framed(self, message: bytes) -> bytes:
        return message


class Mbox(Mail):
    """The messages are streamed, so the file may have any size."""

    def columns(self) -> Columns:
        return self._columns_like([])

    def _read(self) -> Iterator[tuple[MimePart, Part, Source]]:
        for number, (line, data) in enumerate(self._stored_messages(), 1):
            try:
                source = Source(self.file.source.path, line)
                yield self._message(data, f"message {number}", source)
            except DataError as error:
                self.skip(error)

    def _stored_messages(self) -> Iterator[tuple[int, bytes]]:
        start, lines = 0, list[bytes]()
        with self.file.open() as stream:
            for number, line in enumerate(stream, 1):
                line = line.removeprefix(BOM.encode()) if number == 1 else line
                if not lines and b"\r" in line.rstrip():
                    message = "the lines end in carriage returns alone; save it with line feeds"
                    raise DataError(message, self.file.source)
                if _ENVELOPE.fullmatch(line) or (not lines and line.startswith(b"From ")):
                    if lines:
                        yield start, _without_gap(lines)
                    start, lines = number, [line]
                elif lines:
                    lines.append(line[1:] if re.match(rb">+From ", line) else line)
                elif line.strip():
                    message = "an mbox starts with a 'From ' line; for one message, name it .eml"
                    raise DataError(message, Source(self.file.source.path, number))
        if lines:
            yield start, _without_gap(lines)

    def _framed(self, message: bytes) -> bytes:
        quoted = re.sub(rb"(?m)^(?=>*From )", b">", message)
        return quoted.removesuffix(b"\n") + b"\n\n"


def _without_gap(lines: list[bytes]) -> bytes:
    """An empty line parts one message from the next, and belongs to neither."""
    return b"".join(lines if lines[-1].strip() else lines[:-1])
