"""An analyser of Chinese text for the search engine Whoosh."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from spanwise.extras import require
from spanwise.jieba.analyse import stop_words
from spanwise.jieba.tokenizer import dt

try:
    from whoosh import analysis
    from whoosh.lang.porter import stem
except ImportError:
    require("whoosh", "ChineseAnalyzer", "whoosh")
    raise

STOP_WORDS = frozenset(word for word in stop_words.STOP_WORDS if word.isascii()) | set("a的了和")


class ChineseTokenizer(analysis.Tokenizer):  # type: ignore[misc]
    """Indexes the words of search mode, and looks for the plain words of a query.

    So a query finds a text even if the two have other likely words around those.
    """

    def __call__(self, text: str, mode: str = "", **options: Any) -> Iterator[Any]:
        token = analysis.Token(mode=mode)
        for word, start, end in dt.tokenize(text, "default" if mode == "query" else "search"):
            if any(map(str.isalnum, word)):
                token.original = token.text = word
                token.pos = token.startchar = start
                token.endchar = end
                yield token


def ChineseAnalyzer(
    stoplist: Collection[str] | None = STOP_WORDS,
    minsize: int = 1,
    stemfn: Callable[[str], str] = stem,
    cachesize: int = 50000,
) -> Any:
    """Words in lower case, without stop words, and with the stems of English ones."""
    stopping = analysis.StopFilter(stoplist=stoplist, minsize=minsize)
    stemming = analysis.StemFilter(stemfn=stemfn, cachesize=cachesize)
    return ChineseTokenizer() | analysis.LowercaseFilter() | stopping | stemming
