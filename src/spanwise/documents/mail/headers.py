"""The headers of a message: read with their encodings undone, and written as valid headers.

The standard library's own parser of headers fails on much real mail, so all are taken as text.
"""

import binascii
import re
from email.header import Header
from functools import partial
from hashlib import sha256
from itertools import groupby

from spanwise.documents.charsets import codec_of
from spanwise.documents.runs import URL, VERBATIM, Put, Reading

_WORD = r"=\?([^?\s*]+)[^?\s]*\?([bBqQ])\?([^?]*)\?="
_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*")
_PEOPLE = re.compile(
    r"(resent-|x-original-|x-envelope-)?(from|to|cc|bcc|sender)|return-path|.*(?<!in-reply)-to"
)
_IDS = re.compile(r"(resent-)?message-id|content-id|in-reply-to|references")
_MAILBOX = re.compile(rf'(?:{_WORD}|"(?:[^"\\]|\\.)*+"|<[^<>]*+>|\([^()]*+\)|[^,;])+')
_NAMED = re.compile(r"\s*(?P<name>.*?)\s*<(?P<address>[^<>]*)>\s*|\s*(?P<bare>[^\s:]+@\S+)\s*")
_DOMAIN = "redacted.invalid"
_STAND_IN = re.compile(rf'"(.*)"@{re.escape(_DOMAIN)}')
_SEALS = re.compile(
    r"(x-google-)?d(kim|omainkey)-signature|arc-(seal|message-signature)|autocrypt.*|(x-)?face"
    r"|content-(md5|length)"
)
_LONGEST_LINE = 900


def decoded(stored: str, encoding: str) -> str:
    """A header's value on one line. ``encoding`` is that of any bytes outside encoded words."""
    return _WORDS.sub(partial(_decoded_words, encoding), unfolded(stored, encoding))


def unfolded(stored: str, encoding: str) -> str:
    data = re.sub(r"\r?\n(?=[ \t])", "", stored).encode("utf-8", "surrogateescape")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(encoding, "replace")


def is_opaque(name: str, stored: str) -> bool:
    """Whether a header is a signature or an encoded record, which may hold an address."""
    name = name.lower()
    is_encoded = name.startswith("x-") and re.search(r"(?<![?\w])[A-Za-z0-9+/]{56}", stored)
    return bool(_SEALS.fullmatch(name) or is_encoded)


def read_header(
    reading: Reading, name: str, stored: str, encoding: str, place: str, put: Put
) -> None:
    """Read a header. ``put`` gets its new stored value, if there is one."""
    key, text = name.lower(), unfolded(stored, encoding)
    if not (_PEOPLE.fullmatch(key) or _IDS.fullmatch(key)):
        syntax = URL if key.startswith("list-") or "://" in text else VERBATIM
        shown = decoded(stored, encoding)
        reading.add_text(shown, lambda new: put(_encoded(new, name)), name, place, syntax)
        return
    line = reading.stored(text, lambda new: put(_folded(new)))

    def add(match: re.Match[str], group: str | int, is_address: bool) -> None:
        old = decoded(match[group], encoding)
        if is_address:
            old = own[1] if (own := _STAND_IN.fullmatch(old)) else old
        elif quoted := re.fullmatch(r'"((?:[^"\\]|\\.)*)"', old):
            old = re.sub(r"\\(.)", r"\1", quoted[1])
        spell = partial(_id, old) if _IDS.fullmatch(key) else _address if is_address else _name
        reading.add_text(old, lambda new: line.replace(*match.span(group), spell(new)), name, place)

    if _IDS.fullmatch(key):
        for each in re.finditer(r"(?<=<)[^<>]+|[^<>\s][^<>]*", text):
            add(each, 0, True)
        return
    for each in _MAILBOX.finditer(text):
        if named := _NAMED.fullmatch(text, *each.span()):
            for group in filter(named.group, ("name", "address", "bare")):
                add(named, group, group != "name")
        elif odd := re.compile(r"\S(?:.*\S)?").search(text, *each.span()):
            add(odd, 0, False)


def _decoded_words(default: str, match: re.Match[str]) -> str:
    """One character may be spread over two neighbouring words."""
    texts = []
    for label, words in groupby(re.findall(_WORD, match[0]), key=lambda word: word[0].lower()):
        data = b"".join(_bytes_of(kind.lower(), text.encode()) for _, kind, text in words)
        texts.append(data.decode(codec_of(label, default), "replace"))
    return re.sub(r"[\r\n]+", " ", "".join(texts))


def _bytes_of(kind: str, text: bytes) -> bytes:
    if kind == "q":
        return binascii.a2b_qp(text, header=True)
    digits = re.sub(rb"[^A-Za-z0-9+/]", b"", text)
    return binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")


def _encoded(text: str, name: str = "") -> str:
    text = re.sub(r"[\r\n]+", " ", text)
    if text.isascii() and "=?" not in text:
        return _folded(text)
    return Header(text, "utf-8", header_name=name).encode()


def _folded(text: str) -> str:
    return re.sub(r"(.{60,}?\S)(?= \S)", "\\1\n", text) if len(text) > _LONGEST_LINE else text


def _name(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        return _encoded(text)
    return text if re.fullmatch(r"[\w ]*", text) else _quoted(text)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", " ".join(text.split())) + '"'


def _address(text: str) -> str:
    """A stand-in is no address, so it gets a domain that cannot exist."""
    is_valid = re.fullmatch(r'[^\s@"<>\[\]]+@[^\s@"<>\[\]]+', text)
    return text if is_valid else f"{_quoted(text)}@{_DOMAIN}"


def _id(old: str, new: str) -> str:
    """Mail programs take messages with one id for copies, so a bare label will not do."""
    if re.search(r"\[[A-Z_]+\]", new):
        return f"{sha256(old.encode()).hexdigest()[:24]}@{_DOMAIN}"
    return _address(new)
