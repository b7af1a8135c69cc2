"""Draw each epoch's batches of examples, in an order that follows from a seed alone."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from spanwise.jit.arrays import Indices

_SIZE_OF_A_SENTENCE = 96
"""A batch of texts longer than this holds fewer of them."""
_BATCHES_A_POOL = 64


class Sampler:
    """Batches of like length, as the numbers of their examples.

    ``sizes`` counts each example's units or sub-words. Examples of weight 2 come twice in an epoch,
    and of those of weight 0.25 another random quarter comes in each.
    """

    def __init__(self, sizes: Sequence[int], weights: Sequence[float], batch_size: int) -> None:
        self._sizes, self._batch_size = np.array(sizes), batch_size
        groups = (
            (weight, np.flatnonzero(np.equal(weights, weight))) for weight in sorted(set(weights))
        )
        self._quotas = [
            (numbers, max(round(weight * len(numbers)), 1)) for weight, numbers in groups
        ]

    def batches(self, seed: str) -> list[Indices]:
        """The batches of one epoch, in a random order."""
        shuffler = random.Random(seed)
        batches = list(self._cut(shuffler))
        shuffler.shuffle(batches)
        return batches

    def count(self, seed: str) -> int:
        """How many batches an epoch has. Only long texts make that depend on the order."""
        if self._sizes.max() <= _SIZE_OF_A_SENTENCE:
            return -(-sum(quota for _, quota in self._quotas) // self._batch_size)
        return sum(1 for _ in self._cut(random.Random(seed)))

    def _cut(self, shuffler: random.Random) -> Iterator[Indices]:
        parts = []
        for numbers, quota in self._quotas:
            copies, rest = divmod(quota, len(numbers))
            parts += [*[numbers] * copies, numbers[shuffler.sample(range(len(numbers)), rest)]]
        drawn, size = np.concatenate(parts), self._batch_size
        drawn = drawn[shuffler.sample(range(len(drawn)), len(drawn))]
        for pool in np.split(drawn, range(0, len(drawn), size * _BATCHES_A_POOL)[1:]):
            pool = pool[np.argsort(-self._sizes[pool], kind="stable")]
            while len(pool):
                count = max(1, min(size, size * _SIZE_OF_A_SENTENCE // self._sizes[pool[0]]))
                yield pool[:count]
                pool = pool[count:]
