"""The paragraphs of Word and of drawings, whose text is split into runs of one format each."""

import re
from functools import partial

from spanwise.documents.layout import Flow
from spanwise.documents.office.package import Element, attribute, local, remove
from spanwise.documents.office.references import References
from spanwise.documents.runs import Reading, Run, whole

_GAPS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "sym": " ", "fld": " "}
_STORIES = {"comment", "endnote", "footnote", "rt", "txBody", "txbxContent", "rich", "docPartBody"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def set_text(element: Element, text: str) -> None:
    element.text = xml_text(text)
    is_drawing = "drawingml" in element.tag
    if local(element.tag) in ("t", "delText", "instrText", "delInstrText") and not is_drawing:
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


class Story:
    """One flow of paragraphs: a body, a header, a note or a text box.

    ``seen`` collects the elements whose text was read.
    """

    def __init__(
        self, reading: Reading, references: References, place: str, seen: set[Element]
    ) -> None:
        self._reading, self._references, self._place, self._seen = reading, references, place, seen
        self._flow = Flow(reading, None, place)
        self._earlier: list[Run] = []
        self._code: list[Element] = []

    def read(self, element: Element) -> None:
        self._walk(element, "")
        self._end_code()

    def _walk(self, parent: Element, change: str) -> None:
        for element in parent:
            tag = local(element.tag)
            if tag in _STORIES:
                Story(self._reading, self._references, self._place, self._seen).read(element)
            elif tag in ("t", "delText") and element.text:
                self._seen.add(element)
                self._add(whole(element.text, partial(_set_lines, element)), change)
            elif tag == "noBreakHyphen":
                self._add(Run("-", partial(_delete, element)), change)
            elif tag in ("instrText", "delInstrText"):
                self._seen.add(element)
                self._code.append(element)
            elif tag == "fldChar":
                self._end_code()
            elif not tag.endswith("Pr"):
                self._enter(element, tag, change)

    def _enter(self, element: Element, tag: str, change: str) -> None:
        if tag in _GAPS:
            self._flow.gap(
                _GAPS[tag], partial(remove, element) if _is_line_break(element) else None
            )
            self._earlier.append(Run(_GAPS[tag]))
        elif tag == "tbl":
            self._flow.start_table()
        elif tag == "tr":
            self._flow.start_row()
        elif tag == "tc":
            span = element.find("{*}tcPr/{*}gridSpan")
            width = "" if span is None else attribute(span, "val") or ""
            self._flow.start_cell(int(width) if width.isdecimal() else 1)
        self._walk(element, tag if tag in ("ins", "moveTo", "del", "moveFrom") else change)
        if tag == "tbl":
            self._flow.end_table()
        elif tag == "p":
            self._end_paragraph()

    def _add(self, run: Run, change: str) -> None:
        """Deleted text is read within its paragraph as that was before the tracked changes."""
        if change in ("del", "moveFrom"):
            self._earlier.append(run)
        else:
            self._flow.add(run)
            self._earlier += [] if change else [Run(run.text)]

    def _end_paragraph(self) -> None:
        self._flow.gap("\n")
        if any(run.put for run in self._earlier):
            self._reading.add(self._earlier, None, f"{self._place}, deleted text")
        self._earlier = []

    def _end_code(self) -> None:
        elements, self._code = self._code, []

        def put(new: str) -> None:
            for element in elements:
                set_text(element, new if element is elements[0] else "")

        if code := "".join(element.text or "" for element in elements):
            self._references.field_code(self._reading, code, put, self._place)


def _is_line_break(element: Element) -> bool:
    return local(element.tag) == "br" and not element.attrib and not len(element)


def _set_lines(element: Element, text: str) -> None:
    """Word shows a line feed in a run as a space, so a restored address needs line breaks."""
    first, *rest = text.split("\n") if "wordprocessingml" in element.tag else [text]
    set_text(element, first)
    for line in reversed(rest):
        element.addnext(following := element.makeelement(element.tag))
        element.addnext(element.makeelement(element.tag.removesuffix(local(element.tag)) + "br"))
        set_text(following, line)


def _delete(hyphen: Element, splices: list[tuple[int, int, str]]) -> None:
    hyphen.tag = hyphen.tag.replace("noBreakHyphen", "t")
    set_text(hyphen, splices[0][2])
