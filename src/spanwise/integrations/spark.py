"""Tag or redact a column of a Spark DataFrame, in Arrow batches."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from spanwise.doc import Doc, Phrase, Span
from spanwise.errors import ConfigError, DataError
from spanwise.extras import require
from spanwise.redaction.edits import Piece
from spanwise.redaction.redactor import Redactor
from spanwise.rules.dictionary import Entries, compiled
from spanwise.storage.folder import find_folder
from spanwise.tagging import Model, load
from spanwise.tagging.model import READ_AHEAD, in_blocks

require("spark", "Tagging in Spark", "pyspark", "pandas", "pyarrow")

import pandas  # noqa: E402
from pyspark.sql import Column, functions  # noqa: E402

__all__ = ["redact", "tag"]

_PLACE = "start:int,end:int,label:string,text:string,score:double"
_SPANS = f"array<struct<{_PLACE},word:boolean,words:array<struct<{_PLACE}>>>>"
_FIELDS = {
    "spans": _SPANS,
    "intent": "string",
    "intent_score": "double",
    "phrases": f"array<struct<{_PLACE}>>",
    "alternatives": f"array<struct<probability:double,spans:{_SPANS}>>",
}


def tag(
    column: Column | str,
    model: str | PathLike[str],
    *,
    dictionary: Entries | None = None,
    top_k: int | None = None,
    threshold: float = 0.0,
    threads: int = 1,
    device: str | None = None,
    revision: str | None = None,
) -> Column:
    """A column of structs with each text's spans, intent and phrases, and null for a null text.

    ``model`` is a bundled name, a Hugging Face id, or a folder that has the same path on every
    worker. Each worker process loads it once. The options are those of a model's call and ``load``.
    """
    name, written = _located(model, revision)
    options = {"dictionary": compiled(dictionary), "top_k": top_k, "threshold": threshold}

    def spanwise(batches: Iterator[pandas.Series]) -> Iterator[pandas.DataFrame]:
        for batch in batches:
            yield _tag_batch(_load(name, written, threads, device, revision), batch, options)

    schema = ",".join(f"{key} {kind}" for key, kind in _FIELDS.items())
    texts = functions.col(column) if isinstance(column, str) else column
    tagged = functions.pandas_udf(spanwise, schema)(texts)
    return functions.when(texts.isNotNull(), tagged).alias("tagged")


def redact(
    column: Column | str,
    model: str | PathLike[str] | None = None,
    *,
    field: str | None = None,
    threads: int = 1,
    **settings: Any,
) -> Column:
    """A column of the texts with their personal data hidden, and null for a null text.

    ``field`` is read as each text's context, and is the column's name unless it is given. ``model``
    and the ``settings`` are those of ``Redactor``. Workers share no key, so stand-ins are labels.
    """
    if settings.get("key") is not None or settings.get("stand_ins", "label") != "label":
        raise ConfigError("Spark's workers cannot share stand-ins. Leave out key and stand_ins.")
    field = field or (column if isinstance(column, str) else None)
    name, written = (None, 0) if model is None else _located(model, None)
    pickled = pickle.dumps(Redactor(name, threads=threads, **settings))

    def spanwise(batches: Iterator[pandas.Series]) -> Iterator[pandas.Series]:
        for batch in batches:
            yield _redact_batch(_redactor(pickled, written), batch, field)

    return functions.pandas_udf(spanwise, "string")(column).alias("redacted")


def _located(model: str | PathLike[str], revision: str | None) -> tuple[str, int]:
    """The name by which a worker finds a model, and when its files were last written."""
    folder = find_folder(model, revision)
    name = str(folder.resolve()) if folder == Path(model) else fspath(model)
    return name, max(path.stat().st_mtime_ns for path in [folder, *folder.iterdir()])


@lru_cache(maxsize=4)
def _redactor(pickled: bytes, written: int) -> Redactor:
    redactor: Redactor = pickle.loads(pickled)
    return redactor


@lru_cache(maxsize=4)
def _load(name: str, written: int, threads: int, device: str | None, revision: str | None) -> Model:
    """Spark keeps its workers between tasks. ``written`` tells a retrained model from the last."""
    return load(name, threads=threads, device=device, revision=revision)


def _present(batch: pandas.Series) -> tuple[list[bool], list[str]]:
    """Whether each row has a text, and those texts."""
    present = batch.notna().tolist()
    texts = batch[present].tolist()
    if strays := [text for text in texts if not isinstance(text, str)]:
        kind = type(strays[0]).__name__
        raise DataError(f"The column holds {kind} values. Give a column of strings.")
    return present, texts


def _redact_batch(redactor: Redactor, batch: pandas.Series, field: str | None) -> pandas.Series:
    present, texts = _present(batch)
    blocks = ([[Piece(doc.text, field)] for doc in block] for block in in_blocks(texts, READ_AHEAD))
    new = (result.text for block in blocks for [result] in redactor.redact_records(block))
    return pandas.Series(
        [next(new) if is_present else None for is_present in present], dtype=object
    )


def _tag_batch(model: Model, batch: pandas.Series, options: Mapping[str, Any]) -> pandas.DataFrame:
    present, texts = _present(batch)
    docs = model.pipe(texts, **options)
    rows = [_row(next(docs) if is_present else Doc("")) for is_present in present]
    return pandas.DataFrame(rows, columns=list(_FIELDS), dtype=object)


def _row(doc: Doc) -> tuple[Any, ...]:
    others = [{"probability": o.probability, "spans": _spans(o.spans)} for o in doc.alternatives]
    return _spans(doc.spans), doc.intent, doc.intent_score, list(map(_place, doc.phrases)), others


def _spans(spans: Iterable[Span]) -> list[dict[str, Any]]:
    return [_place(s) | {"word": s.is_word, "words": list(map(_place, s.words))} for s in spans]


def _place(item: Span | Phrase) -> dict[str, Any]:
    return {key: getattr(item, key) for key in ("start", "end", "label", "text", "score")}
