"""Read and write CoNLL columns: a token on each row, a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.formats.columns import roles
from spanwise.formats.columns.rows import COLUMNS, Table, read_table
from spanwise.formats.lines import Line
from spanwise.formats.lookahead import peek
from spanwise.formats.options import ReadOptions, WriteOptions, quote
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Segment, Sentence, assemble
from spanwise.formats.tokens.splitting import Tokens, nesting_levels
from spanwise.text.tagsets import respell

_TYPED = re.compile(r"[BIMELSU][-_].")


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    table = read_table(lines, reading.notes)
    if not table.blocks:
        return []
    rates = roles.tag_rates(table)
    columns = roles.tag_columns(table, rates, reading)
    token = roles.token_column(table, rates, columns)
    others = [index for index in range(len(rates)) if index not in (token, *columns, *table.ids)]
    numbers = ", ".join(str(column + 1) for column in columns)
    reading.unread(
        f"columns other than {token + 1} (the token) and {numbers} (the tag)",
        (b.sources[0] for b in table.blocks for i in others if set(b.column(i)) - {*"O_-", ""}),
    )
    _check_tokens(table, token, rates[columns[0]], reading)
    allows_plain = reading.column is not None or bool(table.names[columns[0]])
    levels = [_segments(table, column, reading, allows_plain) for column in columns]
    segments = [list(chain(*found)) for found in zip(*levels, strict=True)]
    return _documents(table, token, segments, reading)


def read_scored(lines: Sequence[Line], reading: ReadOptions) -> tuple[list[Doc], list[Doc]]:
    """Read conlleval's input: the gold tag and then the predicted tag end each row."""
    table = read_table(lines, reading.notes)
    if not table.blocks:
        return [], []
    rates = roles.tag_rates(table)
    columns = [len(rates) - 2, len(rates) - 1]
    if len(rates) < 3 or any(rates[i] <= 0.5 and "O" not in table.column(i) for i in columns):
        raise DataError(
            "the last two columns are not a gold and a predicted tag; "
            "give the predictions with --predicted or --model",
            table.blocks[0].sources[0],
        )
    token = roles.token_column(table, rates, columns)
    gold, predicted = (_segments(table, column, reading, True) for column in columns)
    return _documents(table, token, gold, reading), _documents(table, token, predicted, reading)


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    """Rows of the token, the word's tag where there are words, and a tag for each level of nesting.

    A stream's first documents decide the columns. Deeper levels are stacked in the last one.
    """
    first, docs = peek(docs)
    with_words = any(doc.words for doc in first)
    depth = max([1, *(len(nesting_levels(doc.entities)) for doc in first)])
    if depth > 1:
        names = ["FORM", *["POS"] * with_words, "NER", *(f"NER{n + 1}" for n in range(1, depth))]
        yield f"# {COLUMNS} = {' '.join(names)}\n"
    for doc in docs:
        tokens = Tokens(doc, writing.notes, spaces=True, characters=with_words)
        tokens.note_spacing()
        if doc.words and not with_words:
            writing.notes.add("words are left out, as the first documents had none", doc.source)
        levels = nesting_levels(doc.entities)
        layers = [doc.words] * with_words + levels + [[]] * (depth - len(levels))
        columns = [tags.encode(tokens.segments(x), len(tokens), writing.scheme) for x in layers]
        last = with_words + depth - 1
        stacks = zip(*columns[last:], strict=True)
        columns[last:] = [[re.sub(r"(\|O)+$", "", "|".join(stack)) for stack in stacks]]
        yield "".join("\t".join(row) + "\n" for row in zip(tokens.texts, *columns, strict=True))
        yield "\n"


def _check_tokens(table: Table, token: int, tag_rate: float, reading: ReadOptions) -> None:
    words, source = table.column(token), table.blocks[0].sources[0]
    if tag_rate <= 0.5 and 2 * sum(" " in word for word in words) > len(words):
        raise DataError(
            "the rows hold whole texts, and no spans; give each row a list of spans such as "
            '[[0, 4, "PER"]], or give each token a row with its tag',
            source,
        )
    if len(words) > 5 and all(map(str.isdecimal, words)):
        reading.notes.add("every token is a number; check that the words have a column", source)


def _segments(
    table: Table, column: int, reading: ReadOptions, allows_plain: bool
) -> list[list[Segment]]:
    """The spans that one column marks in each sentence."""
    tagged = [list(zip(b.column(column), b.sources, strict=True)) for b in table.blocks]
    distinct = set(table.column(column))
    if all(map(str.isdecimal, distinct)) and (reading.tag_names or reading.column is None):
        tagged = [[(reading.tag_name(int(n[:20]), at), at) for n, at in row] for row in tagged]
        distinct, allows_plain = {tag for row in tagged for tag, _ in row}, True
    if usual := respell(distinct):
        tagged = [[(usual.get(tag, tag), source) for tag, source in row] for row in tagged]
        distinct = {usual.get(tag, tag) for tag in distinct}
    if "" in distinct:
        source = next(source for tag, source in chain(*tagged) if not tag)
        raise DataError("the row has no tag; write O outside every span", source)
    if all(map(tags.is_tag, distinct)) or any(map(_TYPED.match, distinct)):
        return tags.decode(tagged, reading.notes)
    if not allows_plain:
        value, source = next(pair for pair in chain(*tagged) if not tags.is_tag(pair[0]))
        raise DataError(
            f"{quote(value)} is not a tag such as B-PER or O; mend it, or if the column holds "
            f"plain labels, add --column {column + 1}",
            source,
        )
    are_words = "O" not in distinct
    return [list(tags.decode_plain([tag for tag, _ in x], are_words=are_words)) for x in tagged]


def _documents(
    table: Table, token: int, segments: list[list[Segment]], reading: ReadOptions
) -> list[Doc]:
    sentences = []
    for block, found in zip(table.blocks, segments, strict=True):
        if "" in (words := block.column(token)):
            reading.notes.add("an empty token is read as a space", block.sources[words.index("")])
        text, intent = block.comments.get("text"), block.comments.get("intent") or None
        words = [word or " " for word in words]
        sentences.append(Sentence(block.sources[0], words, found, text=text, intent=intent))
    return assemble(sentences, reading.notes)
