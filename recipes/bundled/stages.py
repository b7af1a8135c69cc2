"""The stages that the bundled models' recipes share: learning, settling and publishing."""

import gc
import json
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import spanwise
from spanwise.storage.folder import (
    BUNDLED,
    CARD,
    MANIFEST,
    read_featurizer,
    read_manifest,
    write_description,
)

FOLDER = Path(__file__).parent


def learn(name: str, data: object, work: Path, teacher: object = None, **options: object) -> Path:
    """Train by the settings in ``NAME.toml``, or go on with that, and give the export's folder."""
    import torch

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    torch.set_flush_denormal(True)
    gc.freeze()  # the collector would spend minutes on millions of objects that stay to the end
    gc.set_threshold(50_000, 20, 10_000)
    options |= {"out": work / "student", "config": FOLDER / f"{name}.toml", "resume": True}
    if teacher is None:
        spanwise.train(data, **options)
    else:
        spanwise.distill(teacher, data, **options)
    spanwise.export(work / "student", out=work / "exported", int8=True, overwrite=True)
    return work / "exported"


def settle(folder: Path, temperature: float | None = None, **fields: object) -> None:
    """Store a temperature, and other fields of the architecture, in an exported model."""
    manifest = json.loads((folder / MANIFEST).read_bytes())
    manifest["architecture"] |= fields
    for layer in manifest["architecture"]["layers"] if temperature is not None else ():
        layer["temperature"] = temperature
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


@contextmanager
def arrays_of(folder: Path, name: str) -> Iterator[dict[str, np.ndarray]]:
    """The arrays of one of an export's files, which are stored again as they are left."""
    manifest, arrays = read_manifest(folder), load_file(folder / f"{name}.safetensors")
    yield arrays
    save_file(arrays, folder / f"{name}.safetensors")
    write_description(folder, read_featurizer(folder, manifest), manifest.training)


def table(header: Sequence[str], rows: Mapping[str, Sequence[float | str]]) -> str:
    """A Markdown table whose rows start with their names. Numbers get one decimal."""
    lines = [header, ["---"] * len(header)]
    lines += [
        [name, *(c if isinstance(c, str) else f"{c:.1f}" for c in row)]
        for name, row in rows.items()
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def publish(name: str, exported: Path, parts: Mapping[str, str]) -> None:
    """Put a model in the package, with the card that ``NAME.md`` and the ``parts`` make."""
    shutil.rmtree(BUNDLED / name, ignore_errors=True)
    shutil.copytree(exported, BUNDLED / name)
    card = (FOLDER / f"{name}.md").read_text("utf-8").format(**parts)
    (BUNDLED / name / CARD).write_text(card, "utf-8")
