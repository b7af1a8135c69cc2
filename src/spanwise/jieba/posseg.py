"""``jieba.posseg``: words with the flags of their parts of speech."""

from collections.abc import Iterator
from dataclasses import dataclass

from spanwise.jieba import tokenizer as _cutting
from spanwise.jieba.engine import engine
from spanwise.jieba.tokenizer import Path, Text, Tokenizer, decoded

__all__ = ["POSTokenizer", "cut", "dt", "initialize", "lcut", "pair"]

_PARTICLES = {"的": "uj", "了": "ul", "着": "uz", "过": "ug", "地": "uv", "得": "ud"}
_OWN_FLAGS = {"u": _PARTICLES | {"著": "uz", "過": "ug"}, "v": {"在": "p"}}
"""For some of the model's flags, the words to which jieba gives another."""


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
    """Gives flags to the words of a ``Tokenizer``. A user's word has its own tag, if it has one."""

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def initialize(self, dictionary: Path | None = None) -> None:
        """Load the model now, and not at the first text."""
        self.tokenizer.initialize(dictionary)

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """The pieces that the tokenizer gives. Whitespace and punctuation have the flag ``x``."""
        text = decoded(sentence)
        for start, end, flag in engine().flagged(text, self.tokenizer._dictionary()):
            word = text[start:end]
            flag = _OWN_FLAGS[flag].get(word, flag) if flag in _OWN_FLAGS else flag
            yield pair(word, self.tokenizer.user_word_tag_tab.get(word, flag))

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """``cut``, as a list."""
        return list(self.cut(sentence))


dt = POSTokenizer(_cutting.dt)
cut = dt.cut
lcut = dt.lcut
initialize = dt.initialize
