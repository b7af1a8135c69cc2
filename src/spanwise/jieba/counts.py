"""A tokenizer's words and their counts: the model's, or a main dictionary's, and the user's."""

import math
import threading
from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from spanwise.backends.tables.word_list import LARGEST_COUNT, WordList
from spanwise.jieba.loading import Loader
from spanwise.jit.arrays import Indices
from spanwise.text.normalise import normalise


class Counts(MutableMapping[str, int]):
    """What a tokenizer has as ``FREQ``.

    New words wait, and join the model's word list together when that is next needed. The words of
    a ``main`` dictionary join it too, with their counts scaled to the model's total.
    """

    def __init__(self, load: Loader, main: Mapping[str, int] | None) -> None:
        self._load, self.main = load, main
        self._users: dict[str, int] = {}
        self._prefixes: dict[str, int] = {}
        self._waiting: dict[str, int | None] = {}
        self._words: WordList | None = None
        self._lock = threading.RLock()
        self.ready: WordList | None = None
        """The word list, unless some words are waiting."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (self._load, self.main), None, None, iter(self._given().items())

    def __getitem__(self, word: str) -> int:
        return self._all()[word]

    def __setitem__(self, word: str, count: int | None) -> None:
        """Without a count, the word gets the one that ``joining`` gives."""
        if count is not None and count < 0:
            raise ValueError(f"The count of {word!r} is {count}. Give 0 or more.")
        with self._lock:
            self._waiting[word], self.ready = count, None

    def __delitem__(self, word: str) -> None:
        self[word] = 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    @property
    def total(self) -> int:
        """The sum of the counts, with each one that was ever added."""
        return round(self.word_list().total / self._scale)

    def word_list(self) -> WordList:
        """What the model cuts with. It is shared with other tokenizers until a word is added."""
        with self._lock:
            if self._words is None and (self.main or self._waiting):
                self._words = self._with_main()
            if self._words is not None:
                self._add_waiting(self._words)
            self.ready = self._words or self._load.model.words
            return self.ready

    def joining(self, words: Sequence[str], listed: WordList) -> list[int]:
        """For each word, the least count at which it is likelier than any way of cutting it."""
        own, paths = self._load.model.weigh(words, listed)
        least = np.maximum(np.floor(np.exp(paths) * listed.total * (1 + 1e-12)) + 1, own)
        return np.ceil(least / self._scale).astype(np.int64).tolist()

    def parting(self, pieces: Sequence[str]) -> int:
        """The greatest count at which a word is less likely than these pieces, up to its own."""
        if _has_other_form("".join(pieces)):
            return 0
        listed = self.word_list()
        *counts, own = self._load.model.weigh([*pieces, "".join(pieces)], listed)[0].tolist()
        total = max(listed.total, 1)
        most = math.prod(max(count, 1) / total for count in counts) * total
        return int(min(most, own) / self._scale)

    @cached_property
    def _scale(self) -> float:
        """What a count of 1 is in the model's word list."""
        own = sum((self.main or {}).values())
        return max(self._load.model.words.total / own, 1.0) if own else 1.0

    @cached_property
    def _listed(self) -> dict[str, int]:
        own = self.main or {word: count for word, count, _ in self._load.model.listed}
        return with_prefixes(own)

    def _all(self) -> Mapping[str, int]:
        self.word_list()
        return ChainMap(self._users, self._listed, self._prefixes)

    def _given(self) -> dict[str, int | None]:
        with self._lock:
            return {**self._users, **self._waiting}

    def _with_main(self) -> WordList:
        """A main dictionary's word is the user's if it is far commoner than in the model."""
        listed = self._load.model.words.copy()
        if self.main:
            words, counts = list(self.main), self._scaled(list(self.main.values()))
            own = self._load.model.weigh(words, listed)[0]
            is_new = (counts > 2 * own) | (counts == 0)
            listed.add([words[at] for at in is_new.nonzero()[0]], counts[is_new], to_total=False)
        return listed

    def _add_waiting(self, listed: WordList) -> None:
        """Those without a count come last and by length, so that each beats the user's too."""
        waiting, self._waiting = self._waiting, {}

        def turn(word: str) -> int:
            count = waiting[word]
            return len(word) if count is None or (count and _has_other_form(word)) else 0

        for length, group in groupby(sorted(filter(None, waiting), key=turn), turn):
            words = list(group)
            counts = [waiting[word] or 0 for word in words]
            if length:
                counts = list(map(max, counts, self.joining(words, listed)))
            listed.add(words, self._scaled(counts))
            self._users.update(zip(words, counts, strict=True))
            self._prefixes.update(with_prefixes(dict.fromkeys(words, 0)))

    def _scaled(self, counts: Sequence[int]) -> Indices:
        scaled = np.ceil(np.array(counts, float) * self._scale)
        return scaled.clip(max=LARGEST_COUNT).astype(np.int64)


def _has_other_form(word: str) -> bool:
    """Whether a word is listed under another form, such as its simplified one.

    In jieba such a word beats its pieces at any count, as the list lacks those too.
    """
    return normalise(word, simplify=True) != word


def with_prefixes(counts: Mapping[str, int]) -> dict[str, int]:
    """Some counts, and 0 for the start of each word that has none of its own."""
    return {word[:end]: 0 for word in counts for end in range(1, len(word))} | dict(counts)
