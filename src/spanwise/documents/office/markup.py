"""Reads one XML part of an Office file.

Text is read unless it is known to be a measure or a keyword. So is an attribute that is known to
hold text, or that looks like text. In a vocabulary that is not Office's own, everything is read.
"""

import re
from functools import partial

from spanwise.documents.office.package import Element, attribute, local, remove
from spanwise.documents.office.paragraphs import Story, set_text, xml_text
from spanwise.documents.office.references import LINK, STRING, Names, References, unique
from spanwise.documents.runs import VERBATIM, Put, Reading, Run, Syntax

_OFFICE = re.compile(
    r"\{(http://(schemas\.(openxmlformats\.org|microsoft\.com/office/(?!2006/metadata/prop))"
    r"|purl\.org/|purl\.oclc\.org/ooxml|www\.w3\.org/|schemas\.libreoffice)|urn:schemas-microsoft)"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MEASURES = _words(
    "HiddenSlides MMClips Notes Slides "
    "Anchor AppVersion Application AutoFill Characters CharactersWithSpaces Column DocSecurity "
    "HyperlinksChanged Lines LinksUpToDate Locked Pages Paragraphs Row ScaleCrop SharedDoc "
    "TextHAlign TextVAlign TotalTime Visible Words align col colOff created language lastPrinted "
    "modified pctHeight pctPosHOffset pctPosVOffset pctWidth posOffset revision row rowOff sqref"
)
# A name here is an attribute's, or an element's whose attribute is ``val``.
_TEXTS = _words(
    "addressFieldName alias alt altText altTextSummary author caption comment connectString "
    "command connection customFilter default descr description display displayName displayText "
    "docLocation docVar error errorTitle filter helpText href label listEntry lvlText mailSubject "
    "n name prompt promptTitle query refreshedBy sourceFile statusText string tag tblCaption "
    "tblDescription text title tooltip totalsRowLabel uniqueName url user userId userName v value"
)
_LAYOUT = _words(
    "Ignorable Requires adj altName ascii connectangles connectlocs cs dateFormat eastAsia eqn "
    "fillcolor color color2 fmla hAnsi majorFont mathFont nameAscii noLineBreaksAfter "
    "noLineBreaksBefore path position prefixMappings rFont sqref strokecolor style typeface font "
    "uri schemaLocation xpath"
)
_NAMED_BY_OFFICE = _words(
    "clrScheme compatSetting feature fmtScheme font fontScheme gd lsdException pivotTableStyleInfo "
    "tableStyle tableStyleInfo stylePaneFormatFilter"
)
_SHAPE = re.compile(
    r"(Picture|Text ?Box|Shape|Chart|Rectangle|Image|Frame) ?\d*|Office Theme|%\d.?"
)
_FORMULAS = _words(
    "FmlaLink FmlaRange calculatedColumnFormula definedName f formula formula1 formula2 "
    "totalsRowFormula"
)
_FORMULA_ATTRIBUTES = _words("fmlaLink fmlaRange formula location refersTo textlink")
# These repeat what is read elsewhere, in an encoding or an abbreviation of their own.
_COPIED_ATTRIBUTES = _words("equationxml fullDate gfxdata initials")
_FIELDS: dict[str, str | None] = dict.fromkeys(["descr", "name", "t", "v", "value"])
_FIELDS |= dict.fromkeys(["creator", "lastModifiedBy", "refreshedBy"], "author")
_FIELDS |= dict.fromkeys(["userId", "userName"], "user")
_PAGE_MARGIN = Syntax(
    re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)'),
    lambda code: "&" if code == "&&" else Run("\n" if code[1] in "LCRPNDTFAZG" else ""),
    lambda new: new.replace("&", "&&"),
)
EXCEL_TEXT = Syntax(re.compile("_x[0-9A-Fa-f]{4}_"), lambda code: xml_text(chr(int(code[2:6], 16))))


class Markup:
    """Reads the parts of one file.

    ``hidden`` has the new text of cells by their old values, and ``style_ids`` the new ids of the
    styles that were renamed.
    """

    def __init__(self) -> None:
        self.references = References()
        self.hidden: dict[str, str] = {}
        self.style_ids: dict[str, str] = {}
        self._pivot_items: dict[Element, set[str]] = {}

    def read(self, reading: Reading, root: Element, place: str) -> None:
        """Read a part, except for a worksheet's cells."""
        if local(root.tag) in ("colorsDef", "layoutDef", "styleDef"):  # The designs of SmartArt.
            return
        seen: set[Element] = set()
        if next(root.iter("{*}p"), None) is not None:
            Story(reading, self.references, place, seen).read(root)
        tops = [top for top in root if local(top.tag) != "sheetData"]
        for element in (root, *(each for top in tops for each in top.iter())):
            is_own = bool(_OFFICE.match(element.tag)) or local(root.tag) == "xml"
            self._attributes(reading, element, place, is_own)
            if element not in seen:
                self._text(reading, element, place, is_own, seen)
            if (element.tail or "").strip():
                reading.add_text(element.tail, partial(setattr, element, "tail"), None, place)

    def _text(
        self, reading: Reading, element: Element, place: str, is_own: bool, seen: set[Element]
    ) -> None:
        tag, text, put = local(element.tag), element.text or "", partial(set_text, element)
        if is_own and tag == "text" and len(element):  # This is a comment on a cell.
            seen.update(texts := list(element.iter("{*}t")))
            stored = [reading.stored(t.text or "", partial(set_text, t)) for t in texts]
            reading.add([run for each in stored for run in each.runs(EXCEL_TEXT)], None, place)
        elif not text.strip() or (is_own and tag in _MEASURES):
            return
        elif not is_own:
            reading.add_text(text, put, tag, place)
        elif tag in _FORMULAS:
            self.references.formula(reading, text, put, None, place)
        elif tag == "formatCode":
            _number_format(reading, text, put, place)
        elif tag.endswith(("Header", "Footer")):
            reading.add_text(text, put, None, place, _PAGE_MARGIN)
        elif tag in ("v", "pt"):
            self._cached(reading, text, partial(_put_point, element), None, place)
        elif local(element.getparent().tag) == "property":
            name = element.getparent().get("name")
            reading.add_text(text, partial(_put_property, element), name, place)
        else:
            reading.add_text(text, put, _FIELDS.get(tag, tag), place)

    def _attributes(self, reading: Reading, element: Element, place: str, is_own: bool) -> None:
        tag = local(element.tag)
        for key, value in element.items():
            name, put = local(key), partial(_put_attribute, element, key)
            if not is_own:
                reading.add_text(value, put, name, place)
            elif name in _COPIED_ATTRIBUTES:
                del element.attrib[key]
            elif names := self._names_of(element, tag, name):
                names.use(reading, unescaped(value), place, put)
            elif name in _FORMULA_ATTRIBUTES or (tag == "cfvo" and name == "val"):
                self.references.formula(reading, value, put, None, place)
            elif name == "instr":
                self.references.field_code(reading, value, put, place)
            elif name == "formatCode":
                _number_format(reading, value, put, place)
            elif name == "Target":
                if element.get("TargetMode") == "External" or value.startswith("#"):
                    reading.add_text(value, put, None, place, LINK)
            elif name == "v" and tag in ("s", "n", "d"):
                self._pivot_item(reading, element, place)
            elif (tag, name) == ("name", "val") and local(element.getparent().tag) == "style":
                if _is_users_style(style := element.getparent()):
                    reading.add_text(value, partial(self._put_style, style, put), "style", place)
            elif _is_text(element, tag, name, value):
                field = attribute(element, "name") or tag if name == "val" else name
                reading.add_text(value, put, _FIELDS.get(field, field), place)

    def _put_style(self, style: Element, put: Put, new: str) -> None:
        """A style's id is its name without the spaces."""
        put(new)
        self.style_ids.setdefault(attribute(style, "styleId") or "", f"Own{len(self.style_ids)}")

    def _names_of(self, element: Element, tag: str, name: str) -> Names | None:
        references = self.references
        if (tag, name) in (("sheet", "name"), ("sheetName", "val"), ("worksheetSource", "sheet")):
            return references.sheets
        if name == "name" and tag in ("tableColumn", "cacheField"):
            return references.columns
        is_target = tag in ("bookmarkStart", "definedName", "table", "worksheetSource")
        if (is_target and name in ("name", "displayName")) or (tag, name) == (
            "hyperlink",
            "anchor",
        ):
            return references.identifiers
        return None

    def _cached(self, reading: Reading, text: str, put: Put, field: str | None, place: str) -> None:
        """A copy of a cell is hidden as the cell is, though it lacks the cell's context."""
        new = [text]

        def finish() -> None:
            if (final := self.hidden.get(text, new[-1])) != text:
                put(final)

        reading.then(finish)
        reading.add_text(text, new.append, field, place, VERBATIM)

    def _pivot_item(self, reading: Reading, item: Element, place: str) -> None:
        field = next(item.iterancestors("{*}cacheField"), None)
        name = None if field is None else field.get("name")
        value = item.get("v").removesuffix("T00:00:00" if local(item.tag) == "d" else "")
        self._cached(reading, value, partial(self._put_pivot_item, item), name, place)

    def _put_pivot_item(self, item: Element, new: str) -> None:
        """The items of a field must differ, and its summary must no longer give their range."""
        items = item.getparent()
        if local(items.tag) == "sharedItems":
            if local(item.tag) != "s":
                items.attrib.clear()
                items.set("containsMixedTypes", "1")
            if items not in self._pivot_items:
                self._pivot_items[items] = {each.get("v", "").casefold() for each in items}
            new = unique(new, self._pivot_items[items])
        item.tag = item.tag.removesuffix(local(item.tag)) + "s"
        item.set("v", xml_text(new))


def unescaped(text: str) -> str:
    """Excel stores some characters as in ``_x000D_``."""
    return EXCEL_TEXT.pattern.sub(lambda match: str(EXCEL_TEXT.decode(match[0])), text)


def _is_text(element: Element, tag: str, name: str, value: str) -> bool:
    key = tag if name == "val" else name
    if key in _LAYOUT or tag in _NAMED_BY_OFFICE or _SHAPE.fullmatch(value):
        return False
    is_font = next(element.iterancestors("{*}font"), None) is not None
    if key == "name" and (is_font or element.get("builtinId")):
        return False
    if key in _TEXTS and value not in ("0", "1", "true", "false"):
        return True
    return bool(re.search(r"[^\W\d_]\s+[^\W\d_]|@|[^\0-\x7f]", value))


def _is_users_style(style: Element) -> bool:
    """Word marks as custom even the twins of its own styles, such as ``Title Char``."""
    link = style.find("{*}link")
    twin = None if link is None else attribute(link, "val")
    twins = [each for each in style.getparent() if twin and attribute(each, "styleId") == twin]
    return all(attribute(each, "customStyle") in ("1", "true") for each in (style, *twins))


def _number_format(reading: Reading, code: str, put: Put, place: str) -> None:
    stored = reading.stored(code, put)
    for match in re.finditer(r'"([^"]{4,})"|"[^"]*"', code):
        if match[1]:
            reading.add(stored.runs(STRING._replace(escape=str), *match.span(1)), None, place)


def _put_attribute(element: Element, key: str, new: str) -> None:
    element.set(key, xml_text(new))


def _put_property(element: Element, new: str) -> None:
    """A property that was a number or a date is now text."""
    element.tag = element.tag.removesuffix(local(element.tag)) + "lpwstr"
    set_text(element, new)


def _put_point(element: Element, new: str) -> None:
    """A series of numbers cannot hold a stand-in, and a linked cell must say that it does."""
    parent = element.getparent()
    if next(element.iterancestors("{*}numCache", "{*}numLit", "{*}numDim"), None) is not None:
        remove(element if local(element.tag) == "pt" else parent)
    elif local(parent.tag) == "cell":
        parent.set("t", "str")
    set_text(element, new)
