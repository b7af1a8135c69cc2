"""Split a file with a token on each row into its header, its sentences and their cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice, pairwise

from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, quote
from spanwise.formats.quoting import csv_rows
from spanwise.formats.tokens import headings, tags

COLUMNS = "global.columns"
"""The key of the comment that names the columns, as in CoNLL-U Plus."""

_STATEMENT = re.compile(r"# +(\w[\w .-]{0,40}?) *[=:](?:\s+(.*))?")
_BOUNDARIES = ("-DOCSTART-", "-X-")
_DIGIT = re.compile(r"\d")
_SAMPLE = 200
_HEADER_LINES = 6
"""A header may stand below a title of a few lines."""


@dataclass(slots=True)
class Block:
    """The rows of one sentence, and the ``# key = value`` comments above them."""

    rows: list[list[str]] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]


@dataclass(slots=True)
class Table:
    """``names`` are empty strings without a header. ``ids`` are the columns that number things."""

    names: list[str]
    blocks: list[Block]
    ids: set[int] = field(default_factory=set)

    def column(self, index: int) -> list[str]:
        return [row[index] for block in self.blocks for row in block.rows]


def read_table(lines: Sequence[Line], notes: Notes) -> Table:
    header = find_header(lines)
    delimiter = csv_delimiter(lines) if header is None else header[1]
    if header and (title := next((x for x in lines[: header[0]] if _is_title(x.text)), None)):
        notes.add("the lines above the header are left out", title.source, title.text)
    rows = _rows(lines[header[0] if header else 0 :], delimiter)
    names = next(rows)[0] if header else []
    blocks = [block for block in _blocks(list(rows), names, delimiter) if block.rows]
    width = _check_widths(blocks, len(names), delimiter)
    if blocks and len(declared := blocks[0].comments.get(COLUMNS, "").split()) == width:
        names = declared
    table = Table(names or [""] * width, blocks)
    if blocks:
        _split_sentences(table, notes)
    return table


def cells(text: str) -> list[str]:
    """Split at tabs if there are any, so that a token may hold spaces, and else at spaces."""
    text = text.strip(" \t")
    parts = (part.strip(" ") for part in text.split("\t" if "\t" in text else " "))
    return [part for part in parts if part]


def is_comment(text: str) -> bool:
    """``#`` and ``#Oslo`` are tokens too: a comment has a space after the sign, and no tag."""
    if not text.startswith("# ") or not text[2:].strip():
        return False
    return bool(_STATEMENT.fullmatch(text.rstrip())) or not any(map(tags.is_tag, text.split()))


def is_tagged_row(text: str) -> bool:
    row = cells(text)
    return len(row) > 1 and any(map(tags.is_tag, row))


def find_header(lines: Sequence[Line]) -> tuple[int, str | None] | None:
    """The index of the line that names a token column and a tag column, and its delimiter."""
    filled = ((index, text) for index, (text, _) in enumerate(lines) if text.strip())
    for index, text in islice(filled, _HEADER_LINES):
        if is_comment(text):
            continue
        for delimiter in ("\t", ",", ";", None):
            names = [cell.strip(' \t"') for cell in text.split(delimiter)]
            has_tokens = any(headings.names_tokens(x) or x.lower() == "text" for x in names)
            if has_tokens and any(map(headings.names_tags, names)):
                return None if any(map(tags.is_tag, names)) else (index, delimiter)
        if is_tagged_row(text) or _is_csv_row(text, ",") or _is_csv_row(text, ";"):
            break
    return None


def csv_delimiter(lines: Sequence[Line]) -> str | None:
    """The comma or the semicolon, if that parts the token from its tag in most rows."""
    sample = list(islice((text for text, _ in lines if text.strip(" \t,;")), _SAMPLE))
    counts = {each: sum(_is_csv_row(text, each) for text in sample) for each in ",;"}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] > len(sample) else None


def _is_title(text: str) -> bool:
    return bool(text.strip(' \t,;"')) and not is_comment(text) and not text.startswith("sep=")


def _is_csv_row(text: str, delimiter: str) -> bool:
    row = [cell.strip(' "') for cell in text.strip().rstrip(delimiter).split(delimiter)]
    is_spaced = is_tagged_row(text) and not cells(text)[0].endswith(delimiter)
    return len(row) > 1 and any(map(tags.is_tag, row)) and not is_spaced


def _rows(lines: Sequence[Line], delimiter: str | None) -> Iterator[tuple[list[str], Line]]:
    """Each row's cells up to the last that is filled. Only a delimiter leaves empty ones."""
    rows: Iterator[tuple[list[str], Line]]
    if delimiter in (",", ";"):
        found = csv_rows([x for x in lines if not x.text.startswith("sep=")], delimiter)
        rows = ((row, Line(" ".join(row), source)) for row, source in found)
    elif delimiter:
        rows = (([cell.strip(" ") for cell in line.text.split("\t")], line) for line in lines)
    else:
        rows = ((cells(line.text) if line.text.strip() else [], line) for line in lines)
    for row, line in rows:
        while row and not row[-1]:
            row.pop()
        yield row, line


def _blocks(
    rows: list[tuple[list[str], Line]], names: list[str], delimiter: str | None
) -> list[Block]:
    blocks = [Block()]
    for (row, (text, source)), (following, _) in pairwise([*rows, ([], Line("", Source("")))]):
        block = blocks[-1]
        # A header that comes again is that of another file, joined to this one.
        if not row or row[0] in _BOUNDARIES or row == names:
            blocks.append(Block(comments={} if block.rows else _declared(block)))
        elif not block.rows and (is_comment(text) or _is_source_row(row, following)):
            if match := _STATEMENT.fullmatch(text.rstrip()):
                block.comments[match[1]] = match[2] or ""
        else:
            if len(row) == 1 and text.startswith((" ", "\t")) and tags.is_tag(row[0]):
                row.insert(0, text[0].strip("\t"))
            row[-1] = row[-1].strip() or row[-1]
            block.rows.append(row + [""] * (len(names) - len(row) if delimiter else 0))
            block.sources.append(source)
    return blocks


def _declared(block: Block) -> dict[str, str]:
    return {key: value for key, value in block.comments.items() if key == COLUMNS}


def _is_source_row(row: list[str], following: list[str]) -> bool:
    """GermEval has ``#``, a source and a date above a sentence's numbered rows."""
    is_above = following[:1] == ["1"] or row[-1].startswith("[")
    return row[0] == "#" and is_above and not any(map(tags.is_tag, row))


def _check_widths(blocks: list[Block], named: int, delimiter: str | None) -> int:
    widths = Counter(len(row) for block in blocks for row in block.rows)
    usual = named or max((w for w in widths if w > 1), key=widths.__getitem__, default=2)
    for block in blocks:
        for row, source in zip(block.rows, block.sources, strict=True):
            if len(row) == usual:
                continue
            if len(row) < usual:
                remedy = "give each row its token and tag, and write _ in any empty column"
            elif delimiter in (",", ";"):
                remedy = f"put quotes around a cell that holds a {quote(delimiter)}"
            else:
                remedy = "remove the extra cell, or if a token holds a space, part cells with tabs"
            found = f"found {len(row)} in {quote(' '.join(row))}"
            raise DataError(f"expected {usual} columns but {found}; {remedy}", source)
    return usual


def _split_sentences(table: Table, notes: Notes) -> None:
    """Find the columns of ids. Where they mark the sentences, a stray blank row ends none."""
    blanks = set(accumulate((len(block.rows) for block in table.blocks[:-1]), initial=0))
    starts: set[int] = set()
    continued: set[int] = set()
    is_leading = True
    for index, name in enumerate(table.names):
        is_leading &= index < len(table.names) - 2 and not headings.names_tokens(name)
        if headings.names_sentences(name):
            starts |= _changes(table.column(index))
            continued |= blanks if name.lower().startswith("sent") else set()
        elif not (is_leading := is_leading and _are_ids(values := table.column(index))):
            continue
        elif len(blanks) == 1:
            starts |= _restarts(values)
        elif sum(values[row] == values[0] for row in blanks) > 1:  # Each sentence counts anew.
            continued |= {row for row in blanks if _follows(values[row], values[row - 1])}
        table.ids.add(index)
    if starts or continued:
        table.blocks = list(_regroup(table.blocks, starts | (blanks - continued) | {0}))
    if len(table.blocks) == 1 and len(table.blocks[0].rows) > 1000:
        kind = "no blank row or sentence column parts the rows, so they are one document"
        notes.add(kind, table.blocks[0].sources[0])


def _are_ids(values: list[str]) -> bool:
    """Values such as ``S1`` or ``2-7``, or mostly numbers."""
    have_digits = len(values) > 1 and all(map(_DIGIT.search, values))
    return have_digits or 4 * sum(map(str.isdecimal, values)) > 3 * len(values)


def _follows(number: str, above: str) -> bool:
    return above.isdecimal() and number == str(int(above[:20]) + 1) and int(number) > 1


def _changes(values: list[str]) -> set[int]:
    """The rows at which the value changes. An empty cell continues the value above it."""
    filled = [(row, value) for row, value in enumerate(values) if value]
    return {row for (_, above), (row, value) in pairwise([(0, ""), *filled]) if value != above}


def _restarts(values: list[str]) -> set[int]:
    """In a column without a name: where a sentence's id changes, or the token numbers restart."""
    changes = _changes(values)
    if len(changes) == len(set(values)) and 3 * len(changes) <= 2 * len(values):
        return changes
    return {row for row, value in enumerate(values) if value == values[0] in ("0", "1")}


def _regroup(blocks: list[Block], starts: set[int]) -> Iterator[Block]:
    rows = [row for block in blocks for row in block.rows]
    sources = [source for block in blocks for source in block.sources]
    comments = {block.sources[0]: block.comments for block in blocks}
    for start, end in pairwise([*sorted(starts), len(rows)]):
        yield Block(rows[start:end], sources[start:end], comments.get(sources[start], {}))
