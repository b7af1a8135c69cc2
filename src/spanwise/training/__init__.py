"""From labelled documents to a model folder. Torch is loaded when training starts."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from spanwise.config import load_config
from spanwise.doc import Doc
from spanwise.extras import require
from spanwise.tagging import Model, load
from spanwise.training.data.corpora import Data, parts_of, read_corpora
from spanwise.training.data.sources import File
from spanwise.training.distributed import ProcessGroup
from spanwise.training.fingerprints import request_of

__all__ = ["train"]


def train(
    data: Data,
    *,
    out: File,
    dev: File | Iterable[Doc] | None = None,
    config: File | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    column: int | str | None = None,
    entities: File | None = None,
    dev_entities: File | None = None,
    skip_bad: bool = False,
    **settings: Any,
) -> Model:
    """Train a model on a file or on documents, store it in the folder ``out``, and return it.

    ``config`` is a TOML file of settings, and any of them given as a keyword takes precedence:
    ``train("data.conll", out="model", encoder="compact", epochs=10)``. Without ``dev``, some of
    the data is held out. ``resume`` continues an unfinished run, and only ``overwrite`` lets a
    finished model be replaced. ``progress`` shows a bar on a terminal. ``format``, ``encoding``,
    ``column``, ``entities`` and ``skip_bad`` are those of ``spanwise.read``. The data may also be a
    ``datasets`` table of tokens and tags, whose tag ``column`` goes by name.

    For several corpora, ``data`` is a list of files, or maps names to files or documents. The
    setting ``corpora`` then maps a name to that corpus's ``weight``, ``rename``, ``partial`` and
    ``dev``.

    Under ``torchrun`` or ``accelerate launch``, call it alike in every process.
    """
    chosen = load_config(config, settings)
    require("train", "Training", "torch", "transformers", "tensorboard")
    reading: dict[str, Any] = {"format": format, "encoding": encoding, "column": column}
    reading["skip_bad"] = skip_bad
    with (processes := ProcessGroup.from_environment()).logging_on_main_only():
        overlays = entities, dev_entities
        corpora, held = read_corpora(data, dev, chosen.corpora or {}, overlays, reading)

        from spanwise.training.workspace import Workspace

        workspace = Workspace(Path(out), overwrite=overwrite)
        workspace.check(resume=resume)
        request = request_of(chosen, parts_of(corpora, held))
        finished = workspace.fulfils(request)
        processes.connect(chosen.device, request, on_disk=(finished, workspace.resumable))
        if not finished:
            from spanwise.training.run import Job, run

            job = Job(workspace, request, resume, progress, encoding, processes)
            with workspace.claimed() if processes.is_main else nullcontext():
                run(corpora, held, chosen, job)
        processes.barrier()
    return load(workspace.out, device=chosen.device)
