"""jieba's functions, answered by the bundled ``zh`` model: ``import spanwise.jieba as jieba``."""

import logging

from spanwise.jieba import posseg
from spanwise.jieba.tokenizer import Tokenizer, dt

__all__ = [
    "Tokenizer",
    "add_word",
    "cut",
    "cut_for_search",
    "del_word",
    "dt",
    "initialize",
    "lcut",
    "lcut_for_search",
    "load_userdict",
    "posseg",
    "setLogLevel",
    "set_dictionary",
    "suggest_freq",
    "tokenize",
    "user_word_tag_tab",
]

add_word = dt.add_word
cut = dt.cut
cut_for_search = dt.cut_for_search
del_word = dt.del_word
initialize = dt.initialize
lcut = dt.lcut
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab


def setLogLevel(log_level: int | str) -> None:
    """Set the level of the logger ``spanwise``."""
    logging.getLogger("spanwise").setLevel(log_level)
