"""Read and write brat's standoff files: a text in ``.txt``, its annotations in ``.ann``."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.annotation.standoff import (
    AS_UTF16,
    OffsetMap,
    RawSpan,
    astral,
    label_of,
    spans_of,
)
from spanwise.formats.lines import STDIN, Line, filled, read_lines, read_text
from spanwise.formats.options import Notes, ReadOptions, WriteOptions, quote
from spanwise.formats.spacing import Offsets, visible
from spanwise.formats.tokens.splitting import safe_label

ANNOTATIONS, TEXT = ".ann", ".txt"

_OFFSETS = r"[0-9]{1,12} +[0-9]{1,12}"
_TEXT_BOUND = re.compile(rf"T\S*+\s++(\S++) +({_OFFSETS}(?:;{_OFFSETS})*+)(?:\s++([^\t]*).*)?")
_OTHER = re.compile(r"([REAMN#])[A-Za-z]*+[0-9]\S*+\s|(\*)\s")
_KINDS = {
    "R": "relations",
    "*": "relations",
    "E": "events, but not their triggers,",
    "A": "attributes",
    "M": "attributes",
    "N": "normalisations",
    "#": "notes",
}
# Any whitespace but a space could end a row or a column, so a span is stored in pieces around it.
_FRAGMENT = re.compile(r"\S+(?: +\S+)*")
_LINE_END = re.compile(r"\r\n?")


class _Entry(NamedTuple):
    """A text-bound annotation. ``stated`` is its fragments' text, and may be empty."""

    label: str
    fragments: Offsets
    stated: str
    source: Source


def is_pair(path: Path) -> bool:
    """Whether a path names annotations, or a text that has some."""
    is_text = path.suffix == TEXT and path.with_suffix(ANNOTATIONS).is_file()
    return is_text or path.suffix.lower() == ANNOTATIONS


def is_folder(path: Path) -> bool:
    return any(path.glob(f"[!.]*{ANNOTATIONS}"))


def pair_of(path: Path) -> tuple[Path, Path]:
    """The annotations and the text that either one's path stands for."""
    return path.with_suffix(ANNOTATIONS) if path.suffix == TEXT else path, path.with_suffix(TEXT)


def read_pair(name: str, reading: ReadOptions) -> Doc:
    if name == STDIN:
        raise ConfigError("brat needs two files, not standard input; name a .ann file or a folder")
    annotations, text_file = pair_of(Path(name))
    lines = filled(read_lines(annotations, reading.encoding))
    if text_file == annotations or not text_file.is_file():
        message = f"its text {text_file.name} is missing; put it in the same folder"
        raise DataError(message, Source(str(annotations)))
    stored = read_text(text_file, reading.encoding)
    text = _LINE_END.sub("\n", stored.removeprefix("\ufeff"))
    entries = [] if reading.texts_only else list(_entries(lines, reading.notes))
    offsets = _offset_map(stored, text, entries, reading.notes)
    marks: list[RawSpan] = []
    for entry in entries:
        if _fits(entry, text, offsets):
            marks += _marks(entry, text, offsets, reading.notes)
            continue
        fault = (
            f"the offsets give {quote(_covered(entry, text, offsets))}, not {quote(entry.stated)}"
        )
        remedy = "mend them, or restore the text that was annotated"
        reading.notes.refuse(DataError(f"{fault}; {remedy}", entry.source))
    spans = spans_of(text, marks, reading.notes)
    return Doc(text.rstrip(), spans, source=Source(str(annotations)))


def files(docs: Iterable[Doc], path: Path, writing: WriteOptions) -> dict[Path, list[str]]:
    """The contents of a pair for each document in the folder ``path``, or of the pair it names.

    People's work lives in such files, so none is replaced but the annotations that ``path`` names.
    """
    if path.suffix.lower() == ANNOTATIONS:
        return _one_pair(list(docs), path, writing.notes)
    if path.is_file() or is_folder(path) or any(path.glob(f"*{TEXT}")):
        raise ConfigError(
            f"{path} is a file, or holds texts or annotations already; give --output a new "
            "folder, or a name that ends in .ann"
        )
    docs = list(docs)
    contents: dict[Path, list[str]] = {}
    for name, doc in zip(_names(docs), docs, strict=True):
        contents |= _pair([doc], path / f"{name}{ANNOTATIONS}", writing.notes)
    return contents


def _names(docs: list[Doc]) -> list[str]:
    """Documents that came from pairs keep their names, if that keeps them apart."""
    paths = [Path(doc.source.path) for doc in docs if doc.source is not None]
    stems = [path.stem for path in paths if path.suffix == ANNOTATIONS]
    if len(set(map(str.casefold, stems))) == len(docs):
        return stems
    return [f"{number:0{len(str(len(docs)))}}" for number in range(1, len(docs) + 1)]


def _entries(lines: Sequence[Line], notes: Notes) -> Iterator[_Entry]:
    for text, source in lines:
        if match := _TEXT_BOUND.fullmatch(text.strip()):
            pairs = (pair.split() for pair in match[2].split(";"))
            yield _Entry(match[1], [(int(a), int(b)) for a, b in pairs], match[3] or "", source)
        elif match := _OTHER.match(text.lstrip()):
            kind = _KINDS[match[1] or match[2]]
            notes.add(f"{kind} are left out, as a document has no place for them", source)
        else:
            raise DataError(
                f"{quote(text)} is not an annotation; write as in 'T1<tab>PER 0 4<tab>Nora'", source
            )


def _offset_map(stored: str, text: str, entries: list[_Entry], notes: Notes) -> OffsetMap:
    """The way of counting under which the most annotations cover the text that they state.

    Whether a byte order mark, a carriage return or both halves of an emoji were counted depends
    on the program that wrote the offsets, and on what has saved the text since.
    """
    found = re.finditer("\r\n", stored.removeprefix("\ufeff"))
    returns = [match.start() - before for before, match in enumerate(found)]
    best, fitted = OffsetMap(), -1
    marks = (1, 0) if stored.startswith("\ufeff") else (0,)
    for halves, ends, skipped in product(([], astral(text)), (returns, []), marks):
        offsets = OffsetMap([*halves, *ends], skipped)
        count = sum(_fits(entry, text, offsets) for entry in entries)
        if count == len(entries):
            if halves:
                notes.add(AS_UTF16, Source(entries[0].source.path))
            return offsets
        if count > fitted:
            best, fitted = offsets, count
    return best


def _covered(entry: _Entry, text: str, offsets: OffsetMap) -> str:
    return " ".join(
        text[offsets.index(start) : offsets.index(end)] for start, end in entry.fragments
    )


def _fits(entry: _Entry, text: str, offsets: OffsetMap) -> bool:
    return not entry.stated or visible(entry.stated) == visible(_covered(entry, text, offsets))


def _marks(entry: _Entry, text: str, offsets: OffsetMap, notes: Notes) -> list[RawSpan]:
    """Fragments that only whitespace parts are one span: brat stores a line break so."""
    marks: list[RawSpan] = []
    for start, end in sorted((offsets.index(a), offsets.index(b)) for a, b in entry.fragments):
        if marks and start <= end and not text[marks[-1].end : start].strip():
            marks[-1] = marks[-1]._replace(end=max(end, marks[-1].end))
        else:
            marks.append(RawSpan(start, end, entry.label, entry.source))
    if len(marks) > 1:
        kind = "a discontinuous span becomes one span for each fragment"
        notes.add(kind, entry.source, _covered(entry, text, offsets))
    return marks


def _one_pair(docs: list[Doc], path: Path, notes: Notes) -> dict[Path, list[str]]:
    if len(docs) > 1:
        kind = "the documents become the lines of one text; a folder would keep them apart"
        notes.add(kind, Source(str(path)))
    contents = _pair(docs, path, notes)
    text_file = path.with_suffix(TEXT)
    if not text_file.exists():
        return contents
    if text_file.read_bytes().rstrip() != "".join(contents[text_file]).encode().rstrip():
        message = f"{text_file} holds another text, and would be lost; give another --output"
        raise ConfigError(message)
    return {path: contents[path]}


def _pair(docs: list[Doc], path: Path, notes: Notes) -> dict[Path, list[str]]:
    rows: list[str] = []
    base = 0
    for doc in docs:
        if "\r" in doc.text or doc.text != doc.text.removeprefix("\ufeff").rstrip():
            kind = "carriage returns and whitespace at a text's end will not be read back"
            notes.add(kind, doc.source)
        for span in doc.spans:
            pieces = list(_FRAGMENT.finditer(doc.text, span.start, span.end))
            offsets = ";".join(f"{base + piece.start()} {base + piece.end()}" for piece in pieces)
            label, stated = safe_label(label_of(span), doc, notes), " ".join(p[0] for p in pieces)
            rows.append(f"T{len(rows) + 1}\t{label} {offsets}\t{stated}\n")
        base += len(doc.text) + 1
    return {path.with_suffix(TEXT): [doc.text + "\n" for doc in docs], path: rows}
