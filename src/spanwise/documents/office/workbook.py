"""An Excel workbook. Each row is a record, and each cell is read under its column's heading."""

import re
from collections.abc import Iterator
from copy import deepcopy
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import partial

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from spanwise.doc import Doc
from spanwise.documents.base import Part
from spanwise.documents.fields import find_column
from spanwise.documents.layout import field_names
from spanwise.documents.office.document import Office
from spanwise.documents.office.markup import EXCEL_TEXT, Markup, unescaped
from spanwise.documents.office.package import Element, Package, local, remove
from spanwise.documents.office.paragraphs import set_text
from spanwise.documents.runs import Reading, Stored
from spanwise.errors import DataError

Row = dict[int, Element]
# Excel has no code for these formats of dates, which depend on the language.
_LOCAL_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
_SHORTEST_COPY = 4
"""A shorter value in a chart or a pivot table equals a hidden cell's by chance."""


class Workbook(Office):
    """What is not in a cell is the last record, since it may hold copies of cells."""

    main_type = "spreadsheetml"

    def docs(self) -> Iterator[Doc]:
        """With a text column, only its cells are tagged."""
        only = self.options.fields.only
        for doc in super().docs():
            if not only or find_column(only, doc.meta["field"] or "") is not None:
                yield doc

    def _parts(self, package: Package, markup: Markup) -> Iterator[Part]:
        for name in package.of_type("calcChain"):  # Excel makes it anew.
            package.drop(name)
        try:
            cells = _Cells(package, markup)
            yield self._names(package, markup)
            for number, name in enumerate(cells.sheets, 1):
                yield from cells.parts(self, name, f"sheet {number}")
        except DataError:
            raise
        except (ValueError, IndexError):
            raise DataError("a cell of the workbook is damaged", self.file.source) from None
        reading = self._read(package, markup, package.of_type("sharedStrings"))

        def save() -> bytes:
            cells.finish()
            return bytes(package)

        yield reading.part(save)

    def _names(self, package: Package, markup: Markup) -> Part:
        """The sheets' names come first, so that no new name can collide with a later one."""
        reading = Reading(self)
        for number, sheet in enumerate(_workbook(package)[1].iterfind("{*}sheets/*"), 1):
            markup.references.sheets.use(reading, sheet.get("name", ""), f"sheet {number}", str)
        return reading.part()


def _workbook(package: Package) -> tuple[str, Element]:
    [found] = (each for each in package.trees.items() if local(each[1].tag) == "workbook")
    return found


class _Cells:
    """The cells of all sheets. One that changes gets a string of its own."""

    def __init__(self, package: Package, markup: Markup) -> None:
        self._package, self._markup = package, markup
        name, book = _workbook(package)
        links, trees = package.links(name), package.trees
        listed = [links.get(v) for sheet in book.iterfind("{*}sheets/*") for v in sheet.values()]
        held = [name for name, root in trees.items() if root.find("{*}sheetData") is not None]
        self.sheets = list(dict.fromkeys([*(name for name in listed if name in held), *held]))
        self._tables = [trees[name] for name in package.of_type("sharedStrings")]
        self._strings = [each for table in self._tables[:1] for each in table.iterfind("{*}si")]
        is_1904 = any(e.get("date1904") in ("1", "true") for e in book.iterfind("{*}workbookPr"))
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        self._formats: dict[str, str] = {}
        for styles in (trees[name] for name in package.of_type("styles")):
            own = styles.iterfind("{*}numFmts/*")
            codes = BUILTIN_FORMATS | _LOCAL_DATES
            codes |= {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in own}
            for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                self._formats[str(number)] = codes.get(int(style.get("numFmtId", 0)), "")

    def parts(self, book: Workbook, name: str, place: str) -> Iterator[Part]:
        rows, headings = self._rows(name), set(self._headings(name))
        # An empty row parts two tables, and is not stored.
        numbers = sorted({*rows, *(number + 1 for number in rows)})
        texts = [{at: self._shown(c) for at, c in rows.get(n, {}).items()} for n in numbers]
        for number, shown, fields in zip(numbers, texts, field_names(texts), strict=True):
            reading = Reading(book)
            for column, cell in rows.get(number, {}).items():
                at = f"{place}, {get_column_letter(column)}{number}"
                if (number, column) in headings and cell.find("{*}f") is None:
                    columns = self._markup.references.columns
                    columns.use(reading, unescaped(shown[column]), at, partial(self._set, cell))
                else:
                    self._read(reading, cell, shown[column], fields.get(column), at)
            if number in rows:
                yield reading.part()

    def finish(self) -> None:
        """Empty the shared strings that no cell uses any more."""
        sheets = (self._package.trees[name] for name in self.sheets)
        used = {
            self._string(c) for each in sheets for c in each.iterfind("{*}sheetData/*/*[@t='s']")
        }
        for table in self._tables:
            table.attrib.pop("count", None)
            for string in table:
                if string not in used:
                    string.clear()
                    _child(string, "t")

    def _headings(self, name: str) -> Iterator[tuple[int, int]]:
        """The cells that head a table. Excel demands that each spells its column's name."""
        for table in map(self._package.trees.get, self._package.links(name).values()):
            if table is not None and table.get("headerRowCount") != "0":
                left, top, *_ = range_boundaries(table.get("ref", "A1"))
                for column, _ in enumerate(table.iterfind("{*}tableColumns/*"), left):
                    yield top, column

    def _rows(self, name: str) -> dict[int, Row]:
        """A row or a cell without an address follows the one before it."""
        rows: dict[int, Row] = {}
        number = 0
        for row in self._package.trees[name].iterfind("{*}sheetData/*"):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row.iterfind("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                if len(cell) and rows.setdefault(number, {}).setdefault(column, cell) is not cell:
                    raise ValueError("two cells have one address")
        return rows

    def _string(self, cell: Element) -> Element:
        """The element that holds a cell's text, or ``None``."""
        if cell.get("t") == "s" and (index := cell.findtext("{*}v")):
            return self._strings[int(index)]
        return cell.find("{*}is")

    def _shown(self, cell: Element) -> str:
        """A cell's value: a date as in ISO 8601, and a number with all its digits."""
        if (string := self._string(cell)) is not None:
            return "".join(each.text or "" for each in string.iter("{*}t"))
        value = cell.findtext("{*}v") or ""
        if (kind := cell.get("t", "n")) != "n" or not value:
            return "" if kind in ("b", "e") else value.removesuffix("T00:00:00")
        code = self._formats.get(cell.get("s", "0"), "")
        try:
            if is_date_format(code):
                moment = from_excel(float(value), self._epoch)
                return str(moment).removesuffix(" 00:00:00" * isinstance(moment, datetime))
            number = Decimal(value)
            is_whole = number == number.to_integral_value() and abs(number.adjusted()) < 20
            return _masked(str(int(number)), code) if is_whole else f"{float(number):.12g}"
        except (ValueError, OverflowError, InvalidOperation):
            return value

    def _read(
        self, reading: Reading, cell: Element, shown: str, field: str | None, place: str
    ) -> None:
        string, formula = self._string(cell), cell.find("{*}f")
        texts = [shown] if string is None else [each.text or "" for each in string.iter("{*}t")]
        runs = [Stored(text) for text in texts]
        if formula is not None and formula.text:
            put = partial(set_text, formula)
            self._markup.references.formula(reading, formula.text, put, field, place)
        passage = reading.add([run for each in runs for run in each.runs(EXCEL_TEXT)], field, place)
        passage.names = (field,) if field else ()
        reading.then(partial(self._put, cell, shown, runs))

    def _put(self, cell: Element, shown: str, runs: list[Stored]) -> None:
        if not any(each.splices for each in runs):
            return
        string, new = self._string(cell), "".join(map(str, runs))
        for old in (shown, cell.findtext("{*}v") or "" if string is None else ""):
            if len(old) >= _SHORTEST_COPY:
                self._markup.hidden[old] = new
        formula = cell.find("{*}f")
        # A formula that refers to no cell, such as DATE(1962,11,3), would work the value out again.
        if formula is not None and (
            formula.get("t", "normal") != "normal" or _refers(formula.text)
        ):
            cell.set("t", "str")
            for each in cell.findall("{*}v") + cell.findall("{*}is"):
                remove(each)
            formula.addnext(value := _child(cell, "v"))
            set_text(value, new)
        elif string is None:
            self._set(cell, new)
        else:
            own = self._set(cell, None)
            own.extend(map(deepcopy, string))
            for element, run in zip(own.iter("{*}t"), runs, strict=True):
                set_text(element, str(run))

    def _set(self, cell: Element, text: str | None) -> Element:
        cell[:] = []
        cell.set("t", "inlineStr")
        string = _child(cell, "is")
        if text is not None:
            set_text(_child(string, "t"), text)
        return string


def _child(parent: Element, name: str) -> Element:
    return etree.SubElement(parent, parent.tag.removesuffix(local(parent.tag)) + name)


def _refers(formula: str | None) -> bool:
    return bool(re.search(r"[^\W\d][\w.]*+(?!\()", re.sub('"[^"]*"', "", formula or "")))


def _masked(digits: str, code: str) -> str:
    """Spell a number as a format such as ``000-00-0000`` or ``(###) ###-####`` shows it."""
    mask = re.sub(r'["\\]', "", code.rpartition(";")[2])
    places = len(re.findall("[0#]", mask))
    if not (re.fullmatch(r"[0#() +-]+", mask) and digits.isdigit() and 4 < places >= len(digits)):
        return digits
    rest = iter(digits.zfill(mask.count("0")).rjust(places))
    return re.sub("[0#]", lambda _: next(rest), mask).strip()
