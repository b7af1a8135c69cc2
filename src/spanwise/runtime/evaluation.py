"""Score a model, and say what a joint model's height and pruning put out of its reach."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from spanwise.doc import Doc
from spanwise.dp.forest import lost_atoms
from spanwise.metrics import Report
from spanwise.metrics.heights import evaluate_to_height
from spanwise.runtime.decode import Decoder, Scorer
from spanwise.text.align import Changes, align, stretches, with_outside
from spanwise.text.features import Featurizer


def score(
    gold: Sequence[Doc],
    predicted: Sequence[Doc],
    featurizer: Featurizer,
    scorer: Scorer,
    **known: Any,
) -> Report:
    """``known`` holds the options of ``metrics.evaluate``."""
    height = featurizer.architecture.height
    report = evaluate_to_height(gold, predicted, height, **known)
    if height is None:
        return report
    return replace(report, pruning_loss=pruning_loss(gold, featurizer, scorer))


def pruning_loss(gold: Iterable[Doc], featurizer: Featurizer, scorer: Scorer) -> float | None:
    """The share of gold atoms that do not survive, those over the width limit included.

    A sentence with a label that the model lacks has no gold path, and is not counted.
    """
    columns, decoder = featurizer.architecture.columns, Decoder(featurizer.architecture)
    sentences, paths = [], []
    for doc in gold:
        whole = align(doc, featurizer.splitter, Changes())
        whole.segments = list(with_outside(whole.segments, len(whole.units)))
        for each in stretches(whole):
            if all((segment.kind, segment.name) in columns for segment in each.segments):
                sentences.append(featurizer.encode(doc.text, each.units))
                paths.append(each.path(columns))
    lost = total = 0
    for chosen in featurizer.groups([len(sentence) for sentence in sentences]):
        batch = featurizer.batch([sentences[index] for index in chosen])
        forest = decoder.prune(scorer.score(batch))
        missing, count = lost_atoms(forest, [paths[index] for index in chosen])
        lost, total = lost + missing, total + count
    return lost / total if total else None
