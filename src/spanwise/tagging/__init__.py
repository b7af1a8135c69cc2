"""Load a model, and find the spans of texts with it. Torch is imported on demand."""

import re
from os import PathLike
from pathlib import Path
from typing import get_args

from spanwise.backends import Scorer
from spanwise.config import Boundaries
from spanwise.errors import ConfigError
from spanwise.extras import require
from spanwise.storage.folder import (
    GRAPH,
    TABLES,
    Manifest,
    find_folder,
    is_classifier,
    read_featurizer,
    read_manifest,
)
from spanwise.tagging.grains import of_grain
from spanwise.tagging.model import Model
from spanwise.text.features import Featurizer

__all__ = ["Model", "load"]


def load(
    name: str | PathLike[str],
    *,
    threads: int | None = None,
    device: str | None = None,
    revision: str | None = None,
    boundaries: str | None = None,
    grain: str = "fine",
) -> Model:
    """Load a bundled model (such as ``en``, ``zh`` or ``pii``), a folder, or a Hugging Face id.

    The last two may hold a Spanwise model or any token classifier of the transformers library.

    ``device`` is ``"cpu"``, ``"cuda"`` or ``"cuda:N"``. An exported model runs on the CPU by
    default, with ``threads`` of its own. Any other runs on CUDA where there is one, and ``threads``
    sets torch's count, which the whole process shares. ``revision`` picks a branch, tag or commit
    on the Hub.

    ``boundaries`` says what no span may cross: ``"sentences"``, ``"lines"`` (of lists, signatures
    and tables), ``"paragraphs"`` or ``"none"``. By default it follows from the training data.

    With ``grain="ordinary"``, a model that has two grains of words, such as ``zh``, gives the
    longer ones and no entities.
    """
    if boundaries not in (None, *get_args(Boundaries)):
        choices = ", ".join(get_args(Boundaries))
        raise ConfigError(f"boundaries is {boundaries!r}. Choose from {choices}.")
    featurizer, scorer = open_folder(folder := find_folder(name, revision), threads, device)
    if boundaries is not None:
        featurizer = featurizer.with_boundaries(boundaries)
    return Model(*of_grain(featurizer, scorer, grain), folder=folder.resolve())


def open_folder(folder: Path, threads: int | None, device: str | None) -> tuple[Featurizer, Scorer]:
    """A model's featurizer, and the scorer that runs its network."""
    if threads is not None and threads < 1:
        raise ConfigError(f"threads is {threads}. Give 1 or more.")
    manifest = None if is_classifier(folder) else read_manifest(folder)
    if manifest is not None and manifest.exported:
        return _exported(folder, manifest, threads, device)
    is_own = manifest is not None and manifest.architecture.encoder.kind != "transformer"
    needs = ["torch"] if is_own else ["torch", "transformers"]
    require("train", f"The model {folder}, which is not exported,", *needs)
    from spanwise.backends.torch_scorer import TorchScorer, choose_device, read_trainable

    where = choose_device(device, threads)
    _, featurizer, network = read_trainable(folder, manifest)
    return featurizer, TorchScorer(network.to(where))


def _exported(
    folder: Path, manifest: Manifest, threads: int | None, device: str | None
) -> tuple[Featurizer, Scorer]:
    """Only the backend that is needed is imported, since each takes a while to load."""
    named = re.fullmatch(r"cpu|(cuda)(?::([0-9]+))?", str(device or "cpu"))
    if named is None:
        raise ConfigError(f"There is no device {device!r}. Give cpu, cuda or cuda:N.")
    gpu = int(named[2] or 0) if named[1] else None
    if GRAPH in manifest.files:
        from spanwise.backends.onnx_scorer import OnnxScorer

        return read_featurizer(folder, manifest), OnnxScorer(
            folder, manifest.architecture, threads, gpu
        )
    if gpu is not None:
        raise ConfigError(f"{folder} is compiled for the CPU alone. Leave device out.")
    if TABLES in manifest.files:
        from spanwise.backends.tables.scorer import open_tables

        return open_tables(folder, manifest.architecture)
    from spanwise.backends.compiled.network import CompiledScorer

    return read_featurizer(folder, manifest), CompiledScorer(folder, manifest.architecture)
