"""Evaluate a model, and for a joint model measure how much of the gold data is pruned."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from spanwise.backends import Scorer
from spanwise.doc import Doc
from spanwise.dp.forest import lost_atoms
from spanwise.metrics import Report
from spanwise.metrics.heights import evaluate_to_height
from spanwise.structures.forest import TreeSequence
from spanwise.tagging.decode import Decoder
from spanwise.text.align import (
    Changes,
    align,
    label_numbers,
    numbered,
    stretches,
    with_outside,
)
from spanwise.text.features import Featurizer


def score(
    gold: Sequence[Doc],
    predicted: Sequence[Doc],
    featurizer: Featurizer,
    scorer: Scorer,
    **known: Any,
) -> Report:
    """``known`` holds the options of ``metrics.evaluate``."""
    height = getattr(featurizer.architecture.head, "height", None)
    report = evaluate_to_height(gold, predicted, height, **known)
    if height is None:
        return report
    return replace(report, pruning_loss=pruning_loss(gold, featurizer, scorer))


def pruning_loss(gold: Iterable[Doc], featurizer: Featurizer, scorer: Scorer) -> float | None:
    """The share of gold atoms that do not survive, those over the width limit included.

    A sentence with a label that the model lacks has no gold path, and is not counted.
    """
    decoder = Decoder(featurizer.labels, featurizer.architecture.head)
    numbers = label_numbers(featurizer.labels.labels)
    sentences, paths = [], []
    for doc in gold:
        whole = align(doc, [doc.spans], featurizer.splitter, Changes())
        whole.layers = [list(with_outside(whole.layers[0], len(whole.units)))]
        for each in stretches(whole):
            if all((segment.kind, segment.name) in numbers for segment in each.layers[0]):
                sentences.append(featurizer.encode(doc.text, each.units))
                paths.append(numbered(each.layers[0], numbers))
    lost = total = 0
    for chosen in featurizer.groups([len(sentence) for sentence in sentences]):
        batch = featurizer.batch([sentences[index] for index in chosen])
        trees = decoder.structure(0, decoder.prepared(scorer.score(batch)))
        assert isinstance(trees, TreeSequence)
        missing, count = lost_atoms(trees.pruned(), [paths[index] for index in chosen])
        lost, total = lost + missing, total + count
    return lost / total if total else None
