"""``Tokenizer``: jieba's ways of cutting, and a user's words."""

import io
import math
import threading
from collections.abc import Iterable, Iterator
from itertools import pairwise
from os import PathLike, fspath
from typing import IO, Any

from spanwise.errors import DataError, Source
from spanwise.formats.lines import read_lines
from spanwise.jieba.engine import Place, engine
from spanwise.jieba.overlapping import Overlapping
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.entries import CERTAIN_COUNT, Entry
from spanwise.rules.files import parse_entries
from spanwise.text.units import split_units

Text = str | bytes
Path = str | PathLike[str]


class Tokenizer:
    """Has its own user words, and starts with those of the file ``dictionary``.

    ``HMM`` and ``use_paddle`` have no effect anywhere, as the model always finds new words.
    """

    def __init__(self, dictionary: Path | None = None) -> None:
        self.user_word_tag_tab: dict[str, str] = {}
        self._entries: dict[str, Entry] = {}
        self._compiled: Dictionary | None = None
        self._lock = threading.Lock()
        if dictionary is not None:
            self.load_userdict(dictionary)

    def __reduce__(self) -> tuple[Any, ...]:
        words = {"user_word_tag_tab": self.user_word_tag_tab, "_entries": self._entries}
        return Tokenizer, (), words

    def initialize(self, dictionary: Path | None = None) -> None:
        """Load the model now, and not at the first text."""
        if dictionary is not None:
            self.set_dictionary(dictionary)
        self.lcut("中文")

    def cut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        """The words, with each character of whitespace between them. They join into the text.

        With ``cut_all``, every word that the model thinks possible, and so some that overlap.
        """
        yield from self.lcut(sentence, cut_all)

    def lcut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """``cut``, as a list."""
        text = decoded(sentence)
        if cut_all:
            return [text[start:end] for start, end in self._overlapping(text).full()]
        return [text[start:end] for start, end in pairwise(self._edges(text))]

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        """The words of ``cut``, each after the other likely words that start inside it."""
        yield from self.lcut_for_search(sentence)

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        """``cut_for_search``, as a list."""
        text = decoded(sentence)
        return [text[start:end] for start, end in self._overlapping(text).search()]

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Each word of ``cut`` with its start and end, or in the mode ``search`` those of that."""
        if not isinstance(text := unicode_sentence, str):
            raise ValueError(f"tokenize takes a str, not {type(text).__name__}. Decode it first.")
        places: Iterable[Place]
        places = (
            pairwise(self._edges(text)) if mode == "default" else self._overlapping(text).search()
        )
        for start, end in places:
            yield text[start:end], start, end

    def load_userdict(self, f: Path | IO[str] | IO[bytes]) -> None:
        """Add the lines ``word [count] [tag]`` of a UTF-8 file, which may be open already."""
        for entry in list(parse_entries(_lines(f), "jieba")):
            assert isinstance(entry, Entry)
            self._add(entry)

    def set_dictionary(self, dictionary_path: Path) -> None:
        """Replace all the user's words by a file's. The model's own word list stays."""
        other = Tokenizer(dictionary_path)
        with self._lock:
            self._entries, self._compiled = other._entries, None
            self.user_word_tag_tab.clear()
            self.user_word_tag_tab.update(other.user_word_tag_tab)

    def add_word(self, word: Text, freq: int | None = None, tag: str | None = None) -> None:
        """Without ``freq`` the word is always cut out. With it, that is evidence for the word."""
        text, count = decoded(word).strip(), None if freq is None else int(freq)
        if text and count == 0:
            self._add(Entry(text, weight=-math.inf))
        elif text:
            self._add(Entry(text, tag or None, count=count))

    def del_word(self, word: Text) -> None:
        """Never give this word, unless it cannot be cut."""
        self.add_word(word, 0)

    def suggest_freq(self, segment: Text | Iterable[Text], tune: bool = False) -> int:
        """The count at which a word is always cut out, or at which several pieces never join.

        With ``tune``, the word is added with that count.
        """
        if isinstance(segment, str | bytes):
            word, count = decoded(segment), CERTAIN_COUNT
        else:
            word, count = "".join(map(decoded, segment)), 0
        if tune:
            self.add_word(word, count)
        return count

    def _add(self, entry: Entry) -> None:
        """Tags are kept apart, so that they have no say in where a text is cut.

        As in jieba, an invisible word has no effect, and one unit cannot be denied to be a word.
        """
        units = len(list(split_units(entry.text, "characters", whole_runs=True)))
        plain = Entry(entry.text, None, entry.weight, count=entry.count, source=entry.source)
        with self._lock:
            self._entries[entry.text], self._compiled = plain, None
            if units <= (entry.weight < 0):
                del self._entries[entry.text]
            if entry.label:
                self.user_word_tag_tab[entry.text] = entry.label

    def _dictionary(self) -> Dictionary | None:
        if (compiled := self._compiled) is None and self._entries:
            with self._lock:
                compiled = self._compiled = self._compiled or Dictionary(self._entries.values())
        return compiled

    def _edges(self, text: str) -> list[int]:
        return engine().edges(text, self._dictionary())

    def _overlapping(self, text: str) -> Overlapping:
        pieces = list(pairwise(self._edges(text)))
        return Overlapping(pieces, engine().possible_words(text, self._dictionary()))


def decoded(text: Text) -> str:
    """Bytes are UTF-8."""
    if isinstance(text, str):
        return text
    if not isinstance(text, bytes):
        raise TypeError(f"Expected one string, not {type(text).__name__}.")
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        remedy = "Decode them first, as in text.decode('gb18030')."
        raise DataError(f"These bytes are not UTF-8 at byte {error.start}. {remedy}") from None


def _lines(file: Path | IO[str] | IO[bytes]) -> Iterator[tuple[str, Source]]:
    if isinstance(file, str | PathLike):
        yield from read_lines(fspath(file), "utf-8")
        return
    name = str(getattr(file, "name", "the dictionary"))
    content = io.StringIO(decoded(file.read()).removeprefix("\ufeff"), newline=None)
    yield from ((line.rstrip("\n"), Source(name, at)) for at, line in enumerate(content, 1))


dt = Tokenizer()
"""The tokenizer behind the module's functions."""
