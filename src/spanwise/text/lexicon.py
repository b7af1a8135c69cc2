"""A word list that a network consults, and the places where its words occur in a sentence."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Ids, Indices
from spanwise.jit.tracing import Tensor, Value, Variable, loop, minimum, traced, where
from spanwise.text import hashing
from spanwise.text.concatenation import JoinedTexts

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
        self.table = hashing.HashTable.of(keys, self.rows)

    @property
    def stored(self) -> dict[str, NDArray[Any]]:
        """The constructor's arrays."""
        are_in_order = np.array_equal(self.rows, np.arange(1, len(self.keys) + 1))
        return {"keys": self.keys} | ({} if are_in_order else {"rows": self.rows})

    def find(
        self, joined: JoinedTexts, units: Indices, lengths: Indices, *, simplify: bool, apart: bool
    ) -> Ids:
        """``rows[b, i, w]``: the row of the word over ``units[b, i : i + w + 1]``, or 0.

        With ``apart``, no word runs over whitespace.
        """
        points, ends = joined.folded(simplify)
        rows = np.zeros((*units.shape, LONGEST_WORD), np.int32)
        room = np.empty((2, units.shape[1] * LONGEST_WORD), np.int64)
        text = points, joined.starts, ends, joined.chunks
        find_words(self.table, bool(self.joiner), apart, *text, units, lengths, room, rows)
        return rows


@traced
def find_words(
    table: hashing.HashTable,
    spaced: Value,  # whether a word has a space between each two units
    apart: Value,
    points: Tensor,
    starts: Tensor,
    ends: Tensor,
    chunks: Tensor,
    units: Tensor,
    lengths: Tensor,
    room: Tensor,
    rows: Tensor,
) -> None:
    for item in loop(lengths.shape[0]):
        probes = hashing.Probes(table, room)
        for i in loop(lengths[item]):
            first, most = units[item, i], minimum(lengths[item] - i, LONGEST_WORD)
            key, width = Variable(int(hashing.EMPTY)), Variable(1)
            for extra in loop(1, where(apart, most, 1)):
                width += chunks[first + extra] == chunks[first]
            for extra in loop(where(apart, width, most)):
                key.set(where(spaced & (extra > 0), hashing.mixed(key, ord(" ")), key))
                for at in loop(starts[first + extra], ends[first + extra]):
                    key.set(hashing.mixed(key, points[at]))
                probes.add(key, i * LONGEST_WORD + extra)
        probes.write(rows.part(item))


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

    def match(self, forms: Sequence[str]) -> Ids:
        """``rows[i, w]``: the row of the word over the forms ``[i, i + w + 1)``, or 0."""
        joined = JoinedTexts(forms)
        joined.cut(joined.origins[:-1], joined.origins[1:] - 1)
        units, lengths = np.arange(len(forms))[None], joined.bounds[-1:]
        return self.index.find(joined, units, lengths, simplify=False, apart=False)[0]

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
        keys = hashing.hashes(self.words)
        order = keys.argsort()
        return WordIndex(keys[order], order + 1, self.joiner)
