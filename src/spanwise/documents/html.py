"""HTML: its text across inline tags, its attributes, comments, scripts and style sheets.

Edits are spliced into the source, so all other markup stays byte for byte. Whatever is not
recognised as a tag is read as text.
"""

import re
from collections.abc import Iterator
from functools import partial
from html import escape, unescape

from spanwise.documents.base import Input, Part
from spanwise.documents.charsets import codec_of
from spanwise.documents.file import BOM, File
from spanwise.documents.layout import Flow
from spanwise.documents.runs import URL, VERBATIM, Put, Reading, Run, Stored, Syntax
from spanwise.errors import DataError

MAX_PAGE_DEPTH = 8
"""How deep markup may lie within comments and ``srcdoc`` attributes."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_INLINE = _words(
    "a abbr b bdi bdo big cite code data dfn em font i ins kbd mark nobr q s samp small span "
    "strike strong sub time tspan tt u var wbr"
)
_APART = _words("button del img input label rt select sup")
_PARAGRAPHS = _words("blockquote h1 h2 h3 h4 h5 h6 ol p pre table ul")
TAGS = _INLINE | _APART | _PARAGRAPHS
TAGS |= _words(
    "article aside body br caption center col colgroup dd details div dl dt figcaption figure "
    "footer form head header hr html iframe li link main meta nav noscript option path picture "
    "script section source style summary svg tbody td textarea tfoot th thead title tr video"
)
"""The common elements. The name of any other is read, since it may be a person's."""
_ADDRESSES = _words("action background cite data formaction href poster src srcset xlink:href")
# These attributes hold keywords, measures and the names of styles.
_LAYOUT = _words(
    "align aria-hidden bgcolor border cellpadding cellspacing charset class color cols colspan "
    "crossorigin cx cy d dir face fill height http-equiv integrity itemprop itemtype lang loading "
    "media method points property r rel role rows rowspan scope size sizes stroke stroke-width "
    "tabindex target transform type valign viewbox width x x1 x2 xml:lang xmlns y y1 y2"
)
_FLAGS = _words(
    "allowfullscreen async autofocus autoplay checked controls defer disabled download hidden "
    "itemscope loop multiple muted noshade novalidate nowrap open readonly required selected"
)
_ATTRIBUTE = r"""([^\s/<>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s<>]*+))?"""
TAG = rf"<(?P<end>/?)(?P<tag>[a-zA-Z][\w:-]*+)(?=[\s/>])(?P<rest>(?:[\s/=]|{_ATTRIBUTE})*+)>"
COMMENT = r"<!--(?P<comment>(?s:.*?))(?:--!?>|\Z)"
_DECLARATION = (
    r"""(?i:<!doctype\s+html(?:\s+public\s+"-//W3C[^"]*"(?:\s+"https?://www\.w3\.org[^"]*")?)?\s*>"""
    r"""|<\?xml(?:\s+\w+=["'][\w.-]*["'])*\s*\?>|<!\[(?:if [\w !&|()]*|endif)\]>)"""
)
_MARKUP = re.compile(f"{COMMENT}|{TAG}|{_DECLARATION}")
_HEAD_BYTES = 4096
_CHARSET = re.compile(rb"""<meta\s[^>]*charset\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE)
_DATA_URL = re.compile(r"data:(?:[\w.+-]+/[\w.+-]+)?(?:;[\w.=-]+)*;base64,[\w+/=%\\\r\n-]*", re.I)
_CSS_TEXT = re.compile(
    r"""font(?:-family)?\s*:[^;{}]*|/\*(?P<comment>.*?)(?:\*/|\Z)"""
    r"""|url\(\s*["']?(?P<url>[^)"']*)|"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'""",
    re.DOTALL | re.IGNORECASE,
)
ENTITY = r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|[a-zA-Z][a-zA-Z0-9]{1,31};?)"
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))


def character(stored: str) -> str:
    """What an entity, or a stretch of space, is read as."""
    return " " if stored.isspace() else unescape(stored).translate(_UNSEEN)


def _in_script(stored: str) -> str | Run:
    if stored[0] != "\\":
        return Run(stored)
    if stored[1] in "ux" and len(stored) > 2:
        units = stored.encode().decode("unicode_escape").encode("utf-16", "surrogatepass")
        return units.decode("utf-16", "replace")
    return {"n": "\n", "r": "\r", "t": "\t"}.get(stored[1], stored[1])


_escape_text = partial(escape, quote=False)
_TEXT = Syntax(
    re.compile(rf"{ENTITY}|[\u00ad\u200b]|[ \t\r\n]{{2,}}|[\t\r\n]|^ | $"),
    character,
    lambda new: _escape_text(new).replace("\n", "<br>"),
)
_PREFORMATTED = Syntax(re.compile(ENTITY), character, _escape_text)
_SCRIPT = Syntax(
    re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\[nrt/\\"']|["'`]"""),
    _in_script,
    partial(re.compile(r"""[\\"'`<\r\n]""").sub, lambda match: f"\\u{ord(match[0]):04x}"),
)


class Html(Input):
    """A page is one record."""

    def parts(self) -> Iterator[Part]:
        data = self.file.read_bytes()
        named = _CHARSET.search(data[:_HEAD_BYTES])
        codec = codec_of(named[1].decode() if named else None, self.file.encoding)
        # A page that is truly in UTF-16 could not have been searched for its <meta>.
        codec = "utf-8" if named and codec.startswith("utf-16") else codec
        file = File(self.file.source.path, codec, data=data)
        reading, stored = Reading(self), Stored(file.text())
        Page(reading, stored, "").read(int(stored.text.startswith(BOM)))
        yield reading.part(lambda: str(stored).encode(file.encoding, "xmlcharrefreplace"))


class Page:
    """Reads the markup in ``stored``. Its ``flow`` is what a browser shows."""

    def __init__(self, reading: Reading, stored: Stored, place: str, depth: int = 0) -> None:
        if depth > MAX_PAGE_DEPTH:
            message = f"pages or comments lie over {MAX_PAGE_DEPTH} deep within each other"
            raise DataError(message, reading.document.file.source)
        self._reading, self._stored, self._place, self._depth = reading, stored, place, depth
        self._syntax = _TEXT
        self._line, self._counted = 1, 0
        self.flow = Flow(reading, None, place)

    def read(self, at: int = 0) -> None:
        text = self._stored.text
        while match := _MARKUP.search(text, at):
            self._add_text(at, match.start())
            at = self.markup(match)
        self._add_text(at, len(text))

    def markup(self, match: re.Match[str]) -> int:
        """Read a match of ``TAG`` or ``COMMENT``, and say where the text goes on."""
        if match["comment"] is not None:
            put = partial(self._stored.replace, *match.span("comment"))
            self._inner_page(match["comment"], put, self.place(match.start()))
        elif tag := (match["tag"] or "").lower():
            values = self._attributes(match)
            if tag in ("script", "style", "title", "textarea") and not match["end"]:
                return self._raw_text(tag, values.get("type", ""), match.end())
            if tag == "br" and not values:
                self.flow.gap("\n", partial(self._stored.replace, *match.span(), ""))
            self._lay_out(tag, bool(match["end"]), values.get("colspan", ""))
        return match.end()

    def place(self, at: int) -> str:
        """The line of an offset, which is not before the last one that was asked for."""
        self._line += self._stored.text.count("\n", self._counted, at)
        self._counted = max(at, self._counted)
        return self._place or f"line {self._line}"

    def add_value(self, text: str, put: Put, field: str | None, place: str, syntax: Syntax) -> None:
        """Read a string, apart from the files that are encoded in it."""
        stored, runs, at = self._reading.stored(text, put), list[Run](), 0
        for match in _DATA_URL.finditer(text):
            runs += *stored.runs(syntax, at, match.start()), Run(" ")
            at = match.end()
            if re.match("data:image/(?!svg)", match[0], re.IGNORECASE):
                self._reading.document.keeps_picture(place)
            elif not re.match("data:(application/(x-)?)?font", match[0], re.IGNORECASE):
                self._reading.document.unread("a file in a data: address is left out", place)
                stored.replace(*match.span(), "data:,")
        self._reading.add(runs + stored.runs(syntax, at), field, place)

    def _add_text(self, start: int, end: int) -> None:
        for run in self._stored.runs(self._syntax, start, end):
            self.flow.add(run)

    def _inner_page(self, text: str, put: Put, place: str) -> None:
        inner = self._reading.stored(text.replace("<!--", "<!- -"), put)
        Page(self._reading, inner, place, self._depth + 1).read()

    def _lay_out(self, tag: str, is_end: bool, width: str) -> None:
        if tag == "pre":
            self._syntax = _TEXT if is_end else _PREFORMATTED
        if tag == "table":
            (self.flow.end_table if is_end else self.flow.start_table)()
        elif tag == "tr" and not is_end:
            self.flow.start_row()
        elif tag in ("td", "th") and not is_end:
            self.flow.start_cell(int(width) if re.fullmatch("[0-9]{1,3}", width) else 1)
        elif tag not in _INLINE:
            self.flow.gap(" " if tag in _APART else "\n\n" if tag in _PARAGRAPHS else "\n")

    def _attributes(self, tag: re.Match[str]) -> dict[str, str]:
        found = list(re.compile(_ATTRIBUTE).finditer(self._stored.text, *tag.span("rest")))
        values = {each[1].lower(): _value(each[2] or "") for each in found}
        place = self.place(tag.start())
        # A field of a form, or a <meta>, is named by another attribute.
        named = next(filter(None, map(values.get, ("name", "property", "itemprop", "id"))), None)
        is_known = tag["tag"].lower() in TAGS or ":" in tag["tag"]
        loose = [] if is_known else self._stored.runs(_TEXT, *tag.span("tag"))
        for each in found:
            name, value = each[1].lower(), _value(each[2] or "")
            put = partial(self._put_attribute, each)
            if each[2] is None or not re.fullmatch(r"[\w:.@-]+", name):
                if name not in _FLAGS:  # A stray quote leaves words where attributes should be.
                    loose += Run(" "), *self._stored.runs(_TEXT, *each.span())
            elif name == "style":
                self._style(value, put, place)
            elif name == "srcdoc":
                self._inner_page(value, put, place)
            elif name == "content" and (named == "viewport" or value.startswith("text/html;")):
                continue
            elif "@" in value or not (name in _LAYOUT or name.startswith("xmlns:")):
                field = named if name in ("value", "content") else name.removeprefix("data-")
                is_url = name in _ADDRESSES or "://" in value
                is_code = name.startswith("on") or value.startswith(("{", '["', "[{"))
                syntax = _SCRIPT if is_code else URL if is_url else VERBATIM
                is_plain = is_url or name in ("name", "id", "for")
                self.add_value(value, put, None if is_plain else field, place, syntax)
        if loose:
            self._reading.add(loose, None, place)
        return values

    def _put_attribute(self, attribute: re.Match[str], new: str) -> None:
        self._stored.replace(*attribute.span(2), f'"{escape(new)}"')

    def _raw_text(self, tag: str, kind: str, start: int) -> int:
        closing = re.compile(rf"</{tag}(?=[\s/>])", re.IGNORECASE).search(self._stored.text, start)
        end = closing.start() if closing else len(self._stored.text)
        text, place = self._stored.text[start:end], self.place(start)
        put = partial(self._stored.replace, start, end)
        if tag == "style":
            self._style(text, put, place)
        elif tag != "script":
            self._reading.add(self._stored.runs(_PREFORMATTED, start, end), tag, place)
        elif "html" in kind or "template" in kind:
            self._inner_page(text, put, place)
        else:
            self.add_value(text, partial(_put_script, put, "json" in kind), None, place, _SCRIPT)
        return end

    def _style(self, text: str, put: Put, place: str) -> None:
        """Read the comments, addresses and strings of CSS. The names of fonts are no text."""
        if found := [each for each in _CSS_TEXT.finditer(text) if each.lastgroup]:
            stored = self._reading.stored(text, put)
            for each in found:
                group = each.lastgroup or ""
                inner = partial(stored.replace, *each.span(group))
                self.add_value(each[group], inner, None, place, URL if group == "url" else _SCRIPT)


def _value(stored: str) -> str:
    """In an attribute, an entity without its semicolon may be a key of a query."""
    is_quoted = len(stored) > 1 and stored[0] == stored[-1] and stored[0] in "\"'"
    text = stored[1:-1] if is_quoted else stored
    return re.sub(r"&#\w{1,9};?|&\w{1,32};", lambda match: unescape(match[0]), text)


def _put_script(put: Put, is_json: bool, new: str) -> None:
    """A stand-in for a number needs quotes, for the data to stay JSON."""
    if is_json:
        strings = r'("(?:[^"\\]|\\.)*")|[-\d.]*\[[A-Z][A-Z_\d]*\][\d.]*'
        new = re.sub(strings, lambda match: match[1] or f'"{match[0]}"', new)
    put(new)
