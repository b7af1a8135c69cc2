"""jieba's functions, answered by the tables of ``zh``: ``import spanwise.jieba as jieba``."""

import logging
import os
import re

from spanwise.jieba import analyse, finalseg, posseg
from spanwise.jieba.files import strdecode
from spanwise.jieba.tokenizer import Tokenizer, dt

__all__ = [
    "Tokenizer",
    "add_word",
    "analyse",
    "calc",
    "cut",
    "cut_for_search",
    "default_logger",
    "del_word",
    "disable_parallel",
    "dt",
    "enable_parallel",
    "finalseg",
    "get_DAG",
    "get_FREQ",
    "get_dict_file",
    "initialize",
    "lcut",
    "lcut_for_search",
    "load_userdict",
    "posseg",
    "setLogLevel",
    "set_dictionary",
    "strdecode",
    "suggest_freq",
    "tokenize",
    "user_word_tag_tab",
]

add_word = dt.add_word
calc = dt.calc
cut = dt.cut
cut_for_search = dt.cut_for_search
del_word = dt.del_word
get_DAG = dt.get_DAG
get_dict_file = dt.get_dict_file
initialize = dt.initialize
lcut = dt.lcut
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab
default_logger = logging.getLogger("spanwise")

# Programs read and set these in jieba. Nothing here depends on them.
__version__ = "0.42.1"
DEFAULT_DICT, DEFAULT_DICT_NAME, pool = None, "dict.txt", None
log_console = logging.StreamHandler()
re_eng = re.compile("[A-Za-z0-9]")
re_han_default = re.compile("([-%#&+._A-Za-z0-9\u4e00-\u9fd5]+)")
re_skip_default = re.compile(r"(\r\n|\s)")
re_userdict = re.compile("^(.+?)( [0-9]+)?( [a-z]+)?$")


def get_FREQ(k: str, d: int | None = None) -> int | None:
    """A word's count, 0 if it only starts other words, and otherwise ``d``."""
    return dt.FREQ.get(k, d)


def enable_parallel(processnum: int | None = None) -> None:
    """Cut each long text with this many threads, or with one for each core."""
    if processnum is not None and processnum < 1:
        raise ValueError(f"processnum is {processnum}. Give 1 or more.")
    dt.threads = processnum or os.cpu_count() or 1


def disable_parallel() -> None:
    """Cut each text in the thread that asks for it."""
    dt.threads = 1


def enable_paddle() -> None:
    """Has no effect, like ``use_paddle``: the one model answers every call."""


def setLogLevel(log_level: int | str) -> None:
    """Set the level of the logger ``spanwise``."""
    default_logger.setLevel(log_level)
