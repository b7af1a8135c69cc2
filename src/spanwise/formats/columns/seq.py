"""Read and write slots and intents with a sentence on each line, as ATIS and SNIPS have them.

A folder holds ``seq.in``, ``seq.out`` and perhaps ``label``. A single file has lines of the form
``word:tag word:tag <=> intent``.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line, filled, read_lines
from spanwise.formats.options import ReadOptions, WriteOptions, quote
from spanwise.formats.tokens import tags
from spanwise.formats.tokens.sentences import Sentence
from spanwise.formats.tokens.splitting import Tokens, safe_label

TOKENS, TAGS, INTENTS = FILES = "seq.in", "seq.out", "label"
_ARROW = "<=>"
_TAG_LOOKAHEAD = 16
"""Enough characters to recognise a tag. Looking no further keeps a long item's cost linear."""


def is_folder(path: Path) -> bool:
    return (path / TOKENS).exists() or (path / TAGS).exists()


def read_folder(folder: Path, reading: ReadOptions) -> list[Doc]:
    texts, rows = (filled(read_lines(folder / name, reading.encoding)) for name in (TOKENS, TAGS))
    sentences = []
    for text, row in zip(texts, rows, strict=False):
        tokens, values = text.text.split(), row.text.split()
        if len(tokens) != len(values):
            raise DataError(
                f"{len(values)} tags for the {len(tokens)} tokens of {text.source}; "
                "give each token one tag",
                row.source,
            )
        sentences.append(Sentence(text.source, tokens, tags=[(v, row.source) for v in values]))
    _check_count(texts, rows, folder / TAGS)
    if (folder / INTENTS).exists():
        intents = filled(read_lines(folder / INTENTS, reading.encoding))
        _check_count(texts, intents, folder / INTENTS)
        for sentence, intent in zip(sentences, intents, strict=True):
            sentence.intent = intent.text.strip()
    return tags.documents(sentences, reading.notes)


def read(lines: Sequence[Line], reading: ReadOptions) -> list[Doc]:
    sentences = []
    for text, source in filled(lines):
        items, intent = text.split(), None
        if _ARROW in items:
            at = items.index(_ARROW)
            items, intent = items[:at], " ".join(items[at + 1 :]) or None
        pairs = [split_item(item) for item in items]
        if not pairs or None in pairs:
            item = items[pairs.index(None)] if pairs else text
            raise DataError(f"{quote(item)} is not word:tag; write as in Oslo:B-city", source)
        tagged = [(pair[1], source) for pair in pairs if pair]
        sentences.append(Sentence(source, [p[0] for p in pairs if p], intent=intent, tags=tagged))
    return tags.documents(sentences, reading.notes)


def split_item(item: str) -> tuple[str, str] | None:
    """Split ``word:tag`` at the last colon that a tag follows. Both sides may hold colons."""
    at = len(item)
    while (at := item.rfind(":", 1, at)) > 0:
        if tags.is_tag(item[at + 1 : at + 1 + _TAG_LOOKAHEAD]):
            return item[:at], item[at + 1 :]
    return None


def write(docs: Iterable[Doc], writing: WriteOptions) -> Iterator[str]:
    for doc in docs:
        tokens, values, intent = _row(doc, writing)
        items = [f"{token}:{value}" for token, value in zip(tokens, values, strict=True)]
        yield " ".join(items if intent is None else [*items, _ARROW, intent]) + "\n"


def folder_files(docs: Iterable[Doc], writing: WriteOptions) -> dict[str, list[str]]:
    """The lines of each file of a folder."""
    files: dict[str, list[str]] = {name: [] for name in FILES}
    lacking: list[Source | None] = []
    for doc in docs:
        tokens, values, intent = _row(doc, writing)
        files[TOKENS].append(" ".join(tokens) + "\n")
        files[TAGS].append(" ".join(values) + "\n")
        if intent is None:
            lacking.append(doc.source)
        else:
            files[INTENTS].append(intent + "\n")
    if lacking and files[INTENTS]:
        raise DataError(
            "a seq folder needs an intent for every document or for none; add it, or write jsonl",
            lacking[0],
        )
    return {name: lines for name, lines in files.items() if lines or name != INTENTS}


def _row(doc: Doc, writing: WriteOptions) -> tuple[list[str], list[str], str | None]:
    tokens = Tokens(doc, writing.notes)
    tokens.note_spacing()
    values = tags.encode(tokens.segments(doc.spans), len(tokens), writing.scheme)
    intent = doc.intent and safe_label(doc.intent, doc, writing.notes, r"[^\S ]|^ | $")
    return tokens.texts, values, intent or None


def _check_count(texts: list[Line], others: list[Line], path: Path) -> None:
    if len(texts) != len(others):
        extra = max(texts, others, key=len)[min(len(texts), len(others))]
        raise DataError(
            f"{TOKENS} has {len(texts)} lines and {path.name} has {len(others)}; "
            "give each sentence one line in each file",
            extra.source,
        )
