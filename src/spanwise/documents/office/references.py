"""Names that other places refer to, and the formulas and field codes that refer to them.

A sheet, a range or a bookmark is read once, and its new name is then used everywhere.
"""

import re
from collections.abc import Callable
from functools import partial

from spanwise.documents.runs import URL, Put, Reading, Run, Stored, Syntax

_SHEET_CHARACTERS = str.maketrans("[]:\\/?*'", "()______")
_GENERATED = re.compile(
    r"(?:Sheet|Table|Column|Chart|OLE_LINK|_Toc|_Ref|_Hlk|_Hlt)\d+|_GoBack|_top|_xl\w+\.\w+"
    r"|__Ref\w+?_[\d_]+|__\w+__[\d_]+"
)
_CELL = re.compile(r"[A-Za-z]{1,3}\d*|TRUE|FALSE")
_BARE_SHEET = r"[^\W\d][\w.]*+"
_FORMULA = re.compile(
    r'"(?P<string>(?:[^"]|"")*+)"'
    rf"|(?P<sheet>'(?:[^']|'')++'|(?<![!$\w])(?:\[\d+\])?{_BARE_SHEET}(?::{_BARE_SHEET})?"
    rf"|{_BARE_SHEET})!"
    r"|\[#[^\]]*\]|\[\d+\]|\[(?P<column>(?:[^\[\]']|'.)++)\]|#[A-Z/0]+[!?]?"
    rf"|(?P<name>{_BARE_SHEET})(?!\()|{_BARE_SHEET}|(?<![.\d$:])(?P<number>\d{{7,}})(?![.\dE:])"
)
_FIELD_CODE = re.compile(r'"(?P<string>[^"]*)"?|\\[*@#]\s*(?:"[^"]*"|\S+)|\\\w\b|(?P<word>[^\s"]+)')
STRING = Syntax(re.compile('""'), lambda _: '"', lambda new: new.replace('"', '""'))
# Word takes a file for damaged if an address in it is not well formed.
LINK = URL._replace(escape=lambda new: URL.escape(new).replace("[", "%5B").replace("]", "%5D"))


class Names:
    """Names of one kind, which differ in more than case. ``legal`` makes any text such a name."""

    def __init__(
        self, field: str, legal: Callable[[str], str] = str, shown: Callable[[str], str] = str
    ) -> None:
        self._field, self._legal, self._shown = field, legal, shown
        self._new: dict[str, str | None] = {}
        self._taken: set[str] = set()

    def use(self, reading: Reading, name: str, place: str, put: Put) -> None:
        """Read a name if it is new. ``put`` gets its new spelling, if there is one."""
        key = name.casefold()
        if key not in self._new:
            self._new[key] = None
            self._taken.add(key)
            if not _GENERATED.fullmatch(name):
                stored = Stored(self._shown(name))
                run = Run(stored.text, partial(self._rename, key, stored))
                reading.add([run], self._field, place)
        reading.then(lambda: (new := self._new[key]) is not None and put(new))

    def _rename(self, key: str, stored: Stored, splices: list[tuple[int, int, str]]) -> None:
        stored.splices = splices
        self._new[key] = unique(str(stored), self._taken, self._legal)


def unique(name: str, taken: set[str], legal: Callable[[str], str] = str) -> str:
    """Take a name, with a number after it if it is already taken in any case."""
    new, number = legal(name), len(taken)
    while new.casefold() in taken:
        number += 1
        new = legal(name)[: None if legal is str else 24] + legal(f" {number}")
    taken.add(new.casefold())
    return new


def _sheet_name(text: str) -> str:
    """A sheet's name may hold no square brackets, so a stand-in gets round ones."""
    return text.translate(_SHEET_CHARACTERS)[:31]


def _identifier(text: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", text)[:40]


def _identifier_shown(name: str) -> str:
    """``_PERSON_1_`` is a stand-in, and any other underscore is a space."""
    parts = re.split(r"_([A-Z]+(?:_[A-Z]+)*_\d+)_", name)
    return "".join(f"[{x}]" if n % 2 else x.replace("_", " ") for n, x in enumerate(parts))


class References:
    """The names of one file."""

    def __init__(self) -> None:
        brackets = partial(re.compile(r"\(([A-Z_]+_\d+)\)").sub, r"[\1]")
        self.sheets = Names("sheet", _sheet_name, brackets)
        self.identifiers = Names("title", _identifier, _identifier_shown)
        self.columns = Names("heading")

    def formula(self, reading: Reading, text: str, put: Put, field: str | None, place: str) -> None:
        """Read a formula's strings, long numbers and names."""
        stored = reading.stored(text, put)
        for match in _FORMULA.finditer(text):
            kind = match.lastgroup or ""
            token = match[kind] if kind else ""
            replace = partial(stored.replace, *match.span(kind or 0))
            if kind == "string":
                reading.add(stored.runs(STRING, *match.span(kind)), field, place)
            elif kind == "number":
                reading.add_text(token, partial(_put_string, replace), field, place)
            elif kind == "column":
                name = re.sub("'(.)", r"\1", token)
                self.columns.use(reading, name, place, partial(_put_column, replace))
            elif kind == "sheet":
                self._sheets(reading, token, replace, place)
            elif kind == "name" and not _CELL.fullmatch(token):
                self.identifiers.use(reading, token, place, replace)

    def field_code(self, reading: Reading, text: str, put: Put, place: str) -> None:
        """Read the arguments of one of Word's fields, such as ``HYPERLINK "mailto:..."``."""
        stored = reading.stored(text, put)
        keyword, last, words = "", "", list[Run]()
        for match in _FIELD_CODE.finditer(text):
            if kind := match.lastgroup:
                span = match.span(kind)
                if not keyword and re.fullmatch("[A-Z]+", match[0]):
                    keyword = match[0]
                elif last.upper() in ("REF", "PAGEREF", "NOTEREF") or last == "\\l":
                    self.identifiers.use(
                        reading, match[kind], place, partial(stored.replace, *span)
                    )
                else:
                    words += *stored.runs(URL._replace(escape=_unquoted), *span), Run(" ")
            last = match[0]
        reading.add(words, None, place)

    def _sheets(self, reading: Reading, token: str, put: Put, place: str) -> None:
        text = token[1:-1].replace("''", "'") if token[0] == "'" else token
        stored = reading.stored(text, lambda new: put("'" + new.replace("'", "''") + "'"))
        for match in re.finditer(r"\[\d+\]|([^:]+)", text):
            if match[1]:
                self.sheets.use(reading, match[1], place, partial(stored.replace, *match.span()))


def _unquoted(new: str) -> str:
    return new.replace('"', "'")


def _put_string(put: Put, new: str) -> None:
    put(f'"{STRING.escape(new)}"')


def _put_column(put: Put, new: str) -> None:
    put(re.sub(r"[\[\]#'@]", r"'\g<0>", new))
