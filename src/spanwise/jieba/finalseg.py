"""``jieba.finalseg``, with which jieba finds the words that it does not list."""

from collections.abc import Iterator

from spanwise.jieba.files import Text
from spanwise.jieba.tokenizer import Tokenizer, dt

Force_Split_Words: set[str] = set()
_PLAIN = Tokenizer()


def add_force_split(word: str) -> None:
    """Have ``cut`` give this word's characters one by one, and delete it from the user's words."""
    Force_Split_Words.add(word)
    dt.del_word(word)


def cut(sentence: Text) -> Iterator[str]:
    """The model's own words, without the user's."""
    for word in _PLAIN.cut(sentence):
        yield from word if word in Force_Split_Words else [word]
