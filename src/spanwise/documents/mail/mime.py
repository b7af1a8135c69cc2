"""The tree of a message's parts. Each is decoded and read, and then encoded anew."""

import base64
import binascii
import re
from email import errors, message_from_bytes
from email.message import Message
from email.utils import encode_rfc2231
from functools import partial
from hashlib import sha256
from pathlib import PurePath

from spanwise.documents.catalogue import format_of
from spanwise.documents.charsets import codec_of
from spanwise.documents.folders import known_extension
from spanwise.documents.html import Page
from spanwise.documents.mail.headers import decoded, is_opaque, read_header
from spanwise.documents.runs import Reading, Run, Stored, Syntax
from spanwise.errors import DataError, Source

MAX_PART_DEPTH = 50
"""How deep a message's parts may lie within each other."""

_SHOWN = ("from", "to", "cc", "bcc", "date", "subject")
_TRANSFERS = ("", "7bit", "8bit", "binary", "base64", "quoted-printable", "x-uuencode", "uuencode")
_OFFICE = "application/vnd.openxmlformats-officedocument."
_FORMATS = {
    "application/json": "json",
    "application/pdf": "pdf",
    "text/csv": "csv",
    "text/html": "html",
    "text/markdown": "markdown",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}wordprocessingml.document": "docx",
}
# These may pass for plain text, but they encode what they hold.
_OPAQUE = re.compile(r"^(image|audio|video)/|rtf|postscript|pgp|pkcs|tnef|\.(svg|ps|eps|asc)$")
_QUOTED = Syntax(re.compile(r"\n>[> ]*"), lambda _: "\n")
_FOLDED_KINDS = re.compile("calendar|vcard|directory")
_FOLDED = Syntax(re.compile(r"\n[ \t]|\\n"), lambda stored: Run("\n") if stored == "\\n" else "")
_SOFT_BREAK = re.compile(r"(?<!^--) \n(?=>* ?[^>\n])>* ?", re.MULTILINE)
_FLOWED = Syntax(_SOFT_BREAK, lambda _: " ")
_FLOWED_WITHOUT_SPACE = Syntax(_SOFT_BREAK, lambda _: "")
# Some gateways and editors pad lines with spaces, which the parser does not expect.
_PADDED_GAP = re.compile(rb"(?m)^([\w-]+:.*\n)[ \t]+(?=\r?\n(?![\w-]+:|[ \t]))")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
# A bounce quotes a message's source, and old programs put files into the text. A key is read.
_ENCODED_BLOCK = re.compile(
    r"PRIVATE KEY-----[^-]*-----END|(?P<block>(?:^[> ]*[A-Za-z0-9+/]{60,} *\n){2,}"
    r"(?:[> ]*[\w+/=]+ *$)?|^begin [0-7]{3} .*\n(?:[ -`]*\n)+end$)",
    re.MULTILINE,
)


def parse(data: bytes, source: Source) -> Message:
    try:
        return message_from_bytes(_PADDED_GAP.sub(rb"\1", data))
    except RecursionError:
        raise _too_deep(source) from None


def _too_deep(source: Source) -> DataError:
    return DataError(f"a message's parts are nested over the limit of {MAX_PART_DEPTH}", source)


class MimePart:
    """A message or one of its parts. ``text`` is what a mail program shows of its body."""

    def __init__(
        self, reading: Reading, message: Message, place: str, source: Source, depth: int = 0
    ) -> None:
        if depth > MAX_PART_DEPTH:
            raise _too_deep(source)
        self._reading, self._message, self._place = reading, message, place
        self._source, self._depth, self._document = source, depth, reading.document
        self._kind = message.get_content_type()
        if not re.fullmatch(r"[\w.+-]+/[\w.+-]+", self._kind, re.ASCII):
            self._kind = "text/plain"
        self._label = message.get_content_charset()
        self._encoding = codec_of(self._label, self._document.file.encoding)
        self._transfer = str(message.get("Content-Transfer-Encoding", "")).strip().lower()
        self._headers: list[list[str]] = []
        self._parameters: dict[str, dict[str, str]] = {}
        self._children: list[MimePart] = []
        self._texts: list[Stored] = []
        self._data: bytes | None = None
        self.text, self.is_kept = "", True
        self._read_headers()
        self._read_body()

    def shown(self) -> str:
        """The headers that a mail program shows, a blank line, and the text."""
        items = self._message.raw_items()
        lines = [f"{k}: {decoded(v, self._encoding)}\n" for k, v in items if k.lower() in _SHOWN]
        return "".join([*lines, "\n" * bool(lines), self.text])

    def __bytes__(self) -> bytes:
        """The new part, with line feeds at its lines' ends."""
        body = self._new_body()
        values = {"content-transfer-encoding": self._transfer}
        for name, parameters in self._parameters.items():
            first = self._kind if name == "content-type" else self._disposition()
            values[name] = "; ".join([first, *map(_parameter, parameters.items())])
        kept = [each for each in self._headers if values.get(each[0].lower()) != ""]
        lines = [f"{name}: {values.pop(name.lower(), value)}\n" for name, value in kept]
        lines += [f"{name.title()}: {value}\n" for name, value in values.items() if value]
        head = "".join(lines).replace("\r\n", "\n")
        return head.encode("utf-8", "surrogateescape") + b"\n" + body

    def _disposition(self) -> str:
        return "inline" if self._message.get_content_disposition() == "inline" else "attachment"

    def _read_headers(self) -> None:
        seen = set()
        for name, stored in self._message.raw_items():
            key = name.lower()
            if is_opaque(name, stored):
                kind = "a message's signatures and encoded headers are left out"
                self._document.options.notes.add(kind, self._source)
            elif key in ("content-type", "content-disposition", "content-transfer-encoding"):
                if key not in seen:
                    self._headers.append([name, ""])
                    if key != "content-transfer-encoding":
                        self._read_parameters(key, stored)
                seen.add(key)
            else:
                self._headers.append(header := [name, stored])
                if key != "mime-version" or stored.strip() != "1.0":
                    put = partial(header.__setitem__, 1)
                    read_header(self._reading, name, stored, self._encoding, self._place, put)

    def _read_parameters(self, header: str, stored: str) -> None:
        parameters = self._parameters[header] = {}
        holder = Message()
        holder[header] = stored.encode("utf-8", "surrogateescape").decode("latin-1")
        for name, value in (holder.get_params(header=header) or [])[1:]:
            label, _, raw = value if isinstance(value, tuple) else (None, None, value)
            data = raw.encode("latin-1", "replace").strip(b'"')
            if label:
                data = data.decode(codec_of(label, self._encoding), "replace").encode()
            text = decoded(data.decode("ascii", "surrogateescape"), self._encoding)
            name = name.lower()
            if not (text and re.fullmatch(r"[\w-]+", name, re.ASCII)):
                continue
            parameters[name] = text
            if name in ("name", "filename"):  # The extension stays, for the file to open.
                suffix = known_extension(PurePath(text))
                put = partial(_put_name, parameters, name, suffix)
                self._reading.add_text(text.removesuffix(suffix), put, "file name", self._place)
            elif name not in ("boundary", "charset", "format", "delsp", "size", "type"):
                put = partial(parameters.__setitem__, name)
                self._reading.add_text(text, put, name, self._place)

    def _read_body(self) -> None:
        message = self._message
        if message.is_multipart():
            self._read_children()
            return
        data = self._payload()
        is_damaged = any(isinstance(e, errors.InvalidBase64LengthDefect) for e in message.defects)
        name = next(filter(None, map(self._parameter_of, ("filename", "name"))), "")
        format = format_of(PurePath(name)) or _FORMATS.get(self._kind)
        is_text = self._kind.startswith(("text/", "multipart/"))
        if not isinstance(data, bytes) or is_damaged or self._transfer not in _TRANSFERS:
            self._leave_out("a part whose encoding is damaged or unknown is left out")
        elif _OPAQUE.search(self._kind) or _OPAQUE.search(PurePath(name).suffix.lower()):
            self._leave_out("an attachment that is not text is left out")
        elif is_text and (not name or _FOLDED_KINDS.search(self._kind)):
            self._read_text(data)
        else:
            encoding = self._encoding if self._label else None
            part = self._document.embedded(data, name, self._place, format, encoding)
            self.is_kept = part is not None
            if part is not None:
                self._reading.add_part(part, partial(setattr, self, "_data"))
                self.text = "".join(f"{piece.text.strip()}\n" for piece in part.pieces)

    def _payload(self) -> object:
        """The body without its transfer encoding, whose name the parser knows only when bare."""
        is_quoted = self._transfer == "quoted-printable"
        del self._message["Content-Transfer-Encoding"]
        self._message["Content-Transfer-Encoding"] = "8bit" if is_quoted else self._transfer
        data = self._message.get_payload(decode=True)
        if is_quoted and isinstance(data, bytes):
            return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data))
        return data

    def _parameter_of(self, name: str) -> str:
        return next((each[name] for each in self._parameters.values() if name in each), "")

    def _leave_out(self, why: str) -> None:
        self._document.unread(why, self._place)
        self.is_kept = False

    def _read_children(self) -> None:
        message = self._message
        inner = [each for each in message.get_payload() if isinstance(each, Message)]
        if self._kind.startswith("message/") and self._transfer in ("base64", "quoted-printable"):
            # The parser took the encoded message for a plain one.
            holder = Message()
            holder["Content-Transfer-Encoding"] = self._transfer
            holder.set_payload("".join(each.as_string() for each in inner))
            data = holder.get_payload(decode=True)
            inner = [parse(data, self._source)] if isinstance(data, bytes) else []
        self._transfer = "8bit" if self._transfer == "8bit" else ""
        for number, each in enumerate(inner, 1):
            joint = "." if self._depth else ", part " if self._place else "part "
            place = f"{self._place}{joint}{number}"
            child = MimePart(self._reading, each, place, self._source, self._depth + 1)
            self._children += [child] * child.is_kept
        for margin in (message.preamble, message.epilogue):
            self._texts.append(stored := Stored(self._decoded(_bytes_of(margin or ""))))
            self._reading.add(stored.runs(_QUOTED), None, self._place)
        is_message = self._kind.startswith("message/")
        texts = [each.shown() if is_message else each.text for each in self._children]
        texts = [text for text in texts if text.strip()]
        self.text = "\n".join(texts[:1] if self._kind == "multipart/alternative" else texts)

    def _decoded(self, data: bytes) -> str:
        text = data.decode(self._encoding, "replace")
        if "\ufffd" in text and "\ufffd".encode() not in data:
            kind = "bytes that are not in a message's character set become U+FFFD"
            self._document.options.notes.add(kind, self._source)
        return _ENCODED_BLOCK.sub(self._without_block, re.sub("\r\n?", "\n", text))

    def _without_block(self, match: re.Match[str]) -> str:
        if match["block"] is None or self._kind == "text/html":  # A page names its own.
            return match[0]
        self._document.unread("a block of encoded lines in the text is left out", self._place)
        return ""

    def _read_text(self, data: bytes) -> None:
        self._texts.append(stored := Stored(self._decoded(data)))
        if stored.text.count("\0") > 1 + len(stored.text) // 100:
            self._leave_out("a part that is not text is left out")
            return
        if self._kind.startswith("multipart/"):  # Its boundary never came.
            self._kind, self._parameters["content-type"] = "text/plain", {}
        if self._kind == "text/html":
            page = Page(self._reading, stored, self._place or "body")
            page.read()
            self.text = page.flow.text() + "\n"
            return
        syntax = _FOLDED if _FOLDED_KINDS.search(self._kind) else _QUOTED
        if self._parameter_of("format").lower() == "flowed":
            is_added = self._parameter_of("delsp").lower() == "yes"
            syntax = _FLOWED_WITHOUT_SPACE if is_added else _FLOWED
        passage = self._reading.add(stored.runs(syntax), None, self._place or "body")
        self.text = stored.text if syntax is _QUOTED else passage.text

    def _new_body(self) -> bytes:
        """This also sets the headers that say how the body is stored."""
        if not self.is_kept:
            self._kind, self._transfer = "text/plain", "7bit"
            self._parameters = {name: {} for name in self._parameters}
            return b""
        if self._data is not None:
            self._transfer = "base64"
            return base64.encodebytes(self._data)
        if not self._message.is_multipart():
            return self._new_text(str(self._texts[0]).encode())
        bodies = list(map(bytes, self._children))
        if self._kind.startswith("message/"):
            return b"".join(bodies)
        boundary = f"=_{sha256(b''.join(bodies)).hexdigest()[:24]}"
        self._parameters["content-type"]["boundary"] = boundary
        before, after = (str(each).encode() for each in self._texts)
        line = f"--{boundary}".encode()
        parts = b"".join(line + b"\n" + body + b"\n" for body in bodies or [b"\n"])
        return before + b"\n" * bool(before) + parts + line + b"--\n" + after

    def _new_text(self, data: bytes) -> bytes:
        if self._label or not data.isascii():
            self._parameters.setdefault("content-type", {})["charset"] = "utf-8"
        if self._transfer == "base64":
            return base64.encodebytes(data)
        if self._transfer.endswith(("printable", "code")) or re.search(rb"(?m)^.{998}", data):
            self._transfer = "quoted-printable"
            return binascii.b2a_qp(data)
        if not data.isascii():
            self._transfer = "8bit"
        return data


def _bytes_of(stored: str) -> bytes:
    return stored.encode("utf-8", "surrogateescape")


def _put_name(parameters: dict[str, str], name: str, suffix: str, stem: str) -> None:
    parameters[name] = stem + suffix


def _parameter(item: tuple[str, str]) -> str:
    name, value = item
    if re.fullmatch(r"[\w.-]+", value, re.ASCII):
        return f"{name}={value}"
    if value.isascii() and value.isprintable() and not re.search(r'["\\]', value):
        return f'{name}="{value}"'
    return f"{name}*={encode_rfc2231(value, 'utf-8')}"
