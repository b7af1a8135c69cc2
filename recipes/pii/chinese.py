"""Chinese text for ``pii``: names that people marked, and text that two models have labelled."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import jieba.posseg

import spanwise
from recipes.bundled.pieces import UNKNOWN
from recipes.bundled.reading import read_universal, text_of
from recipes.pii.sources import NAMES, marked, news_split, renamed
from spanwise import Doc

_SENTENCE = re.compile(r"[^。！？!?\n]{4,90}[。！？!?\n]")
_SAMPLES = {
    "zh_wikipedia/cmrc2018.txt": 6000,
    "zh_wikipedia/drcd.txt": 3000,
    "zh_text/reviews.txt.xz": 6000,
    "zh_text/web.txt.xz": 5000,
    "zh_text/chat.txt.xz": 4000,
    "zh_text/requests.txt.xz": 2000,
}
_STREET = re.compile(r"\w*[路街道巷]\w{0,4}?\d+号\w*")


def chinese(corpora: Path, chance: random.Random) -> Iterator[tuple[str, list[Doc]]]:
    yield (
        "gsd",
        renamed(read_universal(corpora / "uner_zh_gsdsimp/zh_gsdsimp-ud-train.iob2"), NAMES),
    )
    texts = []
    for path, count in _SAMPLES.items():
        sentences = sorted(set(map(str.strip, _SENTENCE.findall(text_of(corpora / path)))))
        texts += chance.sample(sentences, min(count, len(sentences)))
    news = text_of(corpora / "ntrex/newstest2019-ref.zho-CN.txt").splitlines()
    texts += [line for at, line in enumerate(news) if news_split(at) == "train"]
    yield "zh_text", list(map(_agreed, spanwise.load("zh").pipe(texts)))


def _agreed(doc: Doc) -> Doc:
    """A person is one that ``zh`` is sure of, or that jieba finds too. In doubt it is unknown."""
    theirs, start = [], 0
    for word, flag in jieba.posseg.cut(doc.text):
        if flag.startswith("nr") and len(word) > 1:
            theirs.append((start, start + len(word)))
        start += len(word)
    marks = [(*match.span(), UNKNOWN) for match in _STREET.finditer(doc.text)]
    for span in doc.entities:
        is_sure = span.score > 0.9 or (span.label == "PER" and (span.start, span.end) in theirs)
        marks.append((span.start, span.end, NAMES[span.label] if is_sure else UNKNOWN))
    marks += [(start, end, UNKNOWN) for start, end in theirs if end - start > 2]
    return marked(doc.text, marks)
