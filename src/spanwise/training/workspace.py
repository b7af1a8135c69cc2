"""A run's files on disk: checkpoints beside the model's place, and then the model in it."""

import json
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

from spanwise.errors import ModelError
from spanwise.runtime.folder import MANIFEST, WEIGHTS, unfinished_folder

CHECKPOINT_VERSION = 1


class Workspace:
    """``OUT.partial``. Every file in it is replaced atomically, so a kill at any time is safe."""

    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self.root = unfinished_folder(out)
        self.model = self.root / "model"
        self.logs = self.model / "logs"
        self._checkpoint = self.root / "checkpoint.safetensors"

    @property
    def finished(self) -> bool:
        """Whether there is a model at the destination."""
        return (self.out / MANIFEST).exists()

    @property
    def resumable(self) -> bool:
        """Whether an unfinished run left a checkpoint."""
        return self._checkpoint.exists() and (self.model.exists() or not self.finished)

    def check(self, *, resume: bool, overwrite: bool) -> None:
        """Refuse a run that would destroy something that the user has not given up."""
        if self.finished and not (overwrite or resume):
            raise ModelError(f"{self.out} holds a model. Choose another --out, or add --overwrite.")
        taken = self.out.is_file() or (self.out.is_dir() and any(self.out.iterdir()))
        if taken and not self.finished:
            raise ModelError(f"{self.out} exists and is not a model. Choose another --out.")
        if self.resumable and not (overwrite or resume):
            raise ModelError(
                f"{self.root} holds an unfinished run. "
                "Add --resume to continue it, or --overwrite to start again."
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. The folder goes when it holds nothing that could be resumed."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ModelError(f"Another process is training {self.out}. Let it end.") from None
        try:
            yield
        finally:
            lock.release()
            if not self.resumable:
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
        for index, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        metadata = {"version": str(CHECKPOINT_VERSION), "state": json.dumps(state)}
        self._save(tensors, self._checkpoint, metadata)

    def stored_state(self) -> dict[str, Any]:
        """The state that was saved with the checkpoint."""
        try:
            with safe_open(self._checkpoint, "pt") as file:
                metadata = file.metadata()
        except SafetensorError as error:
            remedy = "Use --overwrite in place of --resume to start again."
            raise ModelError(f"{self._checkpoint} is damaged: {error}. {remedy}") from None
        if int(metadata["version"]) > CHECKPOINT_VERSION:
            raise ModelError(f"{self._checkpoint} is from a newer Spanwise. Upgrade to resume it.")
        return json.loads(metadata["state"])

    def restore(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Load the checkpoint's weights and moments."""
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(self._checkpoint, "pt") as file:
            for key in file.offset_keys():
                owner, name = key.split("/", 1)
                groups.setdefault(owner, {})[name] = file.get_tensor(key).clone()
        network.load_state_dict(groups.pop("network"))
        moments = {int(index): tensors for index, tensors in groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    def publish(self) -> None:
        """Rename the finished model into place."""
        if self.finished:
            shutil.rmtree(self.root / "replaced", ignore_errors=True)
            self.out.rename(self.root / "replaced")
        elif self.out.is_dir():
            self.out.rmdir()
        self.model.rename(self.out)

    def _save(self, tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str]) -> None:
        scratch = self.root / "writing"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        draft = scratch / path.name
        try:
            plain = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
            save_file(plain, draft, metadata)
            draft.chmod(scratch.stat().st_mode & 0o666)  # safetensors makes it private
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        except SafetensorError as error:
            remedy = "If the disk is full, free some space and run again with --resume."
            raise ModelError(f"Could not write {path}: {error}. {remedy}") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
