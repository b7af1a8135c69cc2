"""``Tokenizer``: jieba's ways of cutting, and a user's words."""

import io
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain
from typing import IO, Any, TypeVar

from spanwise.backends.tables.kernels import BEST, FULL, SEARCH
from spanwise.backends.tables.model import PASSAGE_SIZE, TableModel, passages
from spanwise.backends.tables.word_list import WordList
from spanwise.jieba.counts import Counts, with_prefixes
from spanwise.jieba.files import Lines, Path, Text, read_words, strdecode
from spanwise.jieba.loading import Loader

Result = TypeVar("Result")


class Tokenizer:
    """Cuts with its own user words. ``dictionary`` is a file as ``set_dictionary`` takes it.

    ``model`` is the folder of another table model. ``HMM`` and ``use_paddle`` have no effect
    anywhere, as the model always finds new words.
    """

    def __init__(self, dictionary: Path | None = None, *, model: Path | None = None) -> None:
        self._load = Loader(model)
        self._counts = Counts(self._load, None)
        self.user_word_tag_tab: dict[str, str] = {}
        self.dictionary: str | None = None
        self.threads, self.initialized = 1, False
        self.lock = threading.RLock()
        self.tmp_dir = self.cache_file = None  # jieba's, for a cache that is not needed here
        if dictionary:
            self.set_dictionary(dictionary)

    def __repr__(self) -> str:
        return f"<Tokenizer dictionary={self.dictionary!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (), {name: value for name, value in vars(self).items() if name != "lock"}

    @property
    def FREQ(self) -> MutableMapping[str, int]:
        """Each word's count, and 0 for the start of one. To set a count adds the word."""
        return self._counts

    @FREQ.setter
    def FREQ(self, counts: Mapping[str, int]) -> None:
        self._counts = Counts(self._load, {word: count for word, count in counts.items() if count})

    @property
    def total(self) -> int:
        """The sum of the words' counts. It follows from them, so to set it has no effect."""
        return self._counts.total

    @total.setter
    def total(self, total: int) -> None:
        pass

    def initialize(self, dictionary: Path | None = None) -> None:
        """Load the model now, and not at the first text."""
        if dictionary and os.path.abspath(dictionary) != self.dictionary:  # noqa: PTH100
            self.set_dictionary(dictionary)
        self.lcut("中文")
        self.initialized = True

    def check_initialized(self) -> None:
        """The same as ``initialize()``."""
        self.initialize()

    def cut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        """The words, with each character of whitespace between them. They join into the text.

        With ``cut_all``, every listed word too, and so some that overlap.
        """
        yield from self.lcut(sentence, cut_all)

    def lcut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """``cut``, as a list."""
        return self.by_passage(TableModel.cut, sentence, FULL if cut_all else BEST)

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        """The words of ``cut``, each after the listed words in it and the other likely ones."""
        yield from self.lcut_for_search(sentence)

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        """``cut_for_search``, as a list."""
        return self.by_passage(TableModel.cut, sentence, SEARCH)

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Each word of ``cut`` with its start and end, or in the mode ``search`` those of that."""
        if not isinstance(unicode_sentence, str):
            kind = type(unicode_sentence).__name__
            raise ValueError(f"tokenize takes a str, not {kind}. Decode it first.")
        if mode == "default":
            pieces = self.lcut(unicode_sentence)
            edges = [0, *accumulate(map(len, pieces))]
            yield from zip(pieces, edges, edges[1:], strict=False)
        else:
            model, words = self.loaded()
            yield from model.located(unicode_sentence, words, SEARCH)

    def load_userdict(self, f: Lines) -> None:
        """Add the lines ``word [count] [tag]`` of a UTF-8 file, of an open one, or of a list."""
        for word in read_words(f):
            self.add_word(*word)

    def set_dictionary(self, dictionary_path: Path) -> None:
        """Start again with a file's words and counts. The model still knows its own words."""
        words = read_words(dictionary_path)
        counts = Counts(self._load, {text: count for text, count, _ in words if count is not None})
        for text in (text for text, count, _ in words if count is None):
            counts[text] = None
        self._counts, self.dictionary = counts, os.path.abspath(dictionary_path)  # noqa: PTH100
        self.user_word_tag_tab.clear()
        self.user_word_tag_tab.update({text: tag for text, _, tag in words if tag})

    def add_word(self, word: Text, freq: int | str | None = None, tag: str | None = None) -> None:
        """Add a word with a count, or else with the one that ``suggest_freq`` gives."""
        text = strdecode(word).strip()
        self._counts[text] = None if freq is None else int(freq)
        if tag:
            self.user_word_tag_tab[text] = tag

    def del_word(self, word: Text) -> None:
        """Never give this word, unless it cannot be cut."""
        self.add_word(word, 0)

    def suggest_freq(self, segment: Text | Iterable[Text], tune: bool = False) -> int:
        """The count at which a word beats its pieces, or at which several pieces beat their word.

        With ``tune``, the word is added with that count.
        """
        if isinstance(segment, str | bytes):
            word = strdecode(segment)
            (count,) = self._counts.joining([word], self._counts.word_list())
        else:
            pieces = list(map(strdecode, segment))
            word, count = "".join(pieces), self._counts.parting(pieces)
        if tune:
            self.add_word(word, count)
        return count

    def get_DAG(self, sentence: str) -> dict[int, list[int]]:
        """For each offset, those of the last characters of the listed words that start there."""
        counts, graph = self._counts, {}
        for start in range(len(sentence)):
            lasts, last = [], start
            while last < len(sentence) and (word := sentence[start : last + 1]) in counts:
                lasts += [last] * (counts[word] > 0)
                last += 1
            graph[start] = lasts or [start]
        return graph

    def calc(
        self, sentence: str, DAG: dict[int, list[int]], route: dict[int, tuple[float, int]]
    ) -> None:
        """Fill ``route`` with the best path from each offset: its score, and its first step."""
        total, route[len(sentence)] = self.total, (0, 0)
        for start in reversed(range(len(sentence))):
            counts = ((self._counts.get(sentence[start : last + 1]), last) for last in DAG[start])
            route[start] = max(
                (math.log((n or 1) / total) + route[at + 1][0], at) for n, at in counts
            )

    def get_dict_file(self) -> IO[bytes]:
        """The main dictionary or the model's word list, open, with lines ``word count tag``."""
        if self.dictionary is not None:
            return open(self.dictionary, "rb")  # noqa: PTH123 (the caller closes it)
        lines = (f"{word} {count} {tag}\n" for word, count, tag in self._load.model.listed)
        return io.BytesIO("".join(lines).encode())

    @staticmethod
    def gen_pfdict(f: Lines) -> tuple[dict[str, int], int]:
        """A dictionary's counts, with 0 for the starts of its words, and their sum."""
        words = read_words(f)
        counts = {text: count or 0 for text, count, _ in words}
        return with_prefixes(counts), sum(count or 0 for _, count, _ in words)

    def loaded(self) -> tuple[TableModel, WordList]:
        """The model, and the word list with all of the user's words."""
        if (words := self._counts.ready) is None:
            words, self.initialized = self._counts.word_list(), True
        return self._load.model, words

    def by_passage(
        self, function: Callable[..., list[Result]], sentence: Text, *arguments: Any
    ) -> list[Result]:
        """Join the results of ``function(model, passage, word_list, *arguments)`` for a text."""
        text, (model, words) = strdecode(sentence), self.loaded()
        if len(text) <= PASSAGE_SIZE:
            return function(model, text, words, *arguments) if text else []

        def result(passage: str) -> list[Result]:
            return function(model, passage, words, *arguments)

        with ThreadPoolExecutor(self.threads) as pool:
            results = (pool.map if self.threads > 1 else map)(result, passages(text))
            return list(chain.from_iterable(results))


dt = Tokenizer()
"""The tokenizer behind the module's functions."""
