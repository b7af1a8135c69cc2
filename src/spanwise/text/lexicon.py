"""A word list that a network consults, and the places where its words occur in a sentence."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import ahocorasick
import numpy as np
from numpy.typing import NDArray

from spanwise.text.subwords import Indices

LONGEST_WORD = 8
"""In units. Longer entries never match."""
FREQUENCY_BUCKETS = 16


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

    def match(self, forms: Sequence[str]) -> Indices:
        """``rows[i, w]``: the row of the word over units ``[i, i + w + 1)``, or 0."""
        lower = [form.lower() for form in forms]
        gap = len(self.joiner)
        edges = list(accumulate((len(form) + gap for form in lower), initial=0))
        unit_at = {edge: unit for unit, edge in enumerate(edges)}
        rows = np.zeros((len(forms), LONGEST_WORD), np.int64)
        for last, row in self._automaton.iter(self.joiner.join(lower)):
            start = unit_at.get(last + 1 - len(self.words[row - 1]))
            end = unit_at.get(last + 1 + gap)
            if start is not None and end is not None and end - start <= LONGEST_WORD:
                rows[start, end - start - 1] = row
        return rows

    def learning(self, sentences: Iterable[Sequence[str]], *, min_count: int) -> "Lexicon":
        """A copy in which the words that these sentences use often come first, and are learnt."""
        counts = Counter(row for forms in sentences for row in self.match(forms).flat if row)
        often = {int(row) - 1 for row, count in counts.items() if count >= min_count}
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
    def _automaton(self) -> ahocorasick.Automaton:
        automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for row, word in enumerate(self.words, 1):
            automaton.add_word(word, row)
        automaton.make_automaton()
        return automaton
