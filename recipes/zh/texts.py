"""Choose the texts that the teacher labels, with the sources interleaved.

    python -m recipes.zh.texts CORPORA WORK

Each source has its most varied texts first: those with many pairs of characters that no text
before them had. So the start of the list is the most useful part of it.
"""

import heapq
import lzma
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import regex

from recipes.zh.reconcile import simplified
from recipes.zh.teacher import LABELLED, gsd

SHARES = {"wikipedia": 42, "web": 25, "reviews": 22, "chat": 8, "requests": 3}
_LONGEST = 100
_SENTENCE = regex.compile(
    rf".{{1,{_LONGEST}}}(?:$|[。！？!?][”」’』）]?|[，,；; ])|.{{{_LONGEST}}}"
)
_HAN = regex.compile(r"\p{Han}")


def lines(corpora: Path, source: str) -> list[str]:
    if source == "wikipedia":
        paths = sorted(corpora.glob("zh_wikipedia/*.txt"))
        return [line for path in paths for line in path.read_text("utf-8").splitlines()]
    return lzma.decompress((corpora / f"zh_text/{source}.txt.xz").read_bytes()).decode().split("\n")


def passages(line: str) -> Iterator[str]:
    """Whole sentences where they are short enough, and else clauses."""
    rest = " ".join(line.split())
    while rest:
        ends = regex.match(rf".{{1,{_LONGEST}}}(?:$|[。！？][”」’』）]?)", rest)
        found = ends or _SENTENCE.match(rest)
        if len(_HAN.findall(found[0])) > len(found[0]) / 3:
            yield found[0].strip()
        rest = rest[found.end() :].lstrip()


def most_varied_first(texts: list[str]) -> Iterator[str]:
    """A text's worth only falls as others are taken, so it is updated when it comes to the top."""
    seen: set[tuple[str, str]] = set()

    def entry(text: str) -> tuple[float, str]:
        return -len(set(pairwise(text)) - seen) / (len(text) + 4), text

    waiting = sorted(map(entry, set(texts)))
    while waiting:
        best = entry(heapq.heappop(waiting)[1])
        if waiting and best > waiting[0]:
            heapq.heappush(waiting, best)
            continue
        seen.update(pairwise(best[1]))
        yield best[1]


def main() -> None:
    corpora, work = map(Path, sys.argv[1:])
    placed = []
    for source, share in SHARES.items():
        characters = 0
        for text in most_varied_first([p for a in lines(corpora, source) for p in passages(a)]):
            characters += len(text)
            placed.append((characters / share, text))
    texts = [text for _, text in sorted(placed)]
    (work / "texts.txt").write_text("".join(f"{text}\n" for text in texts), "utf-8")
    texts = [doc.text for doc in gsd(corpora, "train")] + texts[:LABELLED]
    (work / "simplified.txt").write_text("".join(f"{simplified(t)}\n" for t in texts), "utf-8")


if __name__ == "__main__":
    main()
