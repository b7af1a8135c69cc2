"""A table model's weights, its file, and the calls that cut a text with it."""

import re
from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from spanwise.backends.tables import kernels
from spanwise.backends.tables.features import SCALE
from spanwise.backends.tables.sheet import WIDEST, Memory, Scratch
from spanwise.backends.tables.units import CHARACTERS, marked
from spanwise.backends.tables.word_list import WordList, joined_words
from spanwise.jit.arrays import Array, Doubles, Indices, Singles
from spanwise.text.code_points import code_points

PASSAGE_SIZE = 4096
_PASSAGE = re.compile(rf".{{1,{PASSAGE_SIZE}}}[^\n。！？]*.?", re.DOTALL)
_NEGLIGIBLE = 1e-5


@dataclass(frozen=True)
class Tables:
    """All that a table model stores. Weights are bytes, in steps of ``features.SCALE``."""

    words: Array
    """The word list in UTF-16, with a line feed after each word."""
    counts: Array
    """Each word's count, which is 0 for one that was learnt from text."""
    tags: Array
    """Each word's tag, as its place in ``tag_names``."""
    tag_names: Array
    spans: Array
    """The weights of whole spans. See ``path.FIRST_WORD``."""
    units: Array
    """The rows of the features of units."""
    labels: Array
    """The rows of the features of words, with a cell for each of ``label_names``."""
    label_names: Array

    def write(self, path: Path) -> None:
        np.savez_compressed(path, **{each.name: getattr(self, each.name) for each in fields(self)})

    @property
    def lines(self) -> str:
        """The word list as text."""
        return self.words.tobytes().decode("utf-16-le", "surrogatepass")


class TableModel:
    """Cuts a text into pieces that cover it, whitespace included. Threads may share one.

    Each call takes a word list, which is the model's own ``words`` or a user's copy of them. Memory
    grows with a text, so give a long one in ``passages``.
    """

    def __init__(self, tables: Tables) -> None:
        self.tables, self._scratch = tables, Scratch()
        self.words = WordList.of(tables.lines, tables.counts, tables.tags)
        self._spans, self._units = tables.spans * np.float32(SCALE), tables.units
        self._names: list[str] = tables.label_names.tolist()

    @classmethod
    def read(cls, path: Path) -> "TableModel":
        with np.load(path) as stored:
            return cls(Tables(*(stored[field.name] for field in fields(Tables))))

    def __reduce__(self) -> tuple[object, ...]:
        return TableModel, (self.tables,)

    def cut(
        self, text: str, words: WordList, mode: int = kernels.BEST, memory: Memory | None = None
    ) -> list[str]:
        """The pieces of a text that is not empty, or in another mode more words, which overlap."""
        memory = memory or self._scratch.memory(len(text))
        if "\0" in text:
            offsets = self._run(text, words, memory, mode, 0).reshape(-1, 2).tolist()
            return [text[start:end] for start, end in offsets]
        # Splitting one string makes the list several times sooner than slicing the text would.
        joined = self._run(text, words, memory, mode, 1)
        return utf_32_le_decode(joined.data[:-1], "surrogatepass", True)[0].split("\0")

    def located(
        self, text: str, words: WordList, mode: int = kernels.BEST
    ) -> Iterator[tuple[str, int, int]]:
        """Each word of ``cut`` with its start and its end, in a text of any length."""
        for passage in _PASSAGE.finditer(text):
            memory = self._scratch.memory(len(passage[0]))
            offsets = self._run(passage[0], words, memory, mode, 0) + np.int64(passage.start())
            starts, ends = offsets.reshape(-1, 2).T.tolist()
            for start, end in zip(starts, ends, strict=True):
                yield text[start:end], start, end

    def labelled(self, text: str, words: WordList, blank: str) -> tuple[list[str], list[str]]:
        """The pieces and their labels. Whitespace, and a word without a label, has ``blank``."""
        memory, names = self._scratch.memory(len(text)), [blank, *self._names]
        pieces = self.cut(text, words, kernels.BEST, memory)
        found = np.empty(len(pieces), np.int32)
        kernels.label_words(words.entries, self.tables.labels, len(self._names), *memory, found)
        return pieces, [names[number] or blank for number in found.tolist()]

    def spans(self, text: str) -> tuple[Indices, Singles]:
        """The offsets [S, 2] of the words that a text may have, and their scores [S, labels].

        The score of an analysis is its log probability, less that of its whitespace.
        """
        words, table, most = self.words, self.tables.labels, WIDEST * len(text)
        places, scores = np.empty((most, 2), np.int64), np.empty((most, table.shape[1]), np.float32)
        model = words.entries, words.log_total, self._spans, self._units, table
        memory = self._scratch.memory(len(text))
        size = kernels.list_spans(
            marked(text), CHARACTERS.values, *model, *memory, _NEGLIGIBLE, places, scores
        )
        labels = scores[:size, 1 : 1 + len(self._names)]
        labels -= np.logaddexp.reduce(labels, axis=1, keepdims=True)
        return places[:size], np.log(scores[:size, :1]) + labels

    def weigh(self, texts: Sequence[str], words: WordList) -> tuple[Indices, Doubles]:
        """Each text's count as a word, and the log probability of the likeliest path through it."""
        joined, ends = joined_words(texts)
        counts, paths = np.zeros(len(texts), np.int64), np.zeros(len(texts))
        memory = self._scratch.memory(max(map(len, texts), default=0))
        model = CHARACTERS.values, words.entries, words.log_total, self._spans
        if not kernels.weigh(code_points(joined), ends, *model, *memory, counts, paths):
            kernels.weigh(marked(joined), ends, *model, *memory, counts, paths)
        return counts, paths

    @cached_property
    def listed(self) -> list[tuple[str, int, str]]:
        """Each word that has a count, with that and its tag."""
        tables = self.tables
        tags = map(tables.tag_names.tolist().__getitem__, tables.tags.tolist())
        rows = zip(tables.lines.split("\n"), tables.counts.tolist(), tags, strict=False)
        return [row for row in rows if row[1]]

    def _run(self, text: str, words: WordList, memory: Memory, mode: int, as_text: int) -> Array:
        points = np.frombuffer(utf_32_le_encode(text, "surrogatepass")[0], np.uint32)
        output = self._scratch.output
        while True:
            size = kernels.cut(
                points,
                CHARACTERS.values,
                words.entries,
                words.log_total,
                self._spans,
                self._units,
                *memory,
                mode,
                as_text,
                output,
            )
            if size == kernels.REFUSED:
                points = marked(text)
            elif size > len(output):
                output = np.empty(size, np.uint32)
            else:
                return output[:size]


def passages(text: str) -> list[str]:
    """A long text in parts that end with a line or a sentence, so that memory stays small."""
    return _PASSAGE.findall(text)
