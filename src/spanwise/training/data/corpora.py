"""Read the corpora of a training run, each with its own weight, label names and dev data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from spanwise.config import CorpusConfig
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.integrations.datasets import is_table
from spanwise.text.partial import KEY, AnyOf, scope_of
from spanwise.training.data.sources import File, check_overlays, documents

Data = File | Iterable[Doc] | Iterable[File] | Mapping[str, File | Iterable[Doc]]
"""One corpus, several files, or several corpora by name."""


@dataclass
class Corpus:
    """A named set of training documents. If it has no ``dev``, some of them may be held out."""

    name: str
    docs: list[Doc]
    dev: list[Doc] | None = None
    weight: float = 1.0


def read_corpora(
    data: Data,
    dev: File | Iterable[Doc] | None,
    settings: Mapping[str, CorpusConfig],
    overlays: tuple[File | None, File | None],
    reading: Mapping[str, Any],
) -> tuple[list[Corpus], list[Doc] | None]:
    """The corpora, and the dev data that they have in common.

    ``overlays`` are the files of entities for ``data`` and ``dev``.
    Beside a single corpus, ``dev`` is that corpus's own, and so its labels are renamed alike.
    """
    named, (entities, dev_entities) = _named(data), overlays
    own = _settings_by_name(named, settings)
    check_overlays(dev, entities, dev_entities)
    if len(named) == 1:
        ((name, source),) = named.items()
        return [_read(name, source, dev, own[name], overlays, reading)], None
    if entities is not None:
        raise ConfigError("--entities is for one corpus. Give each its entities under [corpora].")
    corpora = [_read(n, named[n], None, own[n], (None, None), reading) for n in named]
    return corpora, None if dev is None else documents(dev, dev_entities, reading)


def parts_of(corpora: Sequence[Corpus], dev: list[Doc] | None) -> list[list[Doc]]:
    """Every list of documents that a run is given, for its fingerprint."""
    parts = [part for each in corpora for part in (each.docs, each.dev or [])]
    return parts if dev is None else [*parts, dev]


def _named(data: Any) -> dict[str, Any]:
    """Name each corpus. A file has its own name, with as much of its path as makes that unique."""
    if isinstance(data, str | PathLike):
        return {Path(data).name: data}
    if is_table(data):
        return {"data": data}
    if isinstance(data, Mapping) and data:
        return dict(data)
    items = list(data)
    if not items or not all(isinstance(item, str | PathLike) for item in items):
        return {"data": items}
    paths = list(map(Path, items))
    if len({path.resolve() for path in paths}) < len(paths):
        raise ConfigError("A corpus is given twice. Give it once, with a weight under [corpora].")
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        names = [Path(*path.parts[-depth:]).as_posix() for path in paths]
        if len(set(names)) == len(names):
            break
    return dict(zip(names, items, strict=True))


def _settings_by_name(
    named: Mapping[str, Any], settings: Mapping[str, CorpusConfig]
) -> dict[str, CorpusConfig]:
    """Each corpus's settings, which a user may key by the corpus's name or by its path."""
    paths = {Path(v).resolve(): name for name, v in named.items() if isinstance(v, str | PathLike)}
    found = dict.fromkeys(named, CorpusConfig())
    for key, config in settings.items():
        if (name := key if key in named else paths.get(Path(key).resolve())) is None:
            raise ConfigError(
                f"The settings describe the corpus {key!r}, which is not among the data: "
                f"{', '.join(named)}. Mend its name, or give it as data too."
            )
        found[name] = config
    return found


def _read(
    name: str,
    source: Any,
    dev: File | Iterable[Doc] | None,
    config: CorpusConfig,
    overlays: tuple[File | None, File | None],
    reading: Mapping[str, Any],
) -> Corpus:
    dev = config.dev if dev is None else dev
    entities, dev_entities = overlays[0] or config.entities, overlays[1] or config.dev_entities
    check_overlays(dev, entities, dev_entities)
    reading = {**reading, **config.model_dump(include=set(reading), exclude_none=True)}
    docs = documents(source, entities, reading)
    held = None if dev is None else documents(dev, dev_entities, reading)
    if config.rename or config.partial:
        labels = {span.label for doc in docs for span in doc.spans if span.label is not None}
        relabel = _Relabeller(name, config, sorted(labels))
        docs, held = list(map(relabel, docs)), held and list(map(relabel, held))
    return Corpus(name, docs, held, config.weight)


class _Relabeller:
    """Gives a corpus's documents the model's labels, and says which they are annotated for."""

    def __init__(self, name: str, config: CorpusConfig, labels: Sequence[str]) -> None:
        if strays := [label for label in config.rename if label not in labels]:
            raise ConfigError(
                f"The settings rename {strays[0]!r}, which no span of {name} has. "
                f"Its labels are: {', '.join(labels)}."
            )
        self._choices = {k: [v] if isinstance(v, str) else v for k, v in config.rename.items()}
        self._new: dict[str | None, str] = {
            old: AnyOf(new) if len(new) > 1 else new[0] for old, new in self._choices.items() if new
        }
        self._partial = {"labels": self._renamed(labels)} if config.partial else None

    def __call__(self, doc: Doc) -> Doc:
        kept = (span for span in doc.spans if self._choices.get(span.label or "") != [])
        spans = [replace(s, label=self._new[s.label]) if s.label in self._new else s for s in kept]
        partial = self._partial
        if (scope := scope_of(doc)) is not None:  # what a document says of itself goes first
            own = {} if scope.labels is None else {"labels": self._renamed(scope.labels)}
            partial = (partial or {}) | doc.meta[KEY] | own
        return replace(doc, spans=spans, meta=doc.meta | {KEY: partial} if partial else doc.meta)

    def _renamed(self, labels: Iterable[str]) -> list[str]:
        return sorted({new for label in labels for new in self._choices.get(label, [label])})
