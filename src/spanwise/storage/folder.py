"""The model folder: finding one, checking it, and storing everything in it but the weights."""

import hashlib
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.numpy
from pydantic import BaseModel, ValidationError

from spanwise.architecture import Architecture, TransformerSpec
from spanwise.config import Units
from spanwise.errors import ConfigError, ModelError
from spanwise.storage.migrations import migrate_manifest
from spanwise.text.features import Featurizer
from spanwise.text.lexicon import Lexicon, WordIndex
from spanwise.text.subwords import Subwords
from spanwise.text.vocabulary import Vocabulary

FORMAT_VERSION = 3
BUNDLED = Path(__file__).parents[1] / "models"
MANIFEST = "spanwise.json"
WEIGHTS = "model.safetensors"
GRAPH = "network.onnx"
SPAN_GRAPH = "spans.onnx"
FOREST_GRAPH = "forest.onnx"
PACKED_WEIGHTS = "network.safetensors"
TABLES = "tables.npz"
_TOKENIZER = "tokenizer.json"
_VOCABULARY = "vocabulary.json"
_LEXICON = "lexicon.json"
_WORD_INDEX = "lexicon.safetensors"
CLASSIFIER_CONFIG = "config.json"
_CLASSIFIER_FILES = ("*.json", "*.txt", "*.model")
_CLASSIFIER_PARTS = {
    "weights": ("pytorch_model.bin", "*.safetensors"),
    "tokenizer": ("tokenizer.json", "*vocab*", "*.model"),
}
"""The patterns of each part's files. The first is asked for if the folder has no match."""
CARD = "README.md"
LOGS = "logs"
_NETWORKS = (WEIGHTS, PACKED_WEIGHTS, TABLES, GRAPH, SPAN_GRAPH, FOREST_GRAPH)
_NEEDED = (*_NETWORKS, _TOKENIZER, _VOCABULARY, _LEXICON, _WORD_INDEX)
OWN_NAMES = {MANIFEST, *_NEEDED, CARD, LOGS}


class Manifest(BaseModel):
    """What ``spanwise.json`` holds. ``files`` has the size in bytes of each file that is needed.

    ``sha256`` holds their checksums. Folders of format 1 have none.
    """

    format_version: int
    architecture: Architecture
    files: dict[str, int]
    sha256: dict[str, str] = {}
    training: dict[str, Any]

    @property
    def exported(self) -> bool:
        """Whether the network runs without torch."""
        return not self.files.keys().isdisjoint({GRAPH, PACKED_WEIGHTS, TABLES})


def find_folder(name: str | PathLike[str], revision: str | None = None) -> Path:
    """A bundled model, a local folder, or else the downloaded copy of a model on the Hub.

    A folder that holds a model goes before a bundled model of its name; any other folder does not.
    """
    if not isinstance(name, str | PathLike):
        raise TypeError(
            f"Give a model's folder or name, not {type(name).__name__}. "
            "A model that you trained is in the folder that you gave as out."
        )
    path = Path(name)
    if name in (bundled := bundled_names()) and not (path / MANIFEST).is_file():
        path = BUNDLED / name
    if path.is_dir():
        if revision is not None:
            raise ConfigError(
                f"{name} is on this machine, and has no revision {revision!r}. Leave revision "
                "out: it is for a model on the Hugging Face Hub."
            )
        return path
    if path.exists():
        raise ModelError(f"{name} is a file. Give the model's folder.")
    if unfinished_folder(path).is_dir():
        raise ModelError(f"Training of {name} has not finished. Continue it with --resume.")
    if isinstance(name, str) and name.count("/") == 1 and not path.parent.exists():
        return _download(name, revision)
    raise ModelError(
        f"There is no model folder at {name}. Check the path, run spanwise train, or choose a "
        f"bundled model: {', '.join(bundled)}."
    )


def bundled_names() -> list[str]:
    """The models that come with the package."""
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))


def unfinished_folder(out: Path) -> Path:
    """Where a training run keeps its work until the model is whole."""
    out = out.resolve()
    return out.with_name(f"{out.name}.partial")


def is_classifier(folder: Path) -> bool:
    """Whether a folder holds a token classifier that the transformers library saved."""
    path = folder / CLASSIFIER_CONFIG
    if (folder / MANIFEST).exists() or not path.is_file():
        return False
    return b"ForTokenClassification" in path.read_bytes()


def is_model_file(path: Path) -> bool:
    """Whether the model in a file's folder, if there is one, would read that file."""
    if (path.parent / MANIFEST).is_file():
        return path.name in OWN_NAMES
    patterns = (*_CLASSIFIER_FILES, *_CLASSIFIER_PARTS["weights"])
    is_stored = path.exists() and any(map(path.match, patterns))
    return (is_stored or path.name == MANIFEST) and is_classifier(path.parent)


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, and check that the files that it lists are whole."""
    manifest = parse_manifest(folder)
    for name, size in manifest.files.items():
        if not (folder / name).is_file():
            raise damaged(folder, f"{name} is missing")
        if (found := (folder / name).stat().st_size) != size:
            raise damaged(folder, f"{name} has {found:,} bytes and should have {size:,}")
        if name in manifest.sha256 and _checksum(folder / name) != manifest.sha256[name]:
            raise damaged(folder, f"{name} does not have the checksum that {MANIFEST} lists")
    return manifest


def parse_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, and none of its other files."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(f"{folder} is not a Spanwise model: it has no {MANIFEST}.")
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise ModelError(
                f"{folder} has format {version}, and this Spanwise reads up to {FORMAT_VERSION}. "
                "Upgrade Spanwise."
            )
        return Manifest.model_validate(migrate_manifest(stored))
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
        raise damaged(path, "it is not a valid manifest") from None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(path: Path, cause: object) -> ModelError:
    """The error for a model's file or folder that is not as it was written."""
    return ModelError(f"{path} is damaged or half copied: {cause}. Copy the model's folder again.")


def read_featurizer(folder: Path, manifest: Manifest) -> Featurizer:
    """Load the tokenizer or vocabulary, and the lexicon."""
    architecture = manifest.architecture
    symbols: Subwords | Vocabulary
    try:
        if isinstance(architecture.encoder, TransformerSpec):
            tokenizer = (folder / _TOKENIZER).read_text(encoding="utf-8")
            symbols = subwords_for(architecture.encoder, architecture.units, tokenizer)
        else:
            symbols = Vocabulary(json.loads((folder / _VOCABULARY).read_bytes()))
        lexicon: Lexicon | WordIndex | None = None
        if architecture.lexicon and _WORD_INDEX in manifest.files:
            stored = safetensors.numpy.load((folder / _WORD_INDEX).read_bytes())
            joiner = " " if architecture.units == "words" else ""
            lexicon = WordIndex(stored["keys"], stored.get("rows"), joiner)
        elif architecture.lexicon:
            lexicon = Lexicon(**json.loads((folder / _LEXICON).read_bytes()))
    except OSError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower
        raise damaged(folder, error) from None
    return Featurizer(architecture, symbols, lexicon)


def subwords_for(spec: TransformerSpec, units: Units, tokenizer_json: str) -> Subwords:
    """The sub-word tokenizer of a transformer model."""
    pad_id, spaced = spec.config.get("pad_token_id") or 0, units == "words"
    options = spec.model_dump(include={"window", "cases", "causal"})
    return Subwords(tokenizer_json, spaced=spaced, pad_id=pad_id, **options)


def write_description(folder: Path, featurizer: Featurizer, training: Mapping[str, Any]) -> None:
    """Complete a folder that holds weights: add the featurizer's files, and last the manifest."""
    symbols = featurizer.symbols
    contents = {_TOKENIZER if isinstance(symbols, Subwords) else _VOCABULARY: symbols.stored}
    if featurizer.lexicon is not None:
        contents[_LEXICON] = featurizer.lexicon.stored
    elif (index := featurizer.index) is not None:
        (folder / _WORD_INDEX).write_bytes(safetensors.numpy.save(index.stored))
    for name, content in contents.items():
        # One line each, so a checkout that converts line ends leaves the size as it is.
        compact = json.dumps(json.loads(content), ensure_ascii=False, separators=(",", ":"))
        (folder / name).write_text(compact, encoding="utf-8")
    paths = [folder / name for name in _NEEDED if (folder / name).exists()]
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        architecture=featurizer.architecture,
        files={path.name: path.stat().st_size for path in paths},
        sha256={path.name: _checksum(path) for path in paths},
        training=dict(training),
    )
    stored = json.dumps(manifest.model_dump(), indent=1)
    (folder / MANIFEST).write_text(stored + "\n", encoding="utf-8")


def _download(name: str, revision: str | None) -> Path:
    from spanwise.storage.hub import Repository  # local models start sooner without its client

    repository = Repository(name, revision)
    if folder := repository.fetch(MANIFEST):
        repository.fetch_all()
        for file in parse_manifest(folder).files:
            if not (folder / file).exists() and not repository.fetch(file):
                raise repository.incomplete(file)
        return folder
    if (folder := repository.fetch(CLASSIFIER_CONFIG)) and is_classifier(folder):
        repository.outage = None  # a classifier needs no manifest
        repository.fetch_all([*_CLASSIFIER_FILES, "*.safetensors"])
        for part, (usual, *others) in _CLASSIFIER_PARTS.items():
            is_here = any(any(folder.glob(pattern)) for pattern in (usual, *others))
            if not is_here and not repository.fetch(usual):
                raise repository.incomplete(part)
        return folder
    if folder is None and repository.outage is not None:
        raise repository.failure(repository.outage)
    raise ModelError(
        f"{name} is neither a Spanwise model nor a token classifier. "
        "To train on top of an encoder, give it to spanwise train as --encoder."
    )
