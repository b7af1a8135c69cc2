"""What becomes of sentences' spans when the sentences are joined into documents.

python benchmarks/sentences.py DATA --model assistant [--mark .] [--joiner ' '] [--sentences 20]

DATA is labelled, with a sentence for each document. For each value of `boundaries`, this counts
the spans that the sentences have alone and keep when joined, and scores the joined documents.
"""

import argparse
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import spanwise

Found = set[tuple[int, int, int, str | None]]


def found(docs: list[spanwise.Doc], places: list[tuple[int, int]], words: bool) -> Found:
    """The spans as (document, start, end, label), for texts at these documents and offsets."""
    return {
        (number, base + span.start, base + span.end, span.label)
        for doc, (number, base) in zip(docs, places, strict=True)
        for span in (doc.words if words else doc.entities)
    }


def places_of(groups: list[list[str]], joiner: str) -> Iterator[tuple[int, int]]:
    for number, group in enumerate(groups):
        sizes = (len(text) + len(joiner) for text in group[:-1])
        yield from ((number, base) for base in accumulate(sizes, initial=0))


def f1(predicted: Found, gold: Found) -> float:
    return 200 * len(predicted & gold) / (len(predicted) + len(gold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="assistant")
    parser.add_argument("--mark", default="", help="what is added to the end of each sentence")
    parser.add_argument("--joiner", default=" ", help=r"what goes between them; \n is a line end")
    parser.add_argument("--sentences", type=int, default=20, help="how many make a document")
    parser.add_argument("--most", type=int, help="take only so many sentences")
    options = parser.parse_args()
    docs, joiner = spanwise.read(options.data)[: options.most], options.joiner.replace(r"\n", "\n")
    texts, size = [doc.text + options.mark for doc in docs], options.sentences
    groups = [texts[at : at + size] for at in range(0, len(texts), size)]
    places, words = list(places_of(groups, joiner)), not any(doc.entities for doc in docs)
    gold = found(docs, places, words)
    alone = found(list(spanwise.load(options.model, boundaries="none").pipe(texts)), places, words)
    print(f"{'alone':10} {len(alone):6,} spans, F1 {f1(alone, gold):.2f}")
    for boundaries in ("none", "lines", "sentences"):
        tagged = list(
            spanwise.load(options.model, boundaries=boundaries).pipe(map(joiner.join, groups))
        )
        joined = found(tagged, [(number, 0) for number in range(len(groups))], words)
        print(f"{boundaries:10} {len(joined & alone):6,} kept,  F1 {f1(joined, gold):.2f}")


if __name__ == "__main__":
    main()
