"""``jieba.posseg``: words with the flags of their parts of speech."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spanwise.backends.tables.model import TableModel
from spanwise.backends.tables.word_list import WordList
from spanwise.jieba import tokenizer as _cutting
from spanwise.jieba.files import Lines, Path, Text, read_words
from spanwise.jieba.tokenizer import Tokenizer

__all__ = ["POSTokenizer", "cut", "dt", "initialize", "lcut", "pair"]


@dataclass(unsafe_hash=True)
class pair:
    """A word and its flag. It unpacks into the two, and prints as ``word/flag``."""

    word: str
    flag: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.word, self.flag))

    def __lt__(self, other: "pair") -> bool:
        return self.word < other.word

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def encode(self, arg: str) -> bytes:
        """``word/flag`` in an encoding."""
        return str(self).encode(arg)


class POSTokenizer:
    """Gives flags to the words of a ``Tokenizer``, whose other methods it has too.

    A user's word has its own tag, if it has one.
    """

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __repr__(self) -> str:
        return f"<POSTokenizer tokenizer={self.tokenizer!r}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "tokenizer":
            raise AttributeError(name)
        return getattr(self.tokenizer, name)

    @cached_property
    def _listed_tags(self) -> dict[str, str]:
        return {word: tag for word, _, tag in self.tokenizer.loaded()[0].listed}

    @property
    def word_tag_tab(self) -> ChainMap[str, str]:
        """The tag of each listed word. To set one gives that word the flag in every text."""
        return ChainMap(self.tokenizer.user_word_tag_tab, self._listed_tags)

    def initialize(self, dictionary: Path | None = None) -> None:
        """Load the model now, and not at the first text."""
        self.tokenizer.initialize(dictionary)

    def load_word_tag(self, f: Lines) -> None:
        """Take the tags of a dictionary, and nothing else."""
        self.tokenizer.user_word_tag_tab.update({w: tag for w, _, tag in read_words(f) if tag})

    def makesure_userdict_loaded(self) -> None:
        """Load the model and the user's words now, and not at the next text."""
        self.tokenizer.loaded()

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """The pieces that the tokenizer gives. Whitespace and punctuation have the flag ``x``."""
        yield from self.lcut(sentence)

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """``cut``, as a list."""
        return self.tokenizer.by_passage(_pairs, sentence, self.tokenizer.user_word_tag_tab)


def _pairs(model: TableModel, text: str, words: WordList, tags: dict[str, str]) -> list[pair]:
    pieces, flags = model.labelled(text, words, "x")
    return list(map(pair, pieces, map(tags.get, pieces, flags) if tags else flags))


dt = POSTokenizer(_cutting.dt)
cut = dt.cut
lcut = dt.lcut
initialize = dt.initialize
