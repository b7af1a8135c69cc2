"""Hold out dev data, and draw each epoch's batches. Both follow from a seed alone."""

import math
import random
from collections.abc import Sequence

from spanwise.doc import Doc
from spanwise.training.examples import Example

_SIZE_OF_A_SENTENCE = 96
"""A batch of texts longer than this holds fewer of them."""
_BATCHES_A_POOL = 64
_MOST_DEV_DOCS = 2000
_FEWEST_TO_SPLIT = 10


def split_dev(docs: Sequence[Doc], fraction: float) -> tuple[list[Doc], list[Doc]]:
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
    count = min(math.ceil(fraction * len(free)), _MOST_DEV_DOCS)
    held = set(random.Random(0).sample(free, count))
    return [doc for doc in docs if doc.text not in held], [doc for doc in docs if doc.text in held]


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
