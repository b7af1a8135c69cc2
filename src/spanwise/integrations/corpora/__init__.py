"""The catalogue of public corpora: their licences, and where each file comes from."""

import tomllib
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

GITHUB = "https://raw.githubusercontent.com"


class Origin(BaseModel):
    """A folder at a commit, or in a zip archive there. ``files`` maps names to their SHA-256."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    repository: str
    commit: str
    archive: str | None = None
    folder: str | None = None
    files: dict[str, str]

    def path(self, name: str) -> str:
        """Return a file's path in the archive, or else in the repository."""
        return name if self.folder is None else f"{self.folder}/{name}"


class Corpus(BaseModel):
    """A public corpus. ``credit`` names its makers, and ``terms`` its licence."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    task: str
    credit: str
    terms: str
    origins: list[Origin]


def catalogue() -> dict[str, Corpus]:
    """Return every corpus, by the name of its folder."""
    stored = tomllib.loads((files(__name__) / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Corpus.model_validate(entry) for name, entry in stored.items()}
