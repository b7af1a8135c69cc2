"""The table of file formats, and the detection of a file's format."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import PurePath

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats import html
from spanwise.formats.annotation import brat, doccano, label_studio
from spanwise.formats.columns import conll, conllu, mtod, ontonotes, seq, words
from spanwise.formats.lines import Line, filled
from spanwise.formats.notes import ReadOptions, WriteOptions, quote
from spanwise.formats.records import jsonl
from spanwise.formats.records.fields import Record
from spanwise.formats.spacing import is_unspaced
from spanwise.formats.tokens import tags
from spanwise.formats.trees import brackets

_SAMPLE = 200
_JSON_OPENING = re.compile(r'\[?\s*\{\s*"')


@dataclass(frozen=True, slots=True)
class Format:
    """``holds`` names the parts of a document that survive writing, besides text and spans.

    A format without ``read`` takes several files for a document, and has no form as a stream.
    """

    read: Callable[[Sequence[Line], ReadOptions], list[Doc]] | None
    write: Callable[[Iterable[Doc], WriteOptions], Iterator[str]] | None
    suffixes: tuple[str, ...] = ()
    holds: tuple[str, ...] = ()


_TREES = ("labels", "tokens", "word marks", "phrases")
_RECORDS = ("labels", "intents", "meta")
_ALL = (*_TREES, "heads", "intents", "scores", "alternatives", "meta", "empty documents")
FORMATS = {
    "jsonl": Format(jsonl.read, jsonl.write, (".jsonl", ".ndjson", ".json"), _ALL),
    "conll": Format(
        conll.read,
        conll.write,
        (".conll", ".bio", ".iob", ".iob2", ".iobes", ".bioes", ".bilou", ".bmes"),
        ("labels", "tokens"),
    ),
    "conllu": Format(conllu.read, conllu.write, (".conllu",), (*_TREES, "heads", "intents")),
    "words": Format(
        words.read, words.write, (".words", ".seg"), ("tokens", "word marks", "empty documents")
    ),
    "seq": Format(seq.read, seq.write, (".seq",), ("labels", "tokens", "intents")),
    "mtod": Format(mtod.read, None),
    "brackets": Format(
        brackets.read, brackets.write, (".brackets", ".ptb", ".mrg", ".fid", ".tree"), _TREES
    ),
    "ontonotes": Format(ontonotes.read, ontonotes.write, ("_conll", ".ontonotes"), _TREES),
    "brat": Format(None, None, (brat.ANNOTATIONS,), ("labels", "empty documents")),
    "doccano": Format(doccano.read, doccano.write, (), _RECORDS),
    "doccano-codepoints": Format(
        partial(doccano.read, utf16=False), partial(doccano.write, utf16=False), (), _RECORDS
    ),
    "label-studio": Format(label_studio.read, label_studio.write, (), (*_RECORDS, "scores")),
    "html": Format(html.read, html.write, (".html", ".htm"), _ALL),
}
READABLE = [name for name in FORMATS if name != "html"]
WRITABLE = [name for name, format in FORMATS.items() if format.write or not format.read]


def check_name(name: str, known: Iterable[str], kind: str) -> str:
    if name not in known:
        raise ConfigError(f"{quote(name)} is not {kind}; choose from {', '.join(known)}")
    return name


def by_suffix(path: str | PurePath) -> str | None:
    ending = PurePath(path).name.lower()
    return next((name for name, f in FORMATS.items() if ending.endswith(f.suffixes)), None)


def detect(path: str | PurePath, lines: Sequence[Line]) -> str:
    """Tell the format of a file that is not blank, by its extension or else by its shape."""
    sample = list(islice((text for text, _ in lines if text.strip()), _SAMPLE))
    rows = [text for text in sample if not conll.is_comment(text)] or sample
    named = by_suffix(path)
    if named == "jsonl" or (named is None and _is_json(rows)):
        return _json_format(lines)
    if named not in (None, "conll"):
        return named
    # Several column formats go by the extension .conll.
    if _most(rows, ontonotes.looks_like) or rows[0].startswith("#begin document"):
        return "ontonotes"
    if _most(rows, _is_conllu_row):
        return "conllu"
    found = named or _by_shape(rows)
    if found in (None, "conll") and _most(rows, _is_csv_row):
        message = "commas or semicolons part the columns; save the file with tabs"
        raise DataError(message, Source(lines[0].source.path))
    if found is None:
        raise DataError(
            "the format is not clear from the extension or the first lines; name it with "
            f"--format ({', '.join(READABLE)})",
            Source(lines[0].source.path),
        )
    return found


def _is_json(rows: list[str]) -> bool:
    opening = "".join(text.strip()[:40] for text in rows[:3])
    is_spread = bool(_JSON_OPENING.match(opening)) and not _most(rows, _is_tagged_row)
    return is_spread or _most(rows, lambda text: text.lstrip().startswith('{"'))


def _json_format(lines: Sequence[Line]) -> str:
    if doccano.looks_like(_records(lines)):
        return "doccano"
    is_record = "text" in next(_records(lines), {})
    return "label-studio" if not is_record and label_studio.looks_like(lines) else "jsonl"


def _records(lines: Sequence[Line]) -> Iterator[Record]:
    """The objects that fill a line each, up to the first line that is none."""
    with suppress(DataError):
        yield from (jsonl.parse(line, ("text", "data")) for line in filled(lines))


def _by_shape(rows: list[str]) -> str | None:
    if _most(rows, mtod.looks_like):
        return "mtod"
    if _most(rows, lambda text: seq.split_item(text.split()[0]) is not None):
        return "seq"
    if _most(rows, _is_tagged_row):
        return "conll"
    trees = [text.strip() for text in rows if not brackets.is_markup(text)]
    if trees and trees[0].startswith("(") and _most(trees, lambda text: text[0] in "()"):
        return "brackets"
    if is_unspaced(rows) and _is_segmented(rows):
        return "words"
    return None


def _most(rows: list[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, rows)) >= len(rows)


def _is_conllu_row(text: str) -> bool:
    cells = text.strip().split("\t")
    return len(cells) == 10 and bool(conllu.ID.fullmatch(cells[0]))


def _is_tagged_row(text: str) -> bool:
    cells = conll.cells(text)
    return len(cells) > 1 and any(map(tags.is_tag, cells))


def _is_csv_row(text: str) -> bool:
    cells = re.split("[,;]", text.strip())
    return len(cells) > 1 and tags.is_tag(cells[-1].strip('"')) and not _is_tagged_row(text)


def _is_segmented(rows: list[str]) -> bool:
    """Raw text has few spaces, and taking its lines for words would teach a model nonsense."""
    found = [text.split() for text in rows]
    count = sum(map(len, found))
    is_table = len(found) > 9 and len(set(map(len, found))) == 1 and len(found[0]) <= 2
    return count > len(found) and sum(map(len, rows)) <= 8 * count and not is_table
