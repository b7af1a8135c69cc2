"""Read and write CoNLL columns: a token on each row, a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, blocks
from spanwise.formats.lookahead import peek_any
from spanwise.formats.notes import ReadOptions, WriteOptions, quote
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble
from spanwise.formats.tokens.splitting import Tokens

_STATEMENT = re.compile(r"# +(\w[\w .-]{0,40}?) *[=:](?:\s+(.*))?")
_TYPED = re.compile(r"[BIMELSU][-_].")
_BOUNDARIES = ("-DOCSTART-", "-X-")
_TOKEN_HEADING = re.compile(r"(token|word|text|form|char(acter)?)s?", re.IGNORECASE)
_TAG_HEADING = re.compile(r"((ner|bio|iob)[ _-]?)?(tag|label)s?|ner|bio|iob|gold", re.IGNORECASE)


@dataclass(slots=True)
class _Table:
    """The rows of one sentence, and the ``# key = value`` comments above them."""

    rows: list[list[str]] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    tables = _tables(lines)
    if not tables:
        return []
    rates = _tag_rates(tables)
    if reading.column is None:
        column = _tag_column(tables, rates)
        if reading.are_predictions:
            _note_passed_over(tables, rates, column, reading)
    else:
        column = _named_column(reading.column, len(rates), tables[0].sources[0])
    token = _token_column(tables, rates, column)
    others = [index for index in range(len(rates)) if index not in (token, column)]
    reading.unread(
        f"columns other than {token + 1} (the token) and {column + 1} (the tag)",
        (t.sources[0] for t in tables for i in others if set(t.column(i)) - {"O", "_", "-"}),
    )
    return _documents(tables, token, column, reading)


def read_scored(lines: Sequence[Line], reading: ReadOptions) -> tuple[list[Doc], list[Doc]]:
    """Read conlleval's input: the gold tag and then the predicted tag end each row."""
    tables = _tables(lines)
    if not tables:
        return [], []
    rates = _tag_rates(tables)
    if len(rates) < 3 or min(rates[-2:]) <= 0.5:
        raise DataError(
            "the last two columns are not a gold and a predicted tag; "
            "give the predictions with --predicted or --model",
            tables[0].sources[0],
        )
    token = _token_column(tables, rates, len(rates) - 1)
    return _documents(tables, token, -2, reading), _documents(tables, token, -1, reading)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    """Rows of token and tag. Where there are words, their tags make a column between the two."""
    with_words, docs = peek_any(docs, lambda doc: bool(doc.words))
    for doc in docs:
        tokens = Tokens(doc, writing.notes, spaces=True, characters=with_words)
        tokens.note_spacing()
        if doc.words and not with_words:
            writing.notes.add("words are left out, as the first documents had none", doc.source)
        layers = [doc.words, doc.entities] if with_words else [doc.entities]
        columns = [
            tags.encode(tokens.segments(spans), len(tokens), writing.scheme) for spans in layers
        ]
        yield "".join("\t".join(row) + "\n" for row in zip(tokens.texts, *columns, strict=True))
        yield "\n"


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


def _tables(lines: Sequence[Line]) -> list[_Table]:
    tables = []
    for block in blocks(lines):
        tables.append(_Table())
        for text, source in block:
            row = cells(text)
            if row[0] in _BOUNDARIES:
                tables.append(_Table())
            elif not tables[-1].rows and is_comment(text):
                if match := _STATEMENT.fullmatch(text.rstrip()):
                    tables[-1].comments[match[1]] = match[2] or ""
            else:
                if len(row) == 1 and text[0] == " " and tags.is_tag(row[0]):
                    row.insert(0, " ")
                tables[-1].rows.append([*row[:-1], row[-1].strip() or row[-1]])
                tables[-1].sources.append(source)
    first = next((table for table in tables if table.rows), None)
    if first is not None and _is_header(first.rows[0]):
        del first.rows[0], first.sources[0]
    tables = [table for table in tables if table.rows]
    _check_widths(tables)
    return tables


def _is_header(row: list[str]) -> bool:
    names_both = all(any(map(name.fullmatch, row)) for name in (_TOKEN_HEADING, _TAG_HEADING))
    return names_both and not any(map(tags.is_tag, row))


def _check_widths(tables: list[_Table]) -> None:
    widths = Counter(len(row) for table in tables for row in table.rows)
    usual = max((w for w in widths if w > 1), key=widths.__getitem__, default=2)
    for table in tables:
        for row, source in zip(table.rows, table.sources, strict=True):
            if len(row) != usual:
                remedy = (
                    "give each row its token and tag, parted by a tab or a space"
                    if len(row) < usual
                    else "if a token holds a space, part the columns with tabs"
                )
                raise DataError(
                    f"expected {usual} columns but found {len(row)} in {quote(' '.join(row))}; "
                    + remedy,
                    source,
                )


def _tag_rates(tables: list[_Table]) -> list[float]:
    """For each column, the proportion of its values that look like tags."""
    columns = zip(*(row for table in tables for row in table.rows), strict=True)
    return [sum(map(tags.is_tag, values)) / len(values) for values in columns]


def _tag_column(tables: list[_Table], rates: list[float]) -> int:
    candidates = [index for index, rate in enumerate(rates) if rate > 0.5]
    if len(candidates) == len(rates):
        candidates.remove(rates.index(min(rates)))
    for index in reversed(candidates):
        if any(not tags.is_outside(row[index]) for table in tables for row in table.rows):
            return index
    if max(rates) < 0.2:
        raise DataError(
            "no column holds tags such as B-PER or O; name a column of plain labels with "
            "--column, or another format with --format",
            tables[0].sources[0],
        )
    return max(reversed(range(len(rates))), key=rates.__getitem__)


def _note_passed_over(
    tables: list[_Table], rates: list[float], column: int, reading: ReadOptions
) -> None:
    """Where a system found nothing, the column before its own may be the gold one."""
    last = max(index for index, rate in enumerate(rates) if rate > 0.5 or index == column)
    if last > column and any("O" in table.column(column) for table in tables):
        reading.notes.add(
            f"column {last + 1} marks no span, so column {column + 1} is taken for the "
            f"predictions; if that is wrong, add --predicted-column {last + 1}",
            tables[0].sources[0],
        )


def _named_column(number: int, width: int, source: Source) -> int:
    if not 1 <= abs(number) <= width:
        raise DataError(
            f"there is no column {number}; give --column 1 to {width}, or -1 for the last", source
        )
    return number - 1 if number > 0 else width + number


def _token_column(tables: list[_Table], rates: list[float], tag_column: int) -> int:
    """The first column that holds neither tags nor row numbers."""
    others = [index for index in range(len(rates)) if index != tag_column]
    plain = [index for index in others if rates[index] <= 0.5] or others
    rows = [row for table in tables for row in table.rows]
    return next((i for i in plain if not all(row[i].isdecimal() for row in rows)), plain[0])


def _documents(tables: list[_Table], token: int, column: int, reading: ReadOptions) -> list[Doc]:
    values = [table.column(column) for table in tables]
    distinct = set(chain.from_iterable(values))
    if all(map(tags.is_tag, distinct)) or any(map(_TYPED.match, distinct)):
        tagged = [list(zip(v, t.sources, strict=True)) for v, t in zip(values, tables, strict=True)]
        segments = tags.decode(tagged, reading.notes)
    elif reading.column is None:
        value, source = next(
            (row[column], source)
            for table in tables
            for row, source in zip(table.rows, table.sources, strict=True)
            if not tags.is_tag(row[column])
        )
        raise DataError(
            f"{quote(value)} is not a tag such as B-PER or O; mend it, or name the column with "
            "--column if it holds plain labels",
            source,
        )
    else:
        segments = [list(_plain_segments(labels, "O" not in distinct)) for labels in values]
    sentences = [
        Sentence(
            table.sources[0],
            table.column(token),
            found,
            text=table.comments.get("text"),
            intent=table.comments.get("intent") or None,
        )
        for table, found in zip(tables, segments, strict=True)
    ]
    return assemble(sentences, reading.notes)


def _plain_segments(labels: list[str], are_words: bool) -> Iterator[Segment]:
    """Labels without prefixes: a tagged word for each token, or a span for each run but O's."""
    for _, run in groupby(range(len(labels)), None if are_words else labels.__getitem__):
        positions = list(run)
        if (label := labels[positions[0]]) != "O":
            yield Segment(positions[0], positions[-1] + 1, label, are_words)
