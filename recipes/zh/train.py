"""Train ``zh`` on GSD and the teacher's answers, and export it. See README.md.

python -m recipes.zh.train CORPORA WORK
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import spanwise
from recipes.bundled.stages import learn
from recipes.zh.reconcile import Opinions, mended, with_ordinary_words, word
from recipes.zh.teacher import gsd
from recipes.zh.variation import Varier, pieces
from spanwise import Doc, Span

_GSD_COPIES = 4
_LONGEST_WORD = 48


def records(path: Path) -> list:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def taught(answers: list[dict], spacy_starts: list[list[int]]) -> Iterator[Doc]:
    """Without the texts in which both second opinions contradict an unsure teacher."""
    for answer, starts in zip(answers, spacy_starts, strict=False):
        text, opinions = answer["text"], Opinions(answer["text"], starts)
        entities = [Span(a, b, label, text[a:b]) for a, b, label, _ in answer["entities"]]
        doc = mended(text, (word(text, *each) for each in answer["words"]), entities)
        if not any(map(opinions.contradict, doc.words)):
            yield with_ordinary_words(doc, opinions)


def data(corpora: Path, work: Path) -> list[Doc]:
    """Each text once as it is, and once with other names if it has any. GSD comes more often."""
    gold, starts = gsd(corpora, "train"), records(work / "spacy.jsonl")
    own = [
        pieces(with_ordinary_words(mended(d.text, d.words, d.entities), Opinions(d.text, theirs)))
        for d, theirs in zip(gold, starts, strict=False)
    ]
    more = map(pieces, taught(records(work / "labelled.jsonl"), starts[len(gold) :]))
    texts = [*own * _GSD_COPIES, *filter(is_learnable, more)]
    varier = Varier(texts, seed=0)
    named = [text for text in texts if sum(bool(piece.name) for piece in text) > 1]
    docs = [varier.copy(text, swap=False) for text in texts]
    return docs + [varier.copy(text, swap=True) for text in named]


def is_learnable(text: list) -> bool:
    return all(len(piece.text) <= _LONGEST_WORD for piece in text)


def main() -> None:
    corpora, work = map(Path, sys.argv[1:])
    entities = corpora / "uner_zh_gsd/zh_gsd-ud-dev.iob2"
    dev = spanwise.read(corpora / "ud_zh_gsd/zh_gsd-ud-dev.conllu", entities=entities)
    learn("zh", data(corpora, work), work, "bert-base-chinese", dev=dev, prelabelled=True)


if __name__ == "__main__":
    main()
