"""Write documents to streams and, all or nothing, to files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from spanwise.atomic_write import check_writable, replacing, write_files, write_texts
from spanwise.doc import Doc, check_offsets, unfolded
from spanwise.errors import ConfigError, DataError
from spanwise.formats.annotation import brat
from spanwise.formats.catalogue import FORMATS, WRITABLE, by_suffix, check_name
from spanwise.formats.columns import seq
from spanwise.formats.lines import SURROGATE
from spanwise.formats.options import Notes, WriteOptions
from spanwise.formats.reading import AnyPath
from spanwise.formats.span_tables import TABLE_FORMATS, table_by_suffix, write_table
from spanwise.formats.span_tables.layout import SpanRows, blocks_of, columns_of
from spanwise.formats.tokens.tags import SCHEMES

_PARTS: dict[str, Callable[[Doc], object]] = {
    "labels": lambda doc: any(span.label is not None for span in doc.spans),
    "tokens": lambda doc: doc.tokens,
    "word marks": lambda doc: any(span.is_word and span.label for span in doc.spans),
    "phrases": lambda doc: doc.phrases,
    "heads": lambda doc: any(phrase.head is not None for phrase in doc.phrases),
    "intents": lambda doc: doc.intent is not None,
    "scores": lambda doc: (
        doc.intent_score is not None or any(s.score is not None for s in doc.spans)
    ),
    "alternatives": lambda doc: doc.alternatives,
    "meta": lambda doc: doc.meta,
}


class Stream(Protocol):
    def write(self, text: str, /) -> object: ...


def dump(docs: Iterable[Doc], stream: Stream, format: str, *, scheme: str = "iob2") -> None:
    """Stream documents to an open text stream. What the format cannot hold gives a warning."""
    writing = _writing(format, scheme)
    for text in _texts(docs, format, writing):
        stream.write(text)
    writing.notes.warn()


def write(
    docs: Iterable[Doc], path: AnyPath, *, format: str | None = None, scheme: str = "iob2"
) -> None:
    """Write documents as UTF-8. If that fails, an earlier file at ``path`` stays as it was.

    ``format`` follows from the extension unless given. ``scheme`` is the tag scheme of formats
    that have tags. ``seq`` makes a folder, unless ``path`` is a file or has an extension. ``brat``
    makes a folder, unless ``path`` ends in ``.ann``. ``csv``, ``tsv`` and ``parquet`` have a row
    for each span.
    """
    path = Path(path)
    format = format or table_by_suffix(path) or by_suffix(path)
    if format in TABLE_FORMATS:
        docs = list(docs)
        with replacing(path) as stream:
            blocks = map(SpanRows.of, blocks_of(docs))
            write_table(blocks, columns_of(docs), stream, format, is_file=True)
        return
    if format is None:
        raise ConfigError(
            f"the extension of {path} names no format; give --to one of {', '.join(WRITABLE)}"
        )
    writing = _writing(format, scheme)
    if format == "brat":
        contents = brat.files(_checked(docs, format, writing.notes), path, writing)
        write_files(contents, None if path.suffix.lower() == brat.ANNOTATIONS else path)
    elif format == "seq" and (path.is_dir() or not (path.suffix or path.exists())):
        _write_seq_folder(_checked(docs, format, writing.notes), path, writing)
    else:
        write_text(_texts(docs, format, writing), path)
    writing.notes.warn()


def write_text(texts: Iterable[str], path: Path) -> None:
    """Write one file, all or nothing."""
    with replacing(path) as stream:
        write_texts(texts, stream)


def _write_seq_folder(docs: Iterable[Doc], folder: Path, writing: WriteOptions) -> None:
    """Earlier intents go with their sentences. Any other file of that name is the user's."""
    intents, tokens = folder / seq.INTENTS, folder / seq.TOKENS
    if intents.exists() and not (tokens.is_file() and _count(intents) == _count(tokens)):
        raise ConfigError(
            f"{intents} is not part of seq data, and would be lost or read as its intents; "
            "give --output another folder"
        )
    check_writable(intents)
    files = seq.folder_files(docs, writing)
    write_files({folder / name: lines for name, lines in files.items()}, folder)
    if seq.INTENTS not in files:
        intents.unlink(missing_ok=True)


def _count(path: Path) -> int:
    """The lines of a file that are not blank, in whatever encoding."""
    return sum(bool(line.strip()) for line in path.read_bytes().splitlines())


def _writing(format: str, scheme: str) -> WriteOptions:
    check_name(format, WRITABLE, "a format that can be written")
    return WriteOptions(check_name(scheme, SCHEMES, "a tag scheme"))


def _texts(docs: Iterable[Doc], format: str, writing: WriteOptions) -> Iterator[str]:
    writer = FORMATS[format].write
    if writer is None:
        raise ConfigError(f"{format} takes two files for a document; give --output a folder")
    checked = _checked(docs, format, writing.notes)
    return writer(list(checked) if isinstance(docs, Sequence) else checked, writing)


def _checked(docs: Iterable[Doc], format: str, notes: Notes) -> Iterator[Doc]:
    holds = FORMATS[format].holds
    lost = [part for part in _PARTS if part not in holds]
    # What is lost along with the whole needs no word of its own.
    lost = [p for p in lost if {"heads": "phrases", "word marks": "labels"}.get(p) not in lost]
    for doc in docs if format == "jsonl" else map(unfolded, docs):
        check_offsets(doc, doc.source)
        for part in lost:
            if _PARTS[part](doc):
                notes.add(_loss(format, part), doc.source)
        if format not in ("jsonl", "html") and SURROGATE.search(_strings(doc)):
            raise DataError("UTF-8 cannot hold a lone surrogate; write jsonl", doc.source)
        if doc.text.strip() or "empty documents" in holds:
            yield doc
        else:
            notes.add(_loss(format, "empty documents"), doc.source)


def _strings(doc: Doc) -> str:
    labels = [span.label or "" for span in doc.spans] + [phrase.label for phrase in doc.phrases]
    return "".join([doc.text, doc.intent or "", *labels])


def _loss(format: str, part: str) -> str:
    if part == "word marks":
        return f"{format} has no mark for tagged words, so they will be read back as entities"
    if part == "empty documents":
        return f"{format} cannot hold an empty document, so it is left out"
    return f"{format} cannot hold {part}, so a document is written without them"
