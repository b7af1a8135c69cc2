"""Keywords by TF-IDF: words that are common in a text, and rare in others."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from operator import itemgetter
from statistics import median_high
from typing import Any

from spanwise.errors import DataError, Source, quote
from spanwise.jieba import posseg
from spanwise.jieba.analyse import stop_words
from spanwise.jieba.files import Path, Text, filled_lines
from spanwise.jieba.loading import BUNDLED_TABLES
from spanwise.jieba.tokenizer import dt
from spanwise.text.normalise import normalise

DEFAULT_IDF = str(BUNDLED_TABLES.with_name("idf.txt"))


class KeywordExtractor:
    """What both methods share: the words that may be keywords, and the form of the result."""

    STOP_WORDS = set(stop_words.STOP_WORDS)  # noqa: RUF012 (programs add to it, as in jieba)

    def __init__(self) -> None:
        self.stop_words = set(self.STOP_WORDS)

    def set_stop_words(self, stop_words_path: Path) -> None:
        """Add a file's words, one on each line, to the stop words."""
        self.stop_words.update([line.lower() for line, _ in filled_lines(stop_words_path)])

    def is_candidate(self, word: str) -> bool:
        """Whether a word has several characters, and is neither punctuation nor a stop word."""
        if len(word) < 2 or (lower := word.lower()) in self.stop_words:
            return False
        return (
            any(map(str.isalnum, word)) and normalise(lower, simplify=True) not in self.stop_words
        )

    @staticmethod
    def ranked(weights: Mapping[Any, float], top: int | None, with_weights: bool) -> list[Any]:
        """The ``top`` heaviest words, or all of them."""
        heaviest = sorted(weights.items(), key=itemgetter(1), reverse=True)[: top or None]
        return heaviest if with_weights else [word for word, _ in heaviest]


class IDFLoader:
    """The inverse document frequencies of a file with the lines ``word value``."""

    def __init__(self, idf_path: Path | None = None) -> None:
        self.path: Path = ""
        self.idf_freq: dict[str, float] = {}
        self.median_idf = 0.0
        if idf_path:
            self.set_new_path(idf_path)

    def set_new_path(self, new_idf_path: Path) -> None:
        """Read another file."""
        values = dict(_word_and_value(*line) for line in filled_lines(new_idf_path))
        if not values:
            message = "The file is empty. Give a word and its IDF on each line."
            raise DataError(message, Source(str(new_idf_path)))
        self.path, self.idf_freq = new_idf_path, values
        self.median_idf = median_high(values.values())

    def get_idf(self) -> tuple[dict[str, float], float]:
        """Each word's value, and the median, which stands for any other word's."""
        return self.idf_freq, self.median_idf


def _word_and_value(line: str, source: Source) -> tuple[str, float]:
    try:
        word, number = line.rsplit(maxsplit=1)
        if math.isfinite(value := float(number)):
            return word, value
    except ValueError:
        pass
    raise DataError(f"{quote(line)} is not a word, a space and a number. Mend the line.", source)


class TFIDF(KeywordExtractor):
    """Without ``idf_path`` it has the bundled table, which it reads when that is first needed."""

    def __init__(self, idf_path: Path | None = None) -> None:
        super().__init__()
        self.tokenizer, self.postokenizer = dt, posseg.dt
        if idf_path:
            self.set_idf_path(idf_path)

    @cached_property
    def idf_loader(self) -> IDFLoader:
        return IDFLoader(DEFAULT_IDF)

    @cached_property
    def idf_freq(self) -> dict[str, float]:
        return self.idf_loader.idf_freq

    @cached_property
    def median_idf(self) -> float:
        return self.idf_loader.median_idf

    def set_idf_path(self, idf_path: Path) -> None:
        """Use the table of a file with the lines ``word value``."""
        self.idf_loader = IDFLoader(idf_path)
        self.idf_freq, self.median_idf = self.idf_loader.get_idf()

    def extract_tags(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """The ``topK`` keywords, or with ``withWeight`` each in a tuple with its weight.

        With ``allowPOS``, only words with those flags count, and ``withFlag`` gives them as pairs.
        """
        counts: Counter[Any]
        if allowPOS:
            flags = frozenset(allowPOS)
            pairs = (each for each in self.postokenizer.cut(sentence) if each.flag in flags)
            counts = Counter(each if withFlag else each.word for each in pairs)
        else:
            counts = Counter(self.tokenizer.cut(sentence))
        words = {key: w for key in counts if self.is_candidate(w := getattr(key, "word", key))}
        total = sum(map(counts.__getitem__, words))
        weights = {key: counts[key] * self._idf(word) / total for key, word in words.items()}
        return self.ranked(weights, topK, withWeight)

    def _idf(self, word: str) -> float:
        if word in self.idf_freq:
            return self.idf_freq[word]
        return self.idf_freq.get(normalise(word, simplify=True), self.median_idf)
