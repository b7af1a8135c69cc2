"""Choose a table's token column and its tag columns: by the header, or else by their look."""

from collections import Counter

from spanwise.errors import DataError
from spanwise.formats.columns.rows import Table
from spanwise.formats.options import Notes, ReadOptions
from spanwise.formats.tokens import headings, tags
from spanwise.text.tagsets import respell

_CHUNKS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "NC", "VC", "PC"}
_DENSE_ROWS = 200
"""In so many rows, a column that marks two tokens in three holds no entities."""

_Spans = set[tuple[int, int, str | None]]


def tag_rates(table: Table) -> list[float]:
    """For each column, the proportion of its values that look like tags."""
    rates = []
    for index in range(len(table.names)):
        counts = Counter(table.column(index))
        usual = respell(counts)
        tagged = sum(n for value, n in counts.items() if tags.is_tag(usual.get(value, value)))
        rates.append(tagged / counts.total())
    return rates


def token_column(table: Table, rates: list[float], tag_columns: list[int]) -> int:
    """The one that the header names, or else the first that holds neither tags nor ids."""
    others = [index for index in range(len(rates)) if index not in tag_columns]

    def rank(index: int) -> tuple[bool, ...]:
        name = table.names[index]
        is_numeric = all(map(str.isdecimal, table.column(index)))
        is_named = headings.names_tokens(name), name.lower() == "text"
        return *is_named, rates[index] <= 0.5, index not in table.ids, not is_numeric

    return max(others, key=rank)


def tag_columns(table: Table, rates: list[float], reading: ReadOptions) -> list[int]:
    """The columns whose spans are read, from left to right."""
    source, width = table.blocks[0].sources[0], len(rates)
    if (number := reading.column) is not None:
        if not 1 <= abs(number) <= width:
            message = f"there is no column {number}; give --column 1 to {width}, or -1 for the last"
            raise DataError(message, source)
        return [number - 1 if number > 0 else width + number]
    if named := _named(table, rates, reading):
        return named
    candidates = [index for index, rate in enumerate(rates) if rate > 0.5]
    if len(candidates) == width:
        candidates.remove(rates.index(min(rates)))
    marking = [i for i in candidates if not all(map(tags.is_outside, table.column(i)))]
    if marking:
        _note_passed_over(table, candidates[-1], marking[-1], reading)
        return _levels(table, marking, reading)
    if reading.tag_names is not None or all(map(str.isdecimal, table.column(-1))):
        return [width - 1]
    if max(rates) < 0.2:
        raise DataError(
            "no column holds tags such as B-PER or O; name a column of plain labels with "
            "--column, or another format with --format",
            source,
        )
    return [max(reversed(range(width)), key=rates.__getitem__)]


def _named(table: Table, rates: list[float], reading: ReadOptions) -> list[int]:
    """Of the columns that the header names as tags, those that look it, or else the last."""
    predicted = [i for i, name in enumerate(table.names) if headings.names_predictions(name)]
    if predicted and reading.are_predictions:
        return predicted[-1:]
    named = [index for index, name in enumerate(table.names) if headings.names_tags(name)]
    if tagged := [index for index in named if rates[index] > 0.5]:
        return [i for i in tagged if not _are_chunks(table.column(i))] or tagged[-1:]
    # Beside a column of tags under another name, "tag" is the part of speech.
    others = (rate for index, rate in enumerate(rates) if index not in predicted)
    return named[-1:] if max(others) <= 0.5 or "O" in table.column((named or [0])[-1]) else []


def _levels(table: Table, marking: list[int], reading: ReadOptions) -> list[int]:
    """The last column, and those before it that hold other entities, as GermEval's outer one does.

    Left out are chunks, words, and a second analysis of the same entities, such as the gold one
    before a system's.
    """
    *earlier, last = marking
    if not earlier or not all(map(tags.is_tag, set(table.column(last)))):
        return [last]
    inner, levels = _spans(table, last), []
    for index in earlier:
        if not all(map(tags.is_tag, set(values := table.column(index)))):
            continue
        outer = _spans(table, index)
        labels = {label for *_, label in outer}
        both = zip(values, table.column(last), strict=True)
        is_words = not any(all(map(tags.is_outside, pair)) for pair in both) or None in labels
        is_words |= len(values) >= _DENSE_ROWS and 3 * values.count("O") < len(values)
        repeated = len(outer & inner)
        is_repeat = 3 * repeated >= min(len(outer), len(inner))
        if reading.are_predictions:
            is_repeat = repeated > 0 or not _is_inside(inner, outer)
        if not (is_words or is_repeat or _are_chunks(values)):
            levels.append(index)
    if levels and reading.are_predictions:
        reading.notes.add(
            "several columns are read as levels of nesting; if one is the gold column, add "
            "--predicted-column -1",
            table.blocks[0].sources[0],
        )
    return [*levels, last]


def _are_chunks(values: list[str]) -> bool:
    marked = [tag for tag in values if not tags.is_outside(tag)]
    return 2 * sum(tag[2:] in _CHUNKS for tag in marked) > len(marked)


def _spans(table: Table, index: int) -> _Spans:
    """A column's spans, by the numbers of their rows in the whole file."""
    source = table.blocks[0].sources[0]
    [segments] = tags.decode([[(tag, source) for tag in table.column(index)]], Notes())
    return {segment[:3] for segment in segments}


def _is_inside(inner: _Spans, outer: _Spans) -> bool:
    """Whether each inner span lies in an outer one, and most are shorter than it."""
    around = {row: (start, end) for start, end, _ in outer for row in range(start, end)}
    pairs = [(span[:2], around.get(span[0], (0, 0))) for span in inner]
    is_contained = all(span[1] <= other[1] for span, other in pairs)
    return is_contained and 2 * sum(span != other for span, other in pairs) > len(pairs)


def _note_passed_over(table: Table, last: int, column: int, reading: ReadOptions) -> None:
    """Where a system found nothing, the column before its own may be the gold one."""
    if reading.are_predictions and last > column and "O" in table.column(column):
        reading.notes.add(
            f"column {last + 1} marks no span, so column {column + 1} is taken for the "
            f"predictions; if that is wrong, add --predicted-column {last + 1}",
            table.blocks[0].sources[0],
        )
