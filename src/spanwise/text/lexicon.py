"""A word list that a network consults, and the places where its words occur in a sentence."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Indices
from spanwise.text import hashing
from spanwise.text.code_points import Points, code_points
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.normalise import fold

Rows = NDArray[np.int32]

LONGEST_WORD = 8
"""In units. Longer entries never match."""
FREQUENCY_BUCKETS = 16


class WordIndex:
    """All that tagging needs of a lexicon: its words' sorted hashes, and the row of each.

    Without ``rows``, they count from 1 in the order of the hashes.
    """

    def __init__(self, keys: hashing.Keys, rows: NDArray[Any] | None, joiner: str) -> None:
        self.keys, self.joiner = keys, joiner
        self.rows = np.arange(1, len(keys) + 1) if rows is None else rows
        self.tables = keys, hashing.bucket_table(keys), self.rows.astype(np.uint32)

    @property
    def stored(self) -> dict[str, NDArray[Any]]:
        """The constructor's arrays."""
        are_in_order = np.array_equal(self.rows, np.arange(1, len(self.keys) + 1))
        return {"keys": self.keys} | ({} if are_in_order else {"rows": self.rows})

    def find(
        self, folded: Points, starts: Indices, ends: Indices, firsts: Indices, lengths: Indices
    ) -> Rows:
        """``rows[b, i, w]``: the row of the word over units ``[i, i + w + 1)`` of a run, or 0."""
        units = folded, starts, ends, firsts, lengths
        return hashing.find(*units, bool(self.joiner), LONGEST_WORD, *self.tables)


@dataclass(frozen=True)
class Lexicon:
    """Normalised words, whose rows count from 1: row 0 means "no word".

    A word is its units in lower case, joined by ``joiner``. The first ``learnt`` words have an
    embedding of their own; the rest are known by length, frequency bucket, tag and given vector.
    The vectors are stored with a model's weights, so a loaded lexicon has only their size.
    """

    words: list[str]
    buckets: list[int]
    tags: list[str]
    joiner: str
    learnt: int = 0
    vector_size: int = 0
    vectors: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)

    @property
    def stored(self) -> str:
        """The constructor's arguments, less the vectors, as JSON."""
        names = ("words", "buckets", "tags", "joiner", "learnt", "vector_size")
        fields = {name: getattr(self, name) for name in names}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    def match(self, forms: Sequence[str]) -> Rows:
        """``rows[i, w]``: the row of the word over the forms ``[i, i + w + 1)``, or 0."""
        joined = JoinedTexts([fold(form) for form in forms])
        joined.cut(joined.origins[:-1], joined.origins[1:] - 1)
        units = joined.points, joined.starts, joined.ends
        return self.index.find(*units, joined.bounds[:1], joined.bounds[-1:])[0]

    def learning(self, sentences: Iterable[Sequence[str]], *, min_count: int) -> "Lexicon":
        """A copy in which the words that these sentences use often come first, and are learnt."""
        counts = Counter[int]()
        for rows in map(self.match, sentences):
            counts.update(rows[rows > 0].tolist())
        often = {row - 1 for row, count in counts.items() if count >= min_count}
        order = sorted(range(len(self.words)), key=lambda index: index not in often)
        return Lexicon(
            words=[self.words[index] for index in order],
            buckets=[self.buckets[index] for index in order],
            tags=[self.tags[index] for index in order],
            joiner=self.joiner,
            learnt=len(often),
            vector_size=self.vector_size,
            vectors=None if self.vectors is None else self.vectors[order],
        )

    def lengths(self) -> list[int]:
        """Each word's length in characters, or in words where units are joined by spaces."""
        return [word.count(" ") + 1 if self.joiner else len(word) for word in self.words]

    @cached_property
    def index(self) -> WordIndex:
        sizes = np.fromiter(map(len, self.words), np.int64, len(self.words))
        keys = hashing.hashes(code_points("".join(self.words)), sizes)
        order = keys.argsort()
        return WordIndex(keys[order], order + 1, self.joiner)
