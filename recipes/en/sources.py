"""The open corpora that ``en`` learns from and is scored on, as text that people would write."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import spanwise
from recipes.bundled.reading import read_columns, read_universal, text_of, written
from spanwise import Doc, Span
from spanwise.doc import outermost

_SENTENCE_BREAK = re.compile(r"(?<=[a-z0-9)]{3}[.!?])(?<!Corp\.)(?<!Prof\.) +(?=[\"“]?[A-Z])")


def btc(corpora: Path, split: str) -> list[Doc]:
    """The makers' split: F is for testing, and the second half of H for development."""
    sections = {"train": "abegh", "dev": "h", "test": "f"}[split]
    docs = []
    for name in sections:
        own = read_columns(corpora / f"btc/{name}.conll")
        half = len(own) // 2
        docs += own if name != "h" else own[:half] if split == "train" else own[half:]
    return [written(doc) for doc in docs]


def wnut(corpora: Path, split: str) -> list[Doc]:
    names = {"train": "wnut17train.conll", "dev": "emerging.dev.conll"}
    name = names.get(split, "emerging.test.annotated")
    return [written(doc) for doc in read_columns(corpora / "wnut17" / name)]


def ewt(corpora: Path, split: str) -> list[Doc]:
    if split == "train":
        return read_universal(corpora / "uner_en_ewt_train/en_ewt-ud-train.iob2.xz")
    return read_universal(corpora / f"uner_en_ewt/en_ewt-ud-{split}.iob2")


def redocred(corpora: Path, split: str) -> list[Doc]:
    """Wikipedia's sentences, for scoring only. Of mentions that overlap, the outer one counts."""
    docs = []
    for article in json.loads(text_of(corpora / f"redocred/{split}_revised.json.xz")):
        mentions = [mention for entity in article["vertexSet"] for mention in entity]
        for number, words in enumerate(article["sents"]):
            starts = list(accumulate((len(word) + 1 for word in words), initial=0))
            text, spans = " ".join(words), []
            for (first, after), kind in (
                (m["pos"], m["type"]) for m in mentions if m["sent_id"] == number
            ):
                spans.append(Span(a := starts[first], b := starts[after] - 1, kind, text[a:b]))
            tokens = [(start, after - 1) for start, after in pairwise(starts)]
            docs.append(written(Doc(text, outermost(spans)[0], tokens=tokens)))
    return docs


def news(corpora: Path) -> list[str]:
    return (corpora / "ntrex/newstest2019-src.eng.txt").read_text("utf-8").splitlines()


def fewnerd(corpora: Path) -> list[Doc]:
    return [
        written(doc) for path in sorted(corpora.glob("fewnerd/*.txt")) for doc in read_columns(path)
    ]


def multiconer(corpora: Path) -> list[Doc]:
    paths = sorted(corpora.glob("multiconer2_en/en-train*"))
    return [written(doc) for path in paths for doc in spanwise.read(path)]


def gum(corpora: Path) -> Iterator[tuple[str, list[Doc]]]:
    """Each document's name and sentences, in the genres that come from Wikimedia's projects."""
    for genre in ("news", "bio", "voyage", "interview"):
        for path in sorted(corpora.glob(f"gum/const/GUM_{genre}_*")):
            yield path.stem, [written(doc) for doc in spanwise.read(path)]


def anc(corpora: Path, name: str) -> list[str]:
    """The sentences of a part of the American National Corpus."""
    text = text_of(corpora / f"en_text/{name}.txt.xz")
    return [" ".join(s.split()) for line in text.split("\n") for s in _SENTENCE_BREAK.split(line)]
