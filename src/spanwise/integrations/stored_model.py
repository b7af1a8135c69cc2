"""A model wrapper that a spaCy pipeline can save, load, pickle and fork."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.doc import Doc
from spanwise.errors import ModelError

if TYPE_CHECKING:
    from spanwise.rules.dictionary import Dictionary
    from spanwise.tagging import Model

_MODEL, _DICTIONARY, _PATTERNS = "model", "dictionary.txt", "patterns.txt"


@dataclass(slots=True)
class StoredModel:
    """A model and its dictionary, which are loaded on first use.

    They cannot be loaded sooner, because a saved pipeline's settings name the original files, which
    may be gone. ``at`` then points to the pipeline's own copies.

    Another process loads the model again, and gives it one thread: neither ONNX Runtime's threads
    nor torch's survive a fork, and the process has siblings to share the cores with.
    """

    name: str
    dictionary: str | None = None
    ignore_case: bool = False
    threads: int | None = None
    device: str | None = None
    revision: str | None = None
    home: int = field(default_factory=os.getpid)  # the process that made this
    patterns: str | None = None  # last, because stored pickles give the fields by position
    # A child keeps its parent's model, since freeing that would wait for threads that are gone.
    _loaded: dict[int, tuple["Model", "Dictionary | None"]] = field(
        default_factory=dict, init=False
    )

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredModel, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @property
    def is_loaded(self) -> bool:
        return bool(self._loaded)

    @property
    def labels(self) -> list[str]:
        return self._load()[0].labels

    def pipe(self, texts: Iterable[str], **options: Any) -> Iterator[Doc]:
        """Tag texts as ``Model.pipe`` does, with the dictionary and the patterns."""
        model, dictionary = self._load()
        return model.pipe(texts, dictionary=dictionary, **options)

    def save(self, path: Path) -> None:
        """Copy the model's files, the dictionary and the patterns into a folder."""
        self._load()  # what cannot be loaded is not saved
        source, copy = self._folder(), path / _MODEL
        if source.resolve() != copy.resolve():
            shutil.rmtree(copy, ignore_errors=True)
            copy.mkdir(parents=True)
            for file in filter(Path.is_file, source.iterdir()):
                shutil.copyfile(file, copy / file.name)
        for name, given in (_DICTIONARY, self.dictionary), (_PATTERNS, self.patterns):
            if given is None:
                (path / name).unlink(missing_ok=True)
            else:
                (path / name).write_bytes(Path(given).read_bytes())

    def at(self, path: Path) -> "StoredModel":
        """Load the copy that ``save`` made in this folder."""
        folder, *files = (path.resolve() / name for name in (_MODEL, _DICTIONARY, _PATTERNS))
        if not folder.is_dir():
            raise ModelError(f"{folder} is missing. Copy or save the whole pipeline again.")
        dictionary, patterns = (str(file) if file.exists() else None for file in files)
        saved = replace(
            self, name=str(folder), dictionary=dictionary, patterns=patterns, revision=None
        )
        saved._load()
        return saved

    def _folder(self) -> Path:
        from spanwise.storage.folder import find_folder

        return find_folder(self.name, self.revision)

    def _load(self) -> tuple["Model", "Dictionary | None"]:
        from spanwise.rules.dictionary import read_files
        from spanwise.tagging import load

        if (process := os.getpid()) not in self._loaded:
            threads = self.threads if process == self.home else 1
            model = load(self._folder(), threads=threads, device=self.device)
            entries = read_files(self.dictionary, self.patterns, ignore_case=self.ignore_case)
            self._loaded[process] = model, entries
        return self._loaded[process]
