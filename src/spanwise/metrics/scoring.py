"""Compute precision, recall and F1 of predictions, in total, by label and by length."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from spanwise.doc import Doc, unfolded
from spanwise.errors import DataError
from spanwise.formats.spacing import is_unspaced, visible
from spanwise.metrics.items import DocItems, Item, Items, entity_texts, sides
from spanwise.metrics.report import Report, Score

# One kind of item, document by document: gold and predicted.
Pairs = list[tuple[Items, Items]]

_LENGTHS = {"1": 1, "2": 2, "3": 3, "4": 4, "5-10": 10, "11+": float("inf")}


def evaluate(
    gold: Iterable[Doc],
    predicted: Iterable[Doc],
    *,
    vocabulary: Iterable[str] | None = None,
    training: Iterable[Doc] | None = None,
) -> Report:
    """Compare two analyses of the same texts, whose spacing may differ. Only exact matches count.

    ``training`` gives the recall of entities that it lacks, and the recall of words in and out of
    its vocabulary. ``vocabulary`` gives that word list directly.
    """
    if isinstance(vocabulary, str):
        raise TypeError(f"vocabulary is the string {vocabulary!r:.40}. Give a list of words.")
    truths, guesses, layers = compared(gold, predicted)
    if not truths:
        raise DataError("there are no documents to score; give some that have text")
    scored = next(name for name in ("entities", "tagged_words", "words") if name in layers)
    scores: dict[str, Any] = {name: _score(layer) for name, layer in layers.items()}
    by_character = is_unspaced(side.characters for side in truths)
    labels = _breakdown(layers[scored], truths, lambda _, item: item[2])
    lengths = _breakdown(
        layers[scored],
        truths,
        lambda side, item: _bucket(item[1] - item[0] if by_character else side.token_count(item)),
    )
    intent_accuracy, sentence_accuracy = _accuracies(layers[scored], truths, guesses)
    report = Report(
        scored=scored,
        documents=len(truths),
        **scores,
        labels=dict(sorted(labels.items())),
        lengths={name: lengths[name] for name in _LENGTHS if name in lengths},
        length_unit="characters" if by_character else "tokens",
        intent_accuracy=intent_accuracy,
        sentence_accuracy=sentence_accuracy,
    )
    return _with_unseen_recall(report, layers, truths, vocabulary, training)


def compared(
    gold: Iterable[Doc], predicted: Iterable[Doc]
) -> tuple[list[DocItems], list[DocItems], dict[str, Pairs]]:
    """The gold and predicted documents, and the items of each kind that both can be scored on."""
    truths, guesses = sides(gold, predicted)
    return truths, guesses, _layers(truths, guesses)


def _layers(truths: list[DocItems], guesses: list[DocItems]) -> dict[str, Pairs]:
    pairs = list(zip(truths, guesses, strict=True))
    gold_entities, gold_words = any(s.entities for s in truths), any(s.words for s in truths)
    layers: dict[str, Pairs] = {}
    if gold_entities or not gold_words:
        layers["entities"] = [(truth.entities, guess.entities) for truth, guess in pairs]
        inner = [(_inner(truth), _inner(guess)) for truth, guess in layers["entities"]]
        if any(map(any, inner)):
            both = zip(layers["entities"], inner, strict=True)
            layers["outermost"] = [
                (a - inner_a, b - inner_b) for (a, b), (inner_a, inner_b) in both
            ]
            layers["inner"] = inner
    if gold_words and (not gold_entities or any(side.words for side in guesses)):
        merge = gold_entities and any(s.entities and not s.has_inner_words for s in guesses)
        leaves_of = DocItems.merged_leaves if merge else DocItems.finest_leaves
        leaves = [(leaves_of(truth), leaves_of(guess)) for truth, guess in pairs]
        layers["words"] = _unlabelled(leaves)
        if _has_tags(truths) and (_has_tags(guesses) or not any(s.words for s in guesses)):
            layers["tagged_words"] = leaves
    if any(side.phrases for side in truths) and any(side.phrases for side in guesses):
        layers["brackets"] = [(truth.phrases, guess.phrases) for truth, guess in pairs]
        layers["unlabelled_brackets"] = _unlabelled(layers["brackets"])
    return layers


def _inner(items: Items) -> Items:
    """The items that lie inside a longer one."""
    outermost, reach = set(), 0
    for start, end, _ in sorted(items, key=lambda item: (item[0], -item[1])):
        if end > reach:
            outermost.add((start, reach := end))
    return Counter(item for item in items if item[:2] not in outermost)


def _has_tags(analyses: list[DocItems]) -> bool:
    return any(label is not None for side in analyses for _, _, label in side.words)


def _unlabelled(layer: Pairs) -> Pairs:
    def strip(items: Items) -> Items:
        return Counter((start, end, None) for start, end, _ in items.elements())

    return [(strip(truth), strip(guess)) for truth, guess in layer]


def _score(layer: Pairs) -> Score:
    return Score(
        correct=sum((truth & guess).total() for truth, guess in layer),
        predicted=sum(guess.total() for _, guess in layer),
        gold=sum(truth.total() for truth, _ in layer),
    )


def _bucket(length: int) -> str:
    return next(name for name, longest in _LENGTHS.items() if length <= longest)


def _breakdown(
    layer: Pairs, truths: list[DocItems], group: Callable[[DocItems, Item], str | None]
) -> dict[str, Score]:
    correct, predicted, gold = (Counter[str | None]() for _ in range(3))
    for (truth, guess), side in zip(layer, truths, strict=True):
        for counts, items in ((correct, truth & guess), (predicted, guess), (gold, truth)):
            counts.update(group(side, item) for item in items.elements())
    return {
        name: Score(correct[name], predicted[name], gold[name])
        for name in gold + predicted
        if name is not None
    }


def _mean(values: Sequence[bool]) -> float | None:
    return sum(values) / len(values) if values else None


def _accuracies(
    layer: Pairs, truths: list[DocItems], guesses: list[DocItems]
) -> tuple[float | None, float | None]:
    """The proportion of right intents, and of sentences whose spans and intent are all right."""
    intents = [(t.doc.intent, g.doc.intent) for t, g in zip(truths, guesses, strict=True)]
    right = [truth == guess for truth, guess in intents if truth is not None]
    if right and all(guess is None for _, guess in intents):
        return None, None
    whole = [
        truth == guess and intent in (None, guessed)
        for (truth, guess), (intent, guessed) in zip(layer, intents, strict=True)
    ]
    return _mean(right), _mean(whole)


def _with_unseen_recall(
    report: Report,
    layers: dict[str, Pairs],
    truths: list[DocItems],
    vocabulary: Iterable[str] | None,
    training: Iterable[Doc] | None,
) -> Report:
    seen = None if training is None else list(training)
    if vocabulary is None and seen is not None:
        vocabulary = (span.text for doc in seen for span in unfolded(doc).spans)
    if vocabulary is not None and "words" in layers:
        rate, new, old = _unseen_recall(layers["words"], truths, set(map(visible, vocabulary)))
        report = replace(report, oov_rate=rate, oov_recall=new, iv_recall=old)
    if seen is not None and "entities" in layers:
        rate, new, _ = _unseen_recall(layers["entities"], truths, entity_texts(seen))
        report = replace(report, unseen_rate=rate, unseen_recall=new)
    return report


def _unseen_recall(
    layer: Pairs, truths: list[DocItems], known: set[str]
) -> tuple[float | None, float | None, float | None]:
    """The proportion of gold items that are not known, their recall, and that of the known ones."""
    found = [
        (side.text(item) not in known, item in guess)
        for (truth, guess), side in zip(layer, truths, strict=True)
        for item in truth
    ]
    return (
        _mean([is_new for is_new, _ in found]),
        _mean([hit for is_new, hit in found if is_new]),
        _mean([hit for is_new, hit in found if not is_new]),
    )
