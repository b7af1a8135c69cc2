"""A table model while it learns."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spanwise.backends.tables.features import SCALE
from spanwise.backends.tables.learning import Learner, learn
from spanwise.backends.tables.model import Tables
from spanwise.backends.tables.path import FIRST_WORD
from spanwise.backends.tables.sheet import ROW, WIDEST, Scratch
from spanwise.backends.tables.units import CHARACTERS, marked
from spanwise.backends.tables.word_list import LARGEST_COUNT, TAGS, WordList
from spanwise.jit.arrays import Array, Ids
from spanwise.text.normalise import normalise

_SPAN_RATE, _UNIT_RATE, _LABEL_RATE = 0.03, 0.1, 0.2
_UNIT_CLAIM, _LABEL_CLAIM = 1.0, 0.3
_UNIT_ROWS, _LABEL_ROWS = 2**19, 2**16
"""The most rows of each table. With little data they have fewer."""
_LEAST_UNIT_WEIGHT, _LEAST_LABEL_WEIGHT = 1, 4
"""In steps of ``SCALE``, what a row needs in some cell to be kept after an epoch."""
_FIRST_SQUARE = 0.1
_FEWEST_USES = 3


class Lesson(NamedTuple):
    """A text, and at each of its characters the label of the word that starts there, or 0.

    Labels count from 1. A word without a known label has -1, and so has whitespace.
    """

    text: str
    answers: Ids

    def words(self) -> Iterator[str]:
        starts = self.answers.nonzero()[0].tolist()
        return map(self.text.__getitem__, map(slice, starts, [*starts[1:], None]))


class TableStudent:
    """``listed`` gives the count and the tag of each word of a list."""

    def __init__(
        self,
        lessons: Sequence[Lesson],
        listed: Mapping[str, tuple[float, str]],
        label_names: Sequence[str],
    ) -> None:
        self._lessons = [(marked(each.text), each.answers) for each in lessons]
        self._tables = tables = _untaught(_with_new_words(listed, lessons), label_names)
        self._words = WordList.of(tables.lines, tables.counts, tables.tags)
        most = 2 ** math.ceil(math.log2(sum(len(each.text) for each in lessons) + 2**12))
        cells = ROW * math.ceil((len(label_names) + 1) / ROW)
        self._spans = _learner((FIRST_WORD + len(tables.counts) + 1,), _SPAN_RATE, 0.0)
        self._units = _learner((min(2 * most, _UNIT_ROWS), ROW), _UNIT_RATE, _UNIT_CLAIM)
        self._labels = _learner((min(most, _LABEL_ROWS), cells), _LABEL_RATE, _LABEL_CLAIM)
        self._scratch = Scratch()

    def epoch(self, chance: random.Random) -> None:
        """Learn each lesson once, and then free the rows that have stayed small."""
        words, errors = self._words, np.zeros(self._labels.weights.shape[1], np.float32)
        count = len(self._tables.label_names)
        learners = self._spans, self._units, self._labels
        model = CHARACTERS.values, words.entries, words.log_total, *learners, count
        for points, answers in chance.sample(self._lessons, len(self._lessons)):
            memory = self._scratch.memory(len(points))
            learn(points, answers, *model, chance.getrandbits(62), *memory, errors)
        floors = (self._units, _LEAST_UNIT_WEIGHT), (self._labels, _LEAST_LABEL_WEIGHT)
        for learner, least in floors:
            is_small = np.abs(learner.weights[:, 1:]).max(axis=1) < least
            learner.weights[is_small], learner.squares[is_small] = 0, _FIRST_SQUARE

    def tables(self) -> Tables:
        """What has been learnt so far."""
        spans = _in_bytes(self._spans.weights / SCALE)
        units, labels = _in_bytes(self._units.weights), _in_bytes(self._labels.weights)
        return replace(self._tables, spans=spans, units=units, labels=labels)


def _learner(shape: tuple[int, ...], rate: float, claim: float) -> Learner:
    return Learner(
        np.zeros(shape, np.float32), np.full(shape, _FIRST_SQUARE, np.float32), rate, claim
    )


def _in_bytes(weights: Array) -> Array:
    return weights.round().clip(-128, 127).astype(np.int8)


def _with_new_words(
    listed: Mapping[str, tuple[float, str]], lessons: Iterable[Lesson]
) -> dict[str, tuple[float, str]]:
    """The list, and without a count each word that the lessons have several times."""
    forms = Counter[str]()
    for word, count in Counter(word for lesson in lessons for word in lesson.words()).items():
        forms[normalise(word, simplify=True)] += count
    often = (form for form, count in forms.items() if count >= _FEWEST_USES and form.isalpha())
    return {form: (0.0, "") for form in often if len(form) <= WIDEST} | dict(listed)


def _untaught(listed: Mapping[str, tuple[float, str]], label_names: Sequence[str]) -> Tables:
    words = sorted(listed)
    common = Counter(tag for _, tag in listed.values() if tag).most_common(TAGS - 1)
    numbers = {tag: number for number, tag in enumerate(["", *dict(common)])}
    lines = "".join(f"{word}\n" for word in words).encode("utf-16-le", "surrogatepass")
    counts, nothing = np.array([listed[word][0] for word in words]), np.empty(0, np.int8)
    return Tables(
        words=np.frombuffer(lines, np.uint16),
        counts=counts.clip(0, LARGEST_COUNT).astype(np.int32),
        tags=np.array([numbers.get(listed[word][1], 0) for word in words], np.uint8),
        tag_names=np.array(list(numbers)),
        spans=nothing,
        units=nothing,
        labels=nothing,
        label_names=np.array(label_names, str),
    )
