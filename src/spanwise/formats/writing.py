"""Write documents to streams and, all or nothing, to files."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from spanwise.doc import Doc, check_offsets, unfolded
from spanwise.errors import ConfigError, DataError
from spanwise.formats.annotation import brat
from spanwise.formats.catalogue import FORMATS, WRITABLE, by_suffix, check_name
from spanwise.formats.columns import seq
from spanwise.formats.lines import SURROGATE
from spanwise.formats.notes import Notes, WriteOptions
from spanwise.formats.reading import AnyPath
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
    makes a folder, unless ``path`` ends in ``.ann``.
    """
    path = Path(path)
    format = format or by_suffix(path)
    if format is None:
        raise ConfigError(
            f"the extension of {path} names no format; give --to one of {', '.join(WRITABLE)}"
        )
    writing = _writing(format, scheme)
    if format == "brat":
        contents = brat.files(_checked(docs, format, writing.notes), path, writing)
        if path.suffix.lower() != brat.ANNOTATIONS:
            path.mkdir(exist_ok=True)
        _replace(contents)
    elif format == "seq" and (path.is_dir() or not (path.suffix or path.exists())):
        files = seq.folder_files(_checked(docs, format, writing.notes), writing)
        path.mkdir(exist_ok=True)
        _replace({path / name: lines for name, lines in files.items()})
        if seq.INTENTS not in files:
            (path / seq.INTENTS).unlink(missing_ok=True)
    else:
        write_text(_texts(docs, format, writing), path)
    writing.notes.warn()


def write_text(texts: Iterable[str], path: Path) -> None:
    """Write one file, all or nothing."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():
        # A pipe or a device has nothing to keep, and must not be replaced.
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(texts)
    else:
        _replace({path: texts})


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


def _replace(files: Mapping[Path, Iterable[str]]) -> None:
    """Write every file under another name, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, texts in files.items():
            target = path.resolve()
            drafts[target] = target.with_name(f".spanwise-{secrets.token_hex(6)}.tmp")
            _write_draft(drafts[target], path, texts)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def _write_draft(draft: Path, path: Path, texts: Iterable[str]) -> None:
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            stream.writelines(texts)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
