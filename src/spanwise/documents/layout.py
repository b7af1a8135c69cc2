"""Running text and tables, as pages, letters and sheets lay them out."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from spanwise.documents.runs import Passage, Reading, Run

_LONGEST_LABEL = 60
_ROWS_SAMPLED = 8
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|.*[^\W\d].* \d{4}")


class Flow:
    """Turns paragraphs into one piece, and each cell of a table into a piece with a field."""

    def __init__(self, reading: Reading, field: str | None, place: str) -> None:
        self._reading, self._field, self._place = reading, field, place
        self._tables: list[list[dict[int, Passage]]] = []
        self._column = 0
        self._gap: Run | None = None
        self.passages: list[Passage] = []
        self._begin()

    def add(self, run: Run) -> None:
        """Add text. Space is not read at the start of a line, or after other space."""
        runs = self.passages[-1].runs
        if run.text == " " and (self._gap or not runs or runs[-1].text.endswith(" ")):
            return
        if self._gap and runs:
            self._trim()
            runs.append(self._gap)
        self._gap = None
        runs.append(run)

    def gap(self, text: str, remove: Callable[[], object] | None = None) -> None:
        """Keep the next text apart from the last. Of several gaps, the widest counts.

        A gap that can be removed, such as a line break within an address, goes with what is hidden.
        """
        gap = Run(text) if remove is None else Run(text, lambda _: remove())
        self._gap = max(self._gap or gap, gap, key=lambda each: each.text.count("\n"))

    def start_table(self) -> None:
        self._tables.append([{}])

    def start_row(self) -> None:
        self._column = 0
        self.gap("\n")
        if self._tables:
            self._tables[-1].append({})

    def start_cell(self, width: int = 1) -> None:
        self.gap("\n")
        if self._tables:
            row = self._tables[-1][-1]
            self._column = max(self._column, max(row, default=-1) + 1)
            row[self._column] = self._begin()
            self._column += width

    def end_table(self) -> None:
        if self._tables:
            rows = [row for row in self._tables.pop() if row]
            texts = [{column: cell.text for column, cell in row.items()} for row in rows]
            for row, names in zip(rows, field_names(texts), strict=True):
                for column, name in names.items():
                    row[column].field = name
            self._column = 0
            self._begin()

    def text(self) -> str:
        """All that a reader sees, with each cell on a line of its own."""
        return "\n".join(filter(None, (each.text.strip() for each in self.passages)))

    def _trim(self) -> None:
        if self.passages and (runs := self.passages[-1].runs) and runs[-1].text == " ":
            runs.pop()

    def _begin(self) -> Passage:
        self._trim()
        self.passages.append(self._reading.add([], self._field, self._place))
        return self.passages[-1]


def field_names(rows: Sequence[Mapping[int, str]]) -> Iterator[dict[int, str]]:
    """For each row, what names its cells: the column's heading, or the label to the left."""
    filled = [{at: text.strip() for at, text in row.items() if text.strip()} for row in rows]
    headings: Mapping[int, str] = {}
    has_data, widest = False, 0
    for number, row in enumerate(filled):
        below = filled[number + 1 : number + _ROWS_SAMPLED]
        # A title is narrower than the headings below it. A second table follows an empty row.
        is_first = not has_data and len(row) > widest
        is_first &= len(headings) < 2 or all(map(is_label, row.values()))
        widest = max(widest, len(row))
        is_next = number > 0 and not filled[number - 1] and _starts_table(row, below)
        if (is_first or is_next) and _are_headings(row) and not _is_form(row, below):
            headings, has_data = row, False
            yield {}
            continue
        has_data |= len(row) > 1 and len(headings) > 1
        names = {}
        for column in row:
            left = row.get(column - 1, "")
            if is_label(left) and (left.endswith((":", "：")) or column not in headings):
                names[column] = left.rstrip(":： ")
            elif column in headings and len(headings[column]) <= _LONGEST_LABEL:
                names[column] = headings[column]
        yield names


def is_label(text: str) -> bool:
    """Whether a text could name a field."""
    if len(text) > _LONGEST_LABEL or "@" in text:
        return False
    return any(map(str.isalpha, text)) and sum(map(str.isdigit, text)) < 3


def _are_headings(row: Mapping[int, str]) -> bool:
    labels = sum(is_label(text) and not text.endswith((":", "：")) for text in row.values())
    return 3 * labels >= 2 * len(row) > 0 and not any("@" in text for text in row.values())


def _starts_table(row: Mapping[int, str], below: Sequence[Mapping[int, str]]) -> bool:
    has_values = bool(below) and not all(map(is_label, below[0].values()))
    return len(row) > 1 and has_values and all(map(is_label, row.values()))


def _is_form(row: Mapping[int, str], below: Sequence[Mapping[int, str]]) -> bool:
    """Two columns are labels and their values if the values are of several sorts."""
    if len(row) != 2 or any(len(each) > 2 for each in below):
        return False
    left, right = sorted(row)
    pairs = [(each[left], each[right]) for each in below if left in each and right in each]
    return len({_sort_of(value) for _, value in pairs}) > 1 and all(is_label(a) for a, _ in pairs)


def _sort_of(value: str) -> str:
    if "@" in value:
        return "address"
    if _DATE.fullmatch(value):
        return "date"
    digits = sum(map(str.isdigit, value))
    return "text" if 2 * digits < len(value) else "code" if digits > 8 else "number"
