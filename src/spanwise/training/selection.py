"""Choose which epoch of a run is kept, and tell how long its dev scores have stalled."""

import math
from collections.abc import Sequence

from spanwise.training.validation import DevSets, Record


def is_kept(history: Sequence[Record], margin: float) -> bool:
    """Whether the latest epoch is within ``margin`` of the best, and so replaces the kept one."""
    spans, intents = _merit(history[-1])
    return (spans + margin, intents) >= max(map(_merit, history))


def standard_error(history: Sequence[Record], sets: DevSets) -> float:
    """The standard error of the best epoch's F1, taking each set's F1 as a proportion of its spans.

    As a margin it gives the one-standard-error rule. Later epochs are usually better, so on little
    dev data an earlier one's small lead is mostly chance.
    """
    best = max(record.get("f1", 0.0) for record in history)
    counts = [sum(len(doc.spans) for doc in docs) for docs in sets.values()]
    return math.sqrt(sum(best * (1 - best) / (count * len(sets) ** 2) for count in counts if count))


def epochs_without_gain(history: Sequence[Record]) -> int:
    """How many epochs have followed the best one. Of tied epochs, the first is the best."""
    merits = list(map(_merit, history))
    return len(merits) - 1 - merits.index(max(merits)) if merits else 0


def _merit(record: Record) -> tuple[float, float]:
    spans = record.get("f1", 0.0) + record.get("tagged_words", 0.0)
    return spans, record.get("intent_accuracy", 0.0)
