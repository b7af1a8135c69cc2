"""Export a trained model to run without torch, which is imported only once an export starts."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.extras import require
from spanwise.storage.folder import find_folder, unfinished_folder
from spanwise.tagging import Model, load
from spanwise.training.data.sources import File, documents


def export(
    model: str | PathLike[str],
    *,
    out: File,
    int8: bool = False,
    dev: File | Iterable[Doc] | None = None,
    overwrite: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    column: int | None = None,
    entities: File | None = None,
) -> Model:
    """Store the model from the folder ``model`` in ``out``, to run without torch, and return it.

    ``int8`` makes it smaller and faster. The result is reloaded and compared with the original on
    ``dev``, which is labelled data, or else on a few built-in sentences; the figures go to the log
    and the card. ``format``, ``encoding``, ``column`` and ``entities`` are those of ``read``.
    """
    require("train", "Exporting", "torch", "onnx", "onnxscript")
    folder = find_folder(model)
    if Path(out).resolve() == folder.resolve():
        raise ConfigError(f"{out} is the model itself, and would be lost. Choose another --out.")
    if folder.resolve().is_relative_to(scratch := unfinished_folder(Path(out))):
        raise ConfigError(
            f"{out} is built in {scratch}, so {model} would be lost. Choose another --out."
        )
    reading = {"format": format, "encoding": encoding, "column": column}
    docs = None if dev is None else documents(dev, entities, reading)

    from spanwise.exporting.stages import run
    from spanwise.training.workspace import Workspace

    workspace = Workspace(Path(out), overwrite=overwrite)
    workspace.check(resume=False)
    with workspace.claimed():
        run(folder, workspace, docs, int8=int8)
    return load(workspace.out)
