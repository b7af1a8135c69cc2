"""Choose a run's dev data, and score a model on it after each epoch."""

import math
import random
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from spanwise.config import TrainConfig
from spanwise.doc import Doc
from spanwise.errors import DataWarning
from spanwise.metrics import Report, evaluate
from spanwise.tagging import Model
from spanwise.text.partial import decided
from spanwise.training.data.corpora import Corpus
from spanwise.training.distributed import ProcessGroup

DevSets = Mapping[str, Sequence[Doc]]
Record = dict[str, float]
"""The scores of one epoch. With several dev sets each is their mean, and ``f1/NAME`` is one's."""

_MOST_DEV_DOCS = 2000
_FEWEST_TO_SPLIT = 10
_FEW_DOCUMENTS = 500
_FEW_CHARACTERS = 100_000


def are_few(docs: Sequence[Doc]) -> bool:
    """Whether a tenth of them would be too little to choose an epoch by, and too much to lose."""
    return len(docs) < _FEW_DOCUMENTS and sum(len(doc.text) for doc in docs) < _FEW_CHARACTERS


def spares_none(config: TrainConfig, corpora: Sequence[Corpus]) -> bool:
    """Whether the documents are too few to hold any out, and the user asked for no dev data."""
    is_asked = "dev_share" in config.model_fields_set or any(c.dev is not None for c in corpora)
    return not is_asked and are_few([doc for each in corpora for doc in each.docs])


def with_dev(
    corpora: Sequence[Corpus], dev: list[Doc] | None, fraction: float | None
) -> tuple[list[Corpus], DevSets, str]:
    """The corpora to learn from, the dev sets, and how to describe those.

    Unless there is ``dev`` data for all, a corpus without its own has some documents held out. With
    no ``fraction`` it has none, and there may be no dev set at all.
    """
    kept, ways = [], {"given"} if dev or any(each.dev for each in corpora) else set()
    for corpus in corpora:
        if dev is None and corpus.dev is None and fraction is not None:
            docs, held = split_dev(corpus.docs, fraction)
            corpus = replace(corpus, docs=docs, dev=held)
            ways |= {"held out"} if held else set()
        kept.append(corpus)
    sets = {each.name: each.dev for each in kept if each.dev} | ({"--dev": dev} if dev else {})
    if sets:
        count = sum(map(len, sets.values()))
        return kept, sets, f"{count:,} documents, {' or '.join(sorted(ways))}"
    if fraction is None:
        return kept, {}, "none, as there are too few documents to spare any"
    message = "Too few documents to hold any out, so scores are on the training data. Give --dev."
    warnings.warn(message, DataWarning, stacklevel=2)
    return kept, {each.name: each.docs for each in kept}, "the training data"


def split_dev(docs: Sequence[Doc], fraction: float) -> tuple[list[Doc], list[Doc]]:
    """Hold out some documents, the same ones for every seed.

    Copies of a text stay on one side, and the first document with each label stays in training.
    Some of those that are held out have labels, or else none is held out.
    """
    seen: set[str | None] = set()
    needed: set[str] = set()
    for doc in docs:
        if not seen >= (names := {doc.intent, *(span.label for span in doc.spans)}):
            seen |= names
            needed.add(doc.text)
    free = list(dict.fromkeys(doc.text for doc in docs if doc.text not in needed))
    if len(free) < _FEWEST_TO_SPLIT:
        return list(docs), []
    count = min(math.ceil(fraction * len(free)), _MOST_DEV_DOCS)
    held = set(random.Random(0).sample(free, count))
    labelled = {doc.text for doc in docs if doc.spans or doc.intent is not None}
    if not held & labelled:
        if not (spare := [text for text in free if text in labelled]):
            return list(docs), []
        held |= set(random.Random(0).sample(spare, math.ceil(count * len(spare) / len(free))))
    return [doc for doc in docs if doc.text not in held], [doc for doc in docs if doc.text in held]


def validate(model: Model, sets: DevSets, processes: ProcessGroup, *, layered: bool) -> Record:
    """Score a model on the dev sets, and a ``layered`` one's words too. Processes share this."""
    records = {}
    for name, docs in sets.items():
        tagged = processes.unshard(list(model.pipe(processes.shard(docs))))
        records[name] = _record(evaluate(list(map(decided, docs, tagged)), tagged), layered)
    keys = dict.fromkeys(key for record in records.values() for key in record)
    means = {key: fmean(each[key] for each in records.values() if key in each) for key in keys}
    return means | {f"f1/{name}": each["f1"] for name, each in records.items() if len(sets) > 1}


def describe(record: Record) -> str:
    names = {"f1": "dev F1", "intent_accuracy": "intent", "tagged_words": "words with tags"}
    names |= {key: key.removeprefix("f1/") for key in record if key.startswith("f1/")}
    scores = (f"{name} {record[key]:.2%}" for key, name in names.items() if key in record)
    return ", ".join([f"loss {record['loss']:.3f}", *scores])


def _record(report: Report, layered: bool) -> Record:
    record = {"f1": report.f1}
    if report.intent_accuracy is not None:
        record["intent_accuracy"] = report.intent_accuracy
    if layered and report.tagged_words is not None:
        record["tagged_words"] = report.tagged_words.f1
    return record
