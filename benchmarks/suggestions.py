"""Set the texts that suggest chooses against a random choice, for as many labelled tokens.

    python benchmarks/suggestions.py TRAIN TEST --work FOLDER

A first model learns from 100 random sentences. More are then taken from the rest, with their gold
labels, until they hold --tokens, and a model is trained on both parts.
"""

import argparse
import random
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import spanwise
from spanwise import Doc

FIRST, POOL = 100, 5000


def within(docs: list[Doc], tokens: int) -> list[Doc]:
    totals = accumulate(len(doc.tokens) for doc in docs)
    return [doc for doc, total in zip(docs, totals, strict=True) if total <= tokens]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--work", type=Path, required=True, help="where the models go")
    parser.add_argument("--tokens", type=int, default=2000)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    docs, test = spanwise.read(options.train), spanwise.read(options.test)
    scores = {"random": [], "suggested": []}
    for seed in range(options.seeds):
        drawn = random.Random(seed).sample(docs, min(len(docs), FIRST + POOL))
        first, pool = drawn[:FIRST], drawn[FIRST:]
        settings = {"encoder": options.encoder, "epochs": options.epochs, "seed": seed}
        model = spanwise.train(first, out=options.work / f"first-{seed}", resume=True, **settings)
        gold = {doc.text: doc for doc in pool}
        suggested = model.suggest(pool, count=options.tokens // 2, exclude=first)
        for name, more in ("random", pool), ("suggested", [gold[doc.text] for doc in suggested]):
            data, out = first + within(more, options.tokens), options.work / f"{name}-{seed}"
            model = spanwise.train(data, out=out, overwrite=True, **settings)
            scores[name].append(100 * model.evaluate(test).f1)
            print(f"seed {seed}  {name:10} {len(data):4} sentences  F1 {scores[name][-1]:.1f}")
    print(", ".join(f"{name} {fmean(each):.1f}" for name, each in scores.items()))


if __name__ == "__main__":
    main()
