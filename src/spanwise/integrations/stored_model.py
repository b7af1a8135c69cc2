"""A model inside another library's pipeline, which that library saves, loads, pickles and forks."""

import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanwise.runtime import Model


@dataclass(slots=True)
class StoredModel:
    """Loads on first use, as a saved pipeline names a folder that its own copy will replace.

    Another process loads the model again, and gives it one thread: neither ONNX Runtime's threads
    nor torch's survive a fork, and the process has siblings to share the cores with.
    """

    name: str
    threads: int | None = None
    device: str | None = None
    revision: str | None = None
    _home: int = field(default_factory=os.getpid)
    # A child keeps its parent's model, since freeing that would wait for threads that are gone.
    _loaded: dict[int, "Model"] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if Path(self.name, "spanwise.json").is_file():
            self.name = str(Path(self.name).resolve())

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredModel, (self.name, self.threads, self.device, self.revision, self._home)

    @property
    def folder(self) -> Path:
        """Where the model's files are."""
        from spanwise.runtime.folder import find_folder

        return find_folder(self.name, self.revision)

    def get(self) -> "Model":
        """This process's model."""
        from spanwise.runtime import load

        if (process := os.getpid()) not in self._loaded:
            threads = self.threads if process == self._home else 1
            self._loaded[process] = load(self.folder, threads=threads, device=self.device)
        return self._loaded[process]

    def save(self, path: Path) -> None:
        """Copy all that tagging needs, and the card, into a folder."""
        from spanwise.runtime.folder import CARD, MANIFEST, read_manifest

        folder = self.folder
        if folder.resolve() == path.resolve():
            return
        names = [*read_manifest(folder).files, *[CARD] * (folder / CARD).exists(), MANIFEST]
        path.mkdir(parents=True, exist_ok=True)
        (path / MANIFEST).unlink(missing_ok=True)  # so that half a copy is no model
        for name in names:
            shutil.copyfile(folder / name, path / name)

    def at(self, path: Path) -> "StoredModel":
        """The copy that ``save`` made, loaded."""
        saved = replace(self, name=str(path.resolve()), revision=None)
        saved.get()
        return saved
