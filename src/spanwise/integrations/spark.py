"""Tag a column of a Spark DataFrame, in Arrow batches."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from spanwise.doc import Doc, Phrase, Span
from spanwise.errors import DataError
from spanwise.extras import require
from spanwise.rules.dictionary import Entries, compiled
from spanwise.storage.folder import find_folder
from spanwise.tagging import Model, load

require("spark", "Tagging in Spark", "pyspark", "pandas", "pyarrow")

import pandas  # noqa: E402
from pyspark.sql import Column, functions  # noqa: E402

__all__ = ["tag"]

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
    folder = find_folder(model, revision)
    name = str(folder.resolve()) if folder == Path(model) else fspath(model)
    written = max(path.stat().st_mtime_ns for path in [folder, *folder.iterdir()])
    options = {"dictionary": compiled(dictionary), "top_k": top_k, "threshold": threshold}

    def spanwise(batches: Iterator[pandas.Series]) -> Iterator[pandas.DataFrame]:
        for batch in batches:
            yield _tag_batch(_load(name, written, threads, device, revision), batch, options)

    schema = ",".join(f"{key} {kind}" for key, kind in _FIELDS.items())
    texts = functions.col(column) if isinstance(column, str) else column
    tagged = functions.pandas_udf(spanwise, schema)(texts)
    return functions.when(texts.isNotNull(), tagged).alias("tagged")


@lru_cache(maxsize=4)
def _load(name: str, written: int, threads: int, device: str | None, revision: str | None) -> Model:
    """Spark keeps its workers between tasks. ``written`` tells a retrained model from the last."""
    return load(name, threads=threads, device=device, revision=revision)


def _tag_batch(model: Model, batch: pandas.Series, options: Mapping[str, Any]) -> pandas.DataFrame:
    present = batch.notna().tolist()
    texts = batch[present].tolist()
    if strays := [text for text in texts if not isinstance(text, str)]:
        kind = type(strays[0]).__name__
        raise DataError(f"The column holds {kind} values. Give a column of strings.")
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
