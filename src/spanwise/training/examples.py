"""Encoded training examples, and the batches that they come in."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spanwise.doc import Doc
from spanwise.text.features import Featurizer, Sentence
from spanwise.training.align import Aligned, Segment
from spanwise.training.labels import WIDEST_SEGMENT

_UNITS_A_SENTENCE = 96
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


def stretches(each: Aligned) -> Iterator[list[Segment]]:
    """A document's segments, in runs that each fit one decoding window."""
    run: list[Segment] = []
    for segment in each.segments:
        if run and segment.end - run[0].start > WIDEST_SEGMENT:
            yield run
            run = []
        run.append(segment)
    if run:
        yield run


def make_examples(data: Sequence[Aligned], featurizer: Featurizer) -> list[Example]:
    """Encode documents whose segments have been fitted to the featurizer's labels."""
    architecture = featurizer.architecture
    columns = {(label.kind, label.name): at for at, label in enumerate(architecture.labels)}
    intents: dict[str | None, int] = {name: at for at, name in enumerate(architecture.intents)}
    examples = []
    for each in data:
        for run in stretches(each):
            base = run[0].start
            sentence = featurizer.encode(each.doc.text, each.units[base : run[-1].end])
            path = [(s.start - base, s.end - base, columns[s.kind, s.name]) for s in run]
            intent = intents.get(each.doc.intent, -1) if base == 0 else -1
            examples.append(Example(sentence, path, intent))
    return examples


def batches(examples: Sequence[Example], size: int, seed: str) -> list[list[Example]]:
    """One epoch's batches, each of like length, in an order that follows from the seed."""
    shuffler = random.Random(seed)
    shuffled = shuffler.sample(examples, len(examples))
    result: list[list[Example]] = []
    for at in range(0, len(shuffled), size * _BATCHES_A_POOL):
        pool = sorted(shuffled[at : at + size * _BATCHES_A_POOL], key=lambda x: -len(x.sentence))
        while pool:
            count = max(1, min(size, size * _UNITS_A_SENTENCE // len(pool[0].sentence)))
            result.append(pool[:count])
            del pool[:count]
    shuffler.shuffle(result)
    return result
