"""An e-mail message as its reader sees it, with the encodings of MIME undone."""

import email.policy
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from html.parser import HTMLParser
from pathlib import Path

from spanwise.doc import Doc
from spanwise.documents.base import Input, Part, Piece
from spanwise.documents.file import BOM
from spanwise.documents.plain import PlainText
from spanwise.errors import DataError
from spanwise.formats.lines import SURROGATE
from spanwise.formats.span_tables.layout import Columns

_SHOWN = ("from", "to", "cc", "bcc", "date", "subject")
_ENCODED_WORD = re.compile(rb"=\?[^?\s]+\?[bq]\?", re.IGNORECASE)
_PLAIN_HEADERS = "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n"
_HIDDEN = {"script", "style", "title"}
_ON_OWN_LINE = {"br", "div", "li", "tr", "td", "th"}
_PARAGRAPHS = {"p", "blockquote", "table", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"}


class Mail(Input):
    """One document: the headers that a mail program shows, a blank line, and the body."""

    def columns(self) -> Columns:
        return self._columns_like([], None)

    def docs(self) -> Iterator[Doc]:
        message = _parse(self._stored())
        if any(message.iter_attachments()):
            self.options.notes.add("a message's attachments are not read", self.file.source)
        headers = [f"{key}: {value}\n" for key, value in message.items() if key.lower() in _SHOWN]
        text = "".join([*headers, "\n" * bool(headers), self._body(message)])
        yield self._doc(text, {}, self.file.source)

    def parts(self) -> Iterator[Part]:
        """What is encoded cannot be changed in place, and must not be passed on unread."""
        stored = self._stored()
        if _is_plain(_parse(stored)) and not _ENCODED_WORD.search(stored):
            yield from PlainText(self.file, replace(self.options, per="file")).parts()
            return
        kind = "an encoded message is written as plain text, without attachments or hidden headers"
        self.options.notes.add(kind, self.file.source)
        pieces = [Piece(doc.text) for doc in self.docs()]
        yield Part(pieces, lambda results: (_PLAIN_HEADERS + results[0].text).encode())

    def _stored(self) -> bytes:
        if not self.file.is_stored:
            raise DataError("mail cannot be read from a pipe; name its file", self.file.source)
        return Path(self.file.name).read_bytes().removeprefix(BOM.encode())

    def _body(self, message: EmailMessage) -> str:
        """The plain text of the body, or else its HTML without the markup."""
        part = message.get_body(("plain", "html"))
        if part is None or not isinstance(content := part.get_payload(decode=True), bytes):
            self.options.notes.add("a message has no body of text", self.file.source)
            return ""
        charset = part.get_content_charset(self.file.encoding)
        try:
            text = content.decode(charset, "surrogateescape")
        except (LookupError, UnicodeError):
            text = content.decode("ascii", "surrogateescape")
        if SURROGATE.search(text):
            kind = "bytes that are not in a message's character set become U+FFFD"
            self.options.notes.add(kind, self.file.source, charset)
        text = re.sub("\r\n?", "\n", SURROGATE.sub("\ufffd", text))
        return _visible(text) if part.get_content_subtype() == "html" else text


def _parse(stored: bytes) -> EmailMessage:
    return email.message_from_bytes(stored, policy=email.policy.default)


def _is_plain(message: EmailMessage) -> bool:
    transfer = str(message.get("Content-Transfer-Encoding", "7bit")).strip().lower()
    is_readable = message.get_content_charset("utf-8") in ("utf-8", "us-ascii")
    return message.get_content_type() == "text/plain" and is_readable and transfer.endswith("bit")


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_hidden = tag in _HIDDEN
        self.pieces.append("\n\n" if tag in _PARAGRAPHS else "\n" * (tag in _ON_OWN_LINE))

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        self.pieces.append("\n\n" * (tag in _PARAGRAPHS))

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self.pieces.append(re.sub(r"[ \t\n]+", " ", data))


def _visible(html: str) -> str:
    page = _Page()
    page.feed(html)
    page.close()
    lines = (line.strip() for line in "".join(page.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"
