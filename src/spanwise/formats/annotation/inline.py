"""Read texts whose spans are marked by tags around them.

    <ENAMEX TYPE="PER">Ada</ENAMEX>    <b_enamex type="PER">Ada<e_enamex>
    <PER>Ada</PER>                     <START:PER> Ada <END>

Each line is a document, except that a span, a paragraph or a sentence element keeps its lines
together. These files are seldom well-formed XML, so no XML parser is used.
"""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import RawSpan, spans_of
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, ReadOptions, quote
from spanwise.text.tagsets import UNTYPED

_OPENNLP = re.compile(r"<START(?::([^\s>]+))?>[ \t]*+|[ \t]?<END>")
_ELEMENT = re.compile(
    r"<(?:(/|e_(?=[a-z]+mex))|b_(?=[a-z]+mex))?"
    r"([^\W\d][\w.:-]*+)((?:\s++[\w:-]++\s*+=[^<>]*+)?\s*+/?)>|<[?!][^<>]*+>"
)
_TYPE = re.compile(
    r"""\s(?:type|label|category|class)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""", re.IGNORECASE
)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)
_PLAIN = re.compile(r"[^<\n]*+<\Z")
_BESIDE = re.compile(r"[ \t]*+[^\s<]| <[^\s/]")
_PARAGRAPHS = {"p", "s", "sent", "sentence", "paragraph"}
_NUMBERS = {"docno", "docid", "doctype"}
_SECTIONS = {"doc", "document", "text", "txt", "body", "div", "html", "hl", "headline", "li", "br"}
_BLOCKS = _PARAGRAPHS | _NUMBERS | _SECTIONS
_LAYOUT = _BLOCKS | {"", "a", "b", "i", "u", "em", "strong", "sub", "sup", "ul", "img"}


@dataclass(slots=True)
class _Tag:
    """A tag at ``start:end`` of the file. ``partner`` is the other tag of its pair."""

    start: int
    end: int
    name: str
    closes: bool
    label: str | None
    source: Source
    partner: "_Tag | None" = None


def looks_like(lines: Sequence[Line]) -> bool:
    """Whether some span has text or another span beside it, as no element of a data file has."""
    text, tags = _scan(lines, Notes(faults=[]))
    spans = (tag for tag in tags if tag.label and not tag.closes)
    return _is_opennlp(text) or any(_is_in_text(text, tag) for tag in spans)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    whole, tags = _scan(lines, reading.notes)
    is_tokenised = _is_opennlp(whole)
    docs = []
    for text, marks, source in _passages(whole, tags, lines, is_escaped=not is_tokenised):
        shift, text = len(text) - len(text.lstrip()), text.strip()
        if text:
            edges = [[min(max(at - shift, 0), len(text)) for at in mark[:2]] for mark in marks]
            marks = [m._replace(start=a, end=b) for m, (a, b) in zip(marks, edges, strict=True)]
            tokens = [word.span() for word in re.finditer(r"\S+", text)] if is_tokenised else None
            spans = spans_of(text, marks, reading.notes, notes_overlaps=False)
            docs.append(Doc(text, spans, tokens=tokens, source=source))
    return docs


def _is_opennlp(text: str) -> bool:
    return "<END>" in text and "<START" in text


def _scan(lines: Sequence[Line], notes: Notes) -> tuple[str, list[_Tag]]:
    """The file's text, and its tags. Only those of whole spans keep a label."""
    text = "".join(line.text + "\n" for line in lines)
    ends = list(accumulate(len(line.text) + 1 for line in lines))
    is_opennlp, tags = _is_opennlp(text), []
    for match in (_OPENNLP if is_opennlp else _ELEMENT).finditer(text):
        source = lines[bisect_right(ends, match.start())].source
        if is_opennlp:
            name, closes, label = "START", match[0].endswith("<END>"), match[1] or UNTYPED
        else:
            typed = _TYPE.search(match[3] or "")
            name, closes = "" if match[0].endswith("/>") else match[2] or "", bool(match[1])
            name = "br" if match[2] == "br" else name
            label = None if typed is None else "".join(typed.groups("")).strip()
        label = None if closes or name.lower() in _LAYOUT else label
        tags.append(_Tag(*match.span(), name, closes, label, source))
    _pair(tags)
    return text, list(_labelled(text, tags, notes))


def _pair(tags: list[_Tag]) -> None:
    waiting: defaultdict[str, list[_Tag]] = defaultdict(list)
    for tag in tags:
        stack = waiting[tag.name.lower()]
        if not tag.closes:
            stack.append(tag)
        elif stack:
            tag.partner = stack.pop()
            tag.partner.partner = tag


def _labelled(text: str, tags: list[_Tag], notes: Notes) -> Iterator[_Tag]:
    """If no tag states a type, elements' names are the labels. What never closes is plain text."""
    names = {tag.name.lower() for tag in tags if tag.label is not None}
    is_typed, paired = bool(names), {tag.name.lower() for tag in tags if tag.partner}
    if not is_typed:
        names = {tag.name.lower() for tag in tags if _may_be_span(text, tag)} - _LAYOUT
    for tag in tags:
        name = tag.name.lower()
        if name in names and tag.partner is None:
            fault = "closes no span" if tag.closes else "never closes"
            shown = quote(text[tag.start : tag.end].strip())
            notes.refuse(DataError(f"{shown} {fault}; give each span both tags", tag.source))
            tag.label = None
        elif name in names and tag.partner is not None:
            own = tag.label if is_typed else tag.name
            tag.label = tag.partner.label if tag.closes else own
            if tag.label is None and not tag.closes:
                notes.add("a span without a label is left out", tag.source, tag.name)
        elif name not in paired | _LAYOUT:
            notes.add("a tag that nothing closes stays in the text", tag.source, tag.name)
            continue
        elif name not in _LAYOUT and tag.closes and tag.source == (tag.partner or tag).source:
            notes.add("an element is taken for layout, and is no span", tag.source, tag.name)
        yield tag


def _may_be_span(text: str, tag: _Tag) -> bool:
    """An element that holds whole lines, or a line of other elements, only gives structure."""
    if tag.closes or tag.partner is None:
        return False
    is_leaf = _PLAIN.match(text, tag.end, tag.partner.start + 1) is not None
    return is_leaf or _is_in_text(text, tag)


def _is_in_text(text: str, tag: _Tag) -> bool:
    """Whether words, or a space and another element, stand beside an element on its line."""
    before = text[max(tag.start - 3, 0) : tag.start].rstrip(" \t")[-1:]
    return before not in ">\n" or bool(tag.partner and _BESIDE.match(text, tag.partner.end))


def _passages(
    whole: str, tags: list[_Tag], lines: Sequence[Line], *, is_escaped: bool
) -> Iterator[tuple[str, list[RawSpan], Source]]:
    """Each document's text without its tags, its spans, and the line that it starts on."""
    text, done, number, first = "", 0, 0, 0
    marks: list[RawSpan] = []
    starts: dict[int, int] = {}
    block = ""  # the innermost open element that gives structure
    for tag in [*tags, _Tag(len(whole), len(whole), "doc", True, None, lines[-1].source)]:
        for piece in re.split("(\n)", whole[done : tag.start]):
            if not text or text.isspace():
                first = min(number, len(lines) - 1)
            number += piece == "\n"
            if piece == "\n" and not starts and block not in _PARAGRAPHS:
                yield text, marks, lines[first].source
                text, marks = "", []
            elif block not in _NUMBERS:
                text += _REFERENCE.sub(_character, piece) if is_escaped else piece
        done, number = tag.end, number + whole.count("\n", tag.start, tag.end)
        if tag.label is not None and tag.partner is not None and tag.closes:
            marks.append(RawSpan(starts.pop(id(tag.partner)), len(text), tag.label, tag.source))
        elif tag.label is not None:
            starts[id(tag)] = len(text)
        elif tag.name.lower() in _BLOCKS and not starts:
            yield text, marks, lines[first].source
            text, marks, block = "", [], "" if tag.closes else tag.name.lower()


def _character(reference: re.Match[str]) -> str:
    return html.unescape(reference[0].lower())
