"""Teach the tables of ``spanwise.jieba``, and count its IDF table. See README.md.

python -m recipes.zh.tables CORPORA WORK [--teacher MODEL]
"""

import argparse
import gc
import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import spanwise
from recipes.zh import lessons
from recipes.zh.teacher import gsd
from recipes.zh.texts import SHARES, lines, passages
from spanwise import Doc, Span
from spanwise.jieba import Tokenizer
from spanwise.text.normalise import normalise

SETTINGS = Path(__file__).parents[1] / "bundled" / "zh-tables.toml"
_FEWEST_DOCUMENTS = 2


def documents(corpora: Path) -> list[str]:
    """The paragraphs, reviews, turns and news sentences, each once."""
    news = (path.read_text("utf-8").splitlines() for path in sorted(corpora.glob("ntrex/*.zho*")))
    parts = [*(lines(corpora, source) for source in SHARES), *news]
    return list(dict.fromkeys(line for part in parts for line in part if line.strip()))


def corrected(gold: Sequence[Doc], teacher: str) -> Iterator[lessons.Answer]:
    """The teacher's answers, with GSD's entities and with no cut inside one of GSD's words."""
    for doc, answer in zip(gold, lessons.answers([d.text for d in gold], teacher), strict=True):
        flags = {(start, end): flag for start, end, flag in answer.words}
        starts = sorted({start for start, _ in flags} & {word.start for word in doc.words})
        pieces = pairwise([*starts, len(doc.text)])
        places = [(a, a + len(doc.text[a:b].rstrip())) for a, b in pieces]
        words = [(*place, flags.get(place, "")) for place in places]
        proper = [word.start for word in doc.words if word.label == "PROPN"]
        yield lessons.Answer(doc.text, words, lessons.triples(doc.entities), proper)


def answered(corpora: Path, texts: Iterable[str], teacher: str) -> list[lessons.Answer]:
    short = list(dict.fromkeys(passage for text in texts for passage in passages(text)))
    real = [*lessons.answers(short, teacher), *corrected(gsd(corpora, "train"), teacher)]
    return [*real, *lessons.answers(list(lessons.invented(real)), teacher)]


def lesson(answer: lessons.Answer, flags: lessons.Flags) -> Doc:
    text, words = answer.text, flags.of(answer, lessons.mended(answer))
    return Doc(text, [Span(a, b, flag or None, text[a:b], None, True) for a, b, flag in words])


def idf_lines(texts: Sequence[str], tokenizer: Tokenizer) -> Iterator[str]:
    """The natural logarithm of how rare each word's documents are, in simplified characters."""
    found = Counter(w for text in texts for w in {*tokenizer.cut(normalise(text, simplify=True))})
    for word, count in sorted(found.items()):
        if count >= _FEWEST_DOCUMENTS and len(word) > 1 and word.isalnum():
            yield f"{word} {math.log(len(texts) / count):.1f}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--teacher", default="zh")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    gc.disable()  # it would walk millions of spans again and again, and find nothing to free
    texts, out = documents(options.corpora), options.work / "tables"
    answers = answered(options.corpora, texts, options.teacher)
    flags, lexicon = lessons.Flags(answers), options.work / "jieba.txt"
    lexicon.write_text(flags.word_list(), "utf-8")
    settings = {"config": SETTINGS, "lexicon": lexicon, "prelabelled": True, "overwrite": True}
    spanwise.distill("zh", (lesson(each, flags) for each in answers), out=out, **settings)
    table = "".join(idf_lines(texts, Tokenizer(model=out)))
    (options.work / "idf.txt").write_text(table, "utf-8")


if __name__ == "__main__":
    main()
