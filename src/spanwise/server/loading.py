"""Load and warm up what one server process needs, from the command's settings."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI

import spanwise
from spanwise.rules.dictionary import read_files
from spanwise.server.app import create_app
from spanwise.server.limits import Limits
from spanwise.storage.folder import CARD, find_folder


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Plain values, so that they can be sent to a worker process."""

    model: str
    dictionary: Path | None
    patterns: Path | None
    token: str | None
    limits: Limits
    threads: int | None
    device: str | None

    def build_app(self) -> FastAPI:
        entries = read_files(self.dictionary, self.patterns)
        folder = find_folder(self.model)
        model = spanwise.load(folder, threads=self.threads, device=self.device)
        # Load the kernels that requests need, and refuse a dictionary that does not suit the model.
        model("Ready to tag.", dictionary=entries)
        model("Ready to tag.", dictionary=["tag"], top_k=2)
        model.redact("Ready on 415 555 0132.")
        name = folder.resolve().name if Path(self.model).is_dir() else self.model
        return create_app(model, name, self.limits, self.token, entries, version_of(folder))


def version_of(folder: Path) -> str:
    """A short hash of a model's files. Editing its card does not change it."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name != CARD and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
