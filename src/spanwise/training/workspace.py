"""A run's files on disk: checkpoints beside the model's place, and then the model in it."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from spanwise.atomic_write import drafting
from spanwise.errors import ModelError
from spanwise.storage.folder import (
    LOGS,
    MANIFEST,
    OWN_NAMES,
    WEIGHTS,
    read_manifest,
    unfinished_folder,
)
from spanwise.storage.migrations import migrate_checkpoint
from spanwise.training.fingerprints import matches

CHECKPOINT_VERSION = 2


class Workspace:
    """``OUT.partial``. Every file in it is replaced atomically, so a kill at any time is safe."""

    def __init__(self, out: Path, *, overwrite: bool = False) -> None:
        self._overwrite = overwrite
        self.out = out.resolve()
        self.root = unfinished_folder(out)
        self.model = self.root / "model"
        self.logs = self.model / LOGS
        self._mark = self.root / "spanwise-run"
        self._checkpoint = self.root / "checkpoint.safetensors"

    @property
    def finished(self) -> bool:
        """Whether there is a model at the destination."""
        return (self.out / MANIFEST).exists()

    @property
    def resumable(self) -> bool:
        """Whether an unfinished run left a checkpoint."""
        return self._checkpoint.exists() and (self.model.exists() or not self.finished)

    def check(self, *, resume: bool) -> None:
        """Refuse a run that would destroy something that the user has not given up."""
        if not (resume and self.finished and not self._overwrite):
            self._check_destination()
        if _entries(self.root) and not self._mark.exists():
            raise ModelError(f"{self.root} is in the way of the run. Choose another --out.")
        if self.resumable and not (self._overwrite or resume):
            raise ModelError(
                f"{self.root} holds an unfinished run. "
                "Add --resume to continue it, or --overwrite to start again."
            )

    def fulfils(self, request: str) -> bool:
        """Whether the model that is asked for is finished. Refuses to resume over another."""
        if not self.finished or self._overwrite:
            return False
        if self.resumable:
            raise ModelError(
                f"Resuming would replace the model in {self.out}. Add --overwrite too."
            )
        if not matches(read_manifest(self.out).training.get("request"), request):
            raise ModelError(
                f"{self.out} holds a model of other data or settings. "
                "Choose another --out, or add --overwrite."
            )
        logging.getLogger("spanwise").info(f"{self.out} is finished already, and stays as it is.")
        return True

    def _check_destination(self) -> None:
        out = self.out
        if self.finished and not self._overwrite:
            raise ModelError(f"{out} holds a model. Choose another --out, or add --overwrite.")
        if not self.finished and (out.is_file() or _entries(out)):
            raise ModelError(f"{out} exists and is not a model. Choose another --out.")
        if others := sorted(_entries(out) - OWN_NAMES):
            raise ModelError(
                f"Replacing {out} would delete {', '.join(others[:3])}, which is no part of a "
                "model. Move it out, or choose another --out."
            )
        if os.path.ismount(out) or out == Path.cwd():
            raise ModelError(f"{out} cannot be replaced by a rename. Name a folder inside it.")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. The folder goes when it holds no checkpoint or model."""
        self.root.mkdir(parents=True, exist_ok=True)
        self._mark.touch()
        lock = FileLock(self.root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ModelError(f"Another process is making {self.out}. Let it end.") from None
        try:
            yield
        finally:
            lock.release()
            if not self.resumable and not (self.model / MANIFEST).exists():
                shutil.rmtree(self.root, ignore_errors=True)

    def start_afresh(self) -> None:
        """Forget an earlier run."""
        self._checkpoint.unlink(missing_ok=True)
        shutil.rmtree(self.model, ignore_errors=True)
        self.model.mkdir()

    def save_best(self, network: nn.Module) -> None:
        """Store the weights that the model will have unless better ones come."""
        self._save(network.state_dict(), self.model / WEIGHTS, {"format": "pt"})

    def save_checkpoint(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, state: Mapping[str, Any]
    ) -> None:
        """Store everything that the next step depends on."""
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
        for owner, parameter in network.named_parameters():
            moments = optimizer.state.get(parameter, {})
            tensors |= {f"{owner}/{name}": value for name, value in moments.items()}
        metadata = {"version": str(CHECKPOINT_VERSION), "state": json.dumps(state)}
        self._save(tensors, self._checkpoint, metadata)

    def stored_state(self) -> dict[str, Any]:
        """The state that was saved with the checkpoint, in the current format."""
        try:
            with safe_open(self._checkpoint, "pt") as file:
                metadata = file.metadata()
        except SafetensorError as error:
            remedy = "Use --overwrite in place of --resume to start again."
            raise ModelError(f"{self._checkpoint} is damaged: {error}. {remedy}") from None
        if (version := int(metadata["version"])) > CHECKPOINT_VERSION:
            raise ModelError(f"{self._checkpoint} is from a newer Spanwise. Upgrade to resume it.")
        return migrate_checkpoint(json.loads(metadata["state"]), version)

    def restore(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Load the checkpoint's weights and moments."""
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(self._checkpoint, "pt") as file:
            for key in file.offset_keys():
                owner, name = key.split("/", 1)
                groups.setdefault(owner, {})[name] = file.get_tensor(key).clone()
        network.load_state_dict(groups.pop("network"))
        names = {parameter: name for name, parameter in network.named_parameters()}
        order = (names[each] for group in optimizer.param_groups for each in group["params"])
        moments = {index: groups[name] for index, name in enumerate(order) if name in groups}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    def publish(self) -> None:
        """Rename the finished model into place."""
        try:
            self._check_destination()  # it may have changed during the run
            if self.out.exists():
                shutil.rmtree(self.root / "replaced", ignore_errors=True)
                self.out.rename(self.root / "replaced")
            self.model.rename(self.out)
        except (ModelError, OSError) as error:
            raise ModelError(
                f"The new model is whole, but stays in {self.model}: {error}"
            ) from None

    def _save(self, tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str]) -> None:
        for left_by_a_kill in self.root.glob(".*tmp*"):
            left_by_a_kill.unlink()
        plain = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
        try:
            with drafting() as drafts, drafts.named(path) as draft:
                save_file(plain, draft, metadata)
        except SafetensorError as error:
            remedy = "If the disk is full, free some space and run again with --resume."
            raise ModelError(f"Could not write {path}: {error}. {remedy}") from None


def _entries(folder: Path) -> set[str]:
    """The names in a folder, less those that a file browser leaves there."""
    names = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    return names - {".DS_Store", "Thumbs.db"}
