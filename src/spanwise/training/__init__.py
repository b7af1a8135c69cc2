"""From labelled documents to a model folder. Torch is loaded when training starts."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from spanwise.config import load_config
from spanwise.doc import Doc, check_offsets
from spanwise.errors import ConfigError, DataError, ModelError, Source
from spanwise.extras import require
from spanwise.formats import read
from spanwise.runtime import Model, load
from spanwise.runtime.folder import read_manifest
from spanwise.training.identity import FREE_ON_RESUME, fingerprint

__all__ = ["train"]

_File = str | PathLike[str]


def train(
    data: _File | Iterable[Doc],
    *,
    out: _File,
    dev: _File | Iterable[Doc] | None = None,
    config: _File | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    column: int | None = None,
    entities: _File | None = None,
    dev_entities: _File | None = None,
    **settings: Any,
) -> Model:
    """Train a model on a file or on documents, store it in the folder ``out``, and return it.

    ``config`` is a TOML file of settings, and any of them given as a keyword takes precedence:
    ``train("data.conll", out="model", encoder="compact", epochs=10)``. Without ``dev``, a share of
    the data is held out. ``resume`` continues an unfinished run, and only ``overwrite`` lets a
    finished model be replaced. ``progress`` shows a bar on a terminal. ``format``, ``encoding``,
    ``column`` and ``entities`` are those of ``spanwise.read``.
    """
    chosen = load_config(config, settings)
    require("train", "Training", "torch", "transformers", "accelerate", "tensorboard")
    reading: dict[str, Any] = {"format": format, "encoding": encoding, "column": column}
    if dev is None and dev_entities is not None:
        raise ConfigError("--dev-entities goes with --dev. Give both, or neither.")
    if entities is not None and isinstance(dev, str | PathLike) and dev_entities is None:
        raise ConfigError("The dev data needs its entities too. Give --dev-entities.")
    docs = _documents(data, entities, reading)
    held = None if dev is None else _documents(dev, dev_entities, reading)

    from spanwise.training.workspace import Workspace

    workspace = Workspace(Path(out), overwrite=overwrite)
    workspace.check(resume=resume)
    given = chosen.model_dump(exclude=FREE_ON_RESUME, exclude_defaults=True)
    request = fingerprint([*docs, *(held or [])], (len(docs), sorted(given.items())))
    if workspace.finished and not overwrite:
        if workspace.resumable:
            raise ModelError(f"Resuming would replace the model in {out}. Add --overwrite too.")
        if read_manifest(workspace.out).training.get("request") != request:
            raise ModelError(
                f"{out} holds a model of other data or settings. "
                "Choose another --out, or add --overwrite."
            )
        logging.getLogger("spanwise").info(f"{out} is finished already, and stays as it is.")
    else:
        from spanwise.training.run import run

        with workspace.claimed():
            how: dict[str, Any] = {"resume": resume, "progress": progress, "encoding": encoding}
            run(docs, held, chosen, workspace, request=request, **how)
    return load(workspace.out, device=chosen.device)


def _documents(
    data: _File | Iterable[Doc], entities: _File | None, reading: dict[str, Any]
) -> list[Doc]:
    if isinstance(data, str | PathLike):
        return read(data, entities=entities, **reading)
    if entities is not None:
        raise ConfigError("entities are laid over a file. For documents, pass them to read().")
    docs = list(data)
    if not docs:
        raise DataError("There are no documents. Give at least one.")
    if strays := [doc for doc in docs if not isinstance(doc, Doc)]:
        raise TypeError(f"Expected a path or spanwise.Doc objects, not {type(strays[0]).__name__}.")
    for number, doc in enumerate(docs):
        check_offsets(doc, doc.source or Source(f"document {number}"))
    return docs
