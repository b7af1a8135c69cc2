"""Read files, folders and standard input."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from os import PathLike, fspath
from pathlib import Path

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.annotation import brat, doccano
from spanwise.formats.catalogue import FORMATS, by_suffix, check_name
from spanwise.formats.columns import conll, seq
from spanwise.formats.detection import detect
from spanwise.formats.lines import STDIN, Line, filled, read_lines
from spanwise.formats.options import Notes, ReadOptions
from spanwise.formats.pairing import overlay
from spanwise.formats.quoting import unquoted
from spanwise.formats.records import adapters, generic
from spanwise.formats.word_lists import refuse_spreadsheet

AnyPath = str | PathLike[str]

_NOT_DATA = re.compile(r"\.|(readme|licen[cs]e)(\.|$)|.*\.md$", re.IGNORECASE)
_BINARY = {
    **dict.fromkeys([".xlsx", ".xls", ".ods"], "save the sheet as CSV UTF-8"),
    **dict.fromkeys([".parquet", ".arrow"], "save it as JSON Lines, or train on a datasets table"),
}
_TRAINING = re.compile(r"train(ing)?(?![a-z])", re.IGNORECASE)
_HELD_OUT = re.compile(r"(?<![a-z])(test[ab]?|dev(el(opment)?)?|valid(ation)?)(?![a-z])", re.I)


def read(
    path: AnyPath,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    column: int | None = None,
    entities: AnyPath | None = None,
    tag_names: Iterable[str] | None = None,
    skip_bad: bool = False,
) -> list[Doc]:
    """Read labelled documents from a file, from a folder's files in name order, or from ``-``.

    ``format`` follows from extension and shape unless given. ``column`` names the tag column of
    CoNLL files, from 1, or from -1 at the right. ``entities`` is a second file with the same
    sentences, whose entities are laid over these. ``tag_names`` names the tags that the file has as
    numbers, from 0. Spans that do not fit their text are all listed in one error, or with
    ``skip_bad`` in a warning.
    """
    if isinstance(tag_names, str):
        raise TypeError(f"tag_names is the string {tag_names!r:.40}. Give a list of names.")
    names = None if tag_names is None else list(tag_names)
    reading = ReadOptions(encoding, column, tag_names=names, skip_bad=skip_bad)
    return read_with(path, format, reading, entities)


def read_with(
    path: AnyPath, format: str | None, reading: ReadOptions, entities: AnyPath | None = None
) -> list[Doc]:
    """As ``read``, with every setting that a reader has."""
    docs = read_quietly(path, format, reading, entities)
    reading.notes.warn()
    return docs


def read_quietly(
    path: AnyPath, format: str | None, reading: ReadOptions, entities: AnyPath | None = None
) -> list[Doc]:
    """As ``read_with``, but what was changed stays in ``reading.notes``, for the caller to say."""
    if format is not None:
        check_name(format, FORMATS, "a format that can be read")
    with _advising(r"--predicted-\1" if reading.are_predictions else r"--\1"):
        docs = _read(fspath(path), format, reading)
    if entities is not None:
        with _advising(r"--\1 (to spanwise convert, and then give --entities its output)"):
            options = ReadOptions(reading.encoding, skip_bad=reading.skip_bad, notes=reading.notes)
            others = _read(fspath(entities), None, options)
        if not any(doc.entities for doc in others):
            raise DataError(
                "there are no entities to lay over the data; check the path",
                Source(fspath(entities)),
            )
        docs = overlay(docs, others, reading.notes)
    return docs


def read_scored(path: AnyPath, *, encoding: str = "utf-8") -> tuple[list[Doc], list[Doc]]:
    """Read gold and predicted documents from the last two columns of a file, as conlleval does."""
    name, reading = fspath(path), ReadOptions(encoding)
    lines = [] if Path(name).is_dir() else unquoted(_lines(name, reading), reading.notes)
    if Path(name).is_dir() or (filled(lines) and detect(name, lines) != "conll"):
        message = "there is nothing to compare it with; give --predicted or --model"
        raise DataError(message, Source(name))
    gold, predicted = conll.read_scored(lines, reading)
    if not gold:
        raise _empty(name)
    reading.notes.warn()
    return gold, predicted


def read_vocabulary(path: AnyPath, *, encoding: str = "utf-8") -> set[str]:
    """Read a word list: the first item of each line, so that counts and tags may follow."""
    lines = filled(read_lines(fspath(path), encoding))
    refuse_spreadsheet(lines)
    if not lines:
        raise DataError("the word list is empty; write a word on each line", Source(fspath(path)))
    return {text.split()[0] for text, _ in lines}


def members(path: Path) -> list[Path]:
    """A path, and the files that belong to the data which it names."""
    folder = path.parent if path.name in (seq.TOKENS, seq.TAGS) else path
    if seq.is_folder(folder):
        return [folder, *(folder / name for name in seq.FILES)]
    if path.is_dir():
        return [path, *path.rglob("*")]
    return list(brat.pair_of(path)) if brat.is_pair(path) else [path]


@contextmanager
def _advising(option: str) -> Iterator[None]:
    """Respell the options that an error recommends, for a file that they do not apply to."""
    try:
        yield
    except (DataError, ConfigError) as error:
        error.args = (re.sub(r"--((?:format|column)(?: -?\d+)?)(?![\w-])", option, str(error)),)
        raise


def _empty(name: str) -> DataError:
    source = Source("standard input" if name == STDIN else name)
    return DataError("it is empty or holds no documents; check the path and the contents", source)


def _read(name: str, format: str | None, reading: ReadOptions) -> list[Doc]:
    path = Path(name)
    if format in (None, "seq") and path.name in (seq.TOKENS, seq.TAGS):
        path = path.parent
    with reading.notes.collecting(skip=reading.skip_bad or reading.texts_only):
        if name != STDIN and path.is_dir():
            docs = _read_folder(path, format, reading)
        else:
            _, docs = _read_file(name, format, reading)
    if not docs:
        raise _empty(name)
    return docs


def _lines(name: str, reading: ReadOptions) -> list[Line]:
    if advice := _BINARY.get(Path(name).suffix.lower()):
        raise DataError(f"labelled data is read from text files only; {advice}", Source(name))
    # Files that were joined keep their byte order marks. One that stands alone is a token.
    return [
        Line(text[1:] if text.startswith("\ufeff") and text[1:2].strip() else text, source)
        for text, source in read_lines(name, reading.encoding)
    ]


def _read_file(name: str, format: str | None, reading: ReadOptions) -> tuple[str | None, list[Doc]]:
    """The file's format, and its documents."""
    if format == "brat" or (format is None and brat.is_pair(Path(name))):
        _check_column(name, "brat", reading)
        return "brat", [brat.read_pair(name, reading)]
    if name.lower().endswith(adapters.DOCBIN):
        _check_column(name, "records", reading)
        found = [(record, Source(name)) for record in adapters.docbin(name, reading.notes)]
        return "records", generic.documents(found, reading)
    lines = _lines(name, reading)
    if not any(text.strip() for text, _ in lines):
        return format, []
    if format is None and reading.column is not None and not by_suffix(name):
        format = "conll"
    format = format or detect(name, unquoted(lines, Notes()))
    if format not in ("records", "inline"):
        lines = unquoted(lines, reading.notes)
    _check_column(name, format, reading)
    reader = FORMATS[format].read
    assert reader is not None
    return format, reader(lines, reading)


def _check_column(name: str, format: str, reading: ReadOptions) -> None:
    if reading.column is not None and format != "conll":
        raise ConfigError(
            f"{name} is read as {format}, and --column is for conll; leave it out, or add "
            "--format conll"
        )


def _read_folder(folder: Path, format: str | None, reading: ReadOptions) -> list[Doc]:
    if format in (None, "seq") and seq.is_folder(folder):
        _check_column(str(folder), "seq", reading)
        return seq.read_folder(folder, reading)
    entries = sorted(entry for entry in folder.iterdir() if not _NOT_DATA.match(entry.name))
    if format == "brat" or (format is None and brat.is_folder(folder)):
        entries = _brat_entries(entries, reading)
    training = [entry.name for entry in entries if _TRAINING.search(entry.name)]
    held_out = [e.name for e in entries if _HELD_OUT.search(e.name) and e.name not in training]
    if training and held_out:
        raise DataError(
            f"the folder holds several splits ({training[0]}, {held_out[0]}); name one of them",
            Source(str(folder)),
        )
    docs: list[Doc] = []
    exports: list[list[Doc]] = []
    for entry in entries:
        if entry.is_dir():
            if entry.resolve() not in (folder.resolve(), *folder.resolve().parents):
                docs += _read_folder(entry, format, reading)
            continue
        name, found = _read_file(str(entry), format, reading)
        if not found:
            reading.notes.add("the file holds no documents", Source(str(entry)))
        elif str(name).startswith("doccano"):
            exports.append(found)
        docs += found
    if len(exports) > 1 and not reading.texts_only:
        kept = set(map(id, doccano.merge_annotators(exports, reading.notes)))
        dropped = set(map(id, chain.from_iterable(exports))) - kept
        docs = [doc for doc in docs if id(doc) not in dropped]
    return docs


def _brat_entries(entries: list[Path], reading: ReadOptions) -> list[Path]:
    """A collection's folders and annotations, which bring their texts with them."""
    for entry in entries:
        if entry.is_file() and entry.suffix != ".conf" and not brat.is_pair(entry):
            reading.notes.add("a file without a .ann file is left out", Source(str(entry)))
    return [e for e in entries if e.is_dir() or e.suffix.lower() == brat.ANNOTATIONS]
