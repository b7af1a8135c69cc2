"""Labelled data as a caller gives it: a path, a ``datasets`` table, or documents."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from spanwise.doc import Doc, check_offsets, unfolded
from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats import read
from spanwise.integrations.datasets import is_table, read_table

File = str | PathLike[str]


def documents(
    data: File | Iterable[Doc], entities: File | None, reading: Mapping[str, Any]
) -> list[Doc]:
    """Read a file or a table with the options in ``reading``, or check documents."""
    if isinstance(data, str | PathLike):
        if isinstance(column := reading["column"], str):
            raise ConfigError(f"column is {column!r}. A file's columns go by number, from 1.")
        return list(map(unfolded, read(data, entities=entities, **reading)))
    if entities is not None:
        raise ConfigError("entities are laid over a file. For documents, pass them to read().")
    docs = read_table(data, column=reading["column"]) if is_table(data) else list(data)
    if not docs:
        raise DataError("There are no documents. Give at least one.")
    if strays := [doc for doc in docs if not isinstance(doc, Doc)]:
        raise TypeError(f"Expected a path or spanwise.Doc objects, not {type(strays[0]).__name__}.")
    for number, doc in enumerate(docs):
        check_offsets(doc, doc.source or Source(f"document {number}"))
    return list(map(unfolded, docs))


def check_overlays(
    dev: File | Iterable[Doc] | None, entities: File | None, dev_entities: File | None
) -> None:
    """Training data and dev data have their entities laid over them alike."""
    if dev is None and dev_entities is not None:
        raise ConfigError("--dev-entities goes with --dev. Give both, or neither.")
    if entities is not None and isinstance(dev, str | PathLike) and dev_entities is None:
        raise ConfigError("The dev data needs its entities too. Give --dev-entities.")
