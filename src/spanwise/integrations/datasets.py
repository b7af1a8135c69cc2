"""Read a Hugging Face ``datasets`` table of tokens and tags."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.options import Notes, quote
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Sentence

_TOKEN_COLUMNS = ("tokens", "words")
_INTENT_COLUMN = "intent"


@dataclass(frozen=True, slots=True)
class _Row(Source):
    """A place in a table. Rows count from 0, as the table's own indices do."""

    def __str__(self) -> str:
        return f"{self.path}, row {self.line}"


def is_table(data: object) -> bool:
    """Say whether this is a ``datasets`` table or its splits, without importing that package."""
    kinds = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
    module = sys.modules.get("datasets")
    return isinstance(data, tuple(getattr(module, kind) for kind in kinds if hasattr(module, kind)))


def read_table(table: Any, *, column: str | None = None) -> list[Doc]:
    """Make a document of each row of a ``Dataset`` or an ``IterableDataset``.

    The tokens are in ``tokens`` or ``words``. The tags are strings or class labels in ``column``,
    by default the last column of tags that marks any span. ``intent`` is read if it is there.
    """
    if not is_table(table):
        raise TypeError(f"Expected a datasets.Dataset, not {type(table).__name__}.")
    if isinstance(table, Mapping):
        splits = ", ".join(map(str, table))
        raise DataError(f'This has the splits {splits}. Give one of them, as in data["train"].')
    rows, features = list(table.with_format(None)), table.features or {}
    name = " ".join(str(part) for part in (table.info.dataset_name, table.split) if part)
    whole = Source(f"table {name}" if name else f"table of {len(rows):,} rows")
    if not rows:
        raise DataError("there are no rows; give at least one", whole)
    columns = {key: [_named(row.get(key), features.get(key)) for row in rows] for key in rows[0]}
    token_column = next((key for key in _TOKEN_COLUMNS if key in columns), None)
    if token_column is None:
        remedy = 'use table.rename_column(NAME, "tokens")'
        raise DataError(f"none of {', '.join(columns)} is named tokens; {remedy}", whole)
    tokens = columns.pop(token_column)
    intents = columns.pop(_INTENT_COLUMN, [None] * len(rows))
    column = _tag_column(columns, column, whole)
    notes = Notes()
    sentences = []
    for number, (words, values, intent) in enumerate(
        zip(tokens, columns[column], intents, strict=True)
    ):
        source = _Row(whole.path, number)
        _check_row(source, {token_column: words, column: values}, intent)
        if "" in words:
            notes.add("an empty token is read as a space", source)
        tagged = [(value, source) for value in values]
        sentences.append(Sentence(source, [w or " " for w in words], intent=intent, tags=tagged))
    docs = tags.documents(sentences, notes)
    notes.warn()
    return docs


def _named(value: Any, feature: Any) -> Any:
    """Replace a cell's class labels by their names. A number without a name stays a number."""
    if isinstance(value, list):
        return [_named(each, getattr(feature, "feature", None)) for each in value]
    names = getattr(feature, "names", ())
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def _tag_column(columns: Mapping[str, Sequence[Any]], chosen: object, whole: Source) -> str:
    listed = ", ".join(columns) or "no others"
    if chosen is not None:
        if not isinstance(chosen, str) or chosen not in columns:
            raise ConfigError(f"column is {chosen!r}. Beside its tokens the {whole} has {listed}.")
        return chosen
    marking: list[str] = []
    outside: list[str] = []
    for key, cells in columns.items():
        values = list(_items(cells))
        # By a majority, so that a faulty tag is reported and does not disqualify its column.
        if 2 * sum(isinstance(each, str) and tags.is_tag(each) for each in values) > len(values):
            (outside if all(map(tags.is_outside, map(str, values))) else marking).append(key)
    if not (found := marking or outside):
        raise DataError(
            f"no column holds tags such as B-PER and O (it has {listed}); if they are numbers, "
            "name them with table.cast_column(NAME, Sequence(ClassLabel(names=[...])))",
            whole,
        )
    return found[-1]


def _items(cells: Sequence[Any]) -> Iterator[Any]:
    return (item for cell in cells if isinstance(cell, list) for item in cell)


def _check_row(source: Source, lists: Mapping[str, Any], intent: object) -> None:
    for key, cell in lists.items():
        if not isinstance(cell, list):
            raise DataError(f"{key} is {quote(cell)}; give a list", source)
        if strays := [item for item in cell if not isinstance(item, str)]:
            remedy = "give strings, or numbers that a ClassLabel names"
            raise DataError(f"{key} holds {quote(strays[0])}; {remedy}", source)
    words, values = map(len, lists.values())
    if words != values:
        raise DataError(f"{values} tags for {words} tokens; give each token one tag", source)
    if not isinstance(intent, str | None):
        remedy = "give a string, or a number that a ClassLabel names"
        raise DataError(f"{_INTENT_COLUMN} is {quote(intent)}; {remedy}", source)
