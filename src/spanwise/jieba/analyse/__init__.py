"""``jieba.analyse``: a text's keywords, and an analyser for the search engine Whoosh."""

from typing import Any

from spanwise.jieba.analyse.textrank import TextRank
from spanwise.jieba.analyse.tfidf import TFIDF
from spanwise.jieba.files import Path

__all__ = [
    "TFIDF",
    "TextRank",
    "default_textrank",
    "default_tfidf",
    "extract_tags",
    "set_idf_path",
    "set_stop_words",
    "textrank",
    "tfidf",
]

default_tfidf, default_textrank = TFIDF(), TextRank()
extract_tags = default_tfidf.extract_tags
set_idf_path = default_tfidf.set_idf_path
# As in jieba, these two functions hide the modules of their names.
tfidf = default_tfidf.extract_tags
textrank = default_textrank.extract_tags


def set_stop_words(stop_words_path: Path) -> None:
    """Keep a file's words, one on each line, out of the keywords of both methods."""
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)


def __getattr__(name: str) -> Any:
    if name != "ChineseAnalyzer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from spanwise.jieba.analyse.analyzer import ChineseAnalyzer  # it needs Whoosh

    return ChineseAnalyzer
