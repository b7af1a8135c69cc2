"""Run a baseline beside a nested recipe, on its data and for its epochs, and record the result.

    python recipes/baselines.py genia/nested independent --corpora CORPORA --work WORK

`independent` is the recipe's own network with a sigmoid for each span and label, and `spancat` is
spaCy's. Each has its threshold chosen on dev data.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from bootstrap import sentence_counts
from corpora import read_split
from records import HERE, RESULTS, save, settings_of
from run import headline, run_folder
from torch import Tensor, from_numpy
from torch.nn.functional import softplus

import spanwise
from spanwise import Doc
from spanwise.structures.nested import NestedSpans
from spanwise.structures.scores import LabelledSpans
from spanwise.text.grammar import GoldAnalysis

THRESHOLDS = np.arange(2, 90, 2) / 100
Tagger = Callable[[Sequence[Doc]], Iterable[Doc]]


class IndependentSpans(NestedSpans):
    """Binary cross-entropy for each span and label, whatever crosses it."""

    threshold = 0.5

    def decode(self, barred: object = None) -> tuple[LabelledSpans, None]:
        probabilities = from_numpy(self.scores.values).sigmoid().numpy()
        rows, columns = cells = np.nonzero(probabilities >= self.threshold)
        return self._labelled(rows, columns, probabilities[cells]), None

    def loss(self, gold: Sequence[GoldAnalysis], kind: str) -> Tensor:
        values = self.scores.values
        losses = softplus(values.where(~self._members(gold), -values)).sum(1)
        return losses.new_zeros(len(gold)).index_add(0, self._tensor(self._spans.owners), losses)


def independent(recipe: str, docs: list[Doc], dev: list[Doc], out: Path) -> Tagger:
    with patch("spanwise.structures.nested.NestedSpans", IndependentSpans):
        model = spanwise.train(docs, dev=dev, out=out, config=HERE / f"{recipe}.toml", resume=True)

    def tag(texts: Sequence[Doc]) -> list[Doc]:
        with patch.object(IndependentSpans, "threshold", THRESHOLDS[0]):
            return list(model.pipe(texts))

    return tag


def spancat(recipe: str, docs: list[Doc], dev: list[Doc], out: Path) -> Tagger:
    from spancat import tagged, train_spancat

    return partial(tagged, train_spancat(docs, dev, out, settings_of(recipe)["epochs"]))


def above(docs: Iterable[Doc], threshold: float) -> list[Doc]:
    return [replace(d, spans=[s for s in d.spans if (s.score or 0) >= threshold]) for d in docs]


def main(arguments: list[str] | None = None) -> None:
    baselines = {"independent": independent, "spancat": spancat}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="CORPUS/NAME, for recipes/CORPUS/NAME.toml")
    parser.add_argument("baseline", choices=baselines)
    parser.add_argument("--corpora", type=Path, required=True, help="the corpora's folder")
    parser.add_argument("--work", type=Path, required=True, help="where models go")
    parser.add_argument("--results", type=Path, default=RESULTS)
    options = parser.parse_args(arguments)
    recipe, changes, start = options.recipe, {"baseline": options.baseline}, time.monotonic()
    docs, dev, test = (
        read_split(options.corpora, recipe.split("/")[0], split) or []
        for split in ("train", "dev", "test")
    )
    out = run_folder(options.work, recipe, 0, changes)
    tag = baselines[options.baseline](recipe, docs, dev, out)
    seconds, on_dev = round(time.monotonic() - start), list(tag(dev))
    f1, threshold = max((spanwise.evaluate(dev, above(on_dev, t)).f1, t) for t in THRESHOLDS)
    found = above(tag(test), threshold)
    record = {"recipe": recipe, "changes": changes, "settings": settings_of(recipe), "seed": 0}
    record |= {"date": date.today().isoformat(), "seconds": seconds}
    record |= {"dev": {"f1": f1, "threshold": threshold}}
    record["test"] = headline(spanwise.evaluate(test, found, training=docs))
    print(json.dumps(record))
    save(record | {"sentences": sentence_counts(test, found, docs)}, options.results)


if __name__ == "__main__":
    main()
