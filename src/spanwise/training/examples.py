"""Encoded training examples, and the batches that they come in."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanwise.architecture import Architecture
from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.nn.partial import Knowledge
from spanwise.text.align import Aligned
from spanwise.text.features import Featurizer, Sentence
from spanwise.text.partial import Scope, scope_of

_SIZE_OF_A_SENTENCE = 96
"""A batch of texts longer than this holds fewer of them."""
_BATCHES_A_POOL = 64
_MOST_DEV_DOCS = 2000
_FEWEST_TO_SPLIT = 10


@dataclass(slots=True)
class Example:
    """A sentence, the gold structure that the head takes, and the intent's id or -1."""

    sentence: Sentence
    gold: Any
    intent: int


def split_dev(docs: Sequence[Doc], share: float) -> tuple[list[Doc], list[Doc]]:
    """Hold out some documents, the same ones for every seed.

    Copies of a text stay on one side, and the first document with each label stays in training.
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
    count = min(math.ceil(share * len(free)), _MOST_DEV_DOCS)
    held = set(random.Random(0).sample(free, count))
    return [doc for doc in docs if doc.text not in held], [doc for doc in docs if doc.text in held]


def make_examples(
    data: Sequence[Aligned], featurizer: Featurizer, *, partial: bool = False
) -> list[Example]:
    """Encode stretches whose segments have been fitted to the featurizer's labels."""
    architecture = featurizer.architecture
    columns = architecture.columns
    intents: dict[str | None, int] = {name: at for at, name in enumerate(architecture.intents)}
    return [
        Example(
            sentence=featurizer.encode(each.doc.text, each.units),
            gold=_knowledge(each, architecture) if partial else each.path(columns),
            intent=intents.get(each.doc.intent, -1),
        )
        for each in data
    ]


def _knowledge(each: Aligned, architecture: Architecture) -> Knowledge:
    scope = scope_of(each.doc) or Scope()
    labels, columns = architecture.labels, architecture.columns
    if strays := sorted((scope.labels or set()) - {label.name for label in labels}):
        message = f"{strays[0]!r} is listed as annotated, but no span has it. Mend or remove it."
        raise DataError(message, each.doc.source)
    every = each.segments + (each.above.segments if each.above else [])
    marked = [
        (start, end, columns[kind, name]) for start, end, name, kind in every if kind != "outside"
    ]
    is_open = np.array(
        [label.kind == "outside" or not scope.has_label(label.name) for label in labels]
    )
    layers = architecture.layers if architecture.layered else [list(range(len(labels)))]
    for layer in layers:  # some label must fill the gaps
        is_open[layer] |= scope.labels is not None and not is_open[layer].any()
    return Knowledge(marked, scope.units(each.units), is_open, layers)


def batches(examples: Sequence[Example], size: int, seed: str) -> list[list[Example]]:
    """One epoch's batches, each of like length, in an order that follows from the seed."""
    shuffler = random.Random(seed)
    shuffled = shuffler.sample(examples, len(examples))
    result: list[list[Example]] = []
    for at in range(0, len(shuffled), size * _BATCHES_A_POOL):
        pool = sorted(shuffled[at : at + size * _BATCHES_A_POOL], key=lambda x: -x.sentence.size)
        while pool:
            count = max(1, min(size, size * _SIZE_OF_A_SENTENCE // pool[0].sentence.size))
            result.append(pool[:count])
            del pool[:count]
    shuffler.shuffle(result)
    return result
