"""Active learning: choose the texts whose labels would teach a model most."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from spanwise.doc import Doc
from spanwise.jit.arrays import Doubles, Indices, Mask
from spanwise.structures import Structure
from spanwise.tagging.tagger import DecodedBatch, Tagger
from spanwise.text.concatenation import JoinedTexts, Splitter
from spanwise.text.features import Featurizer
from spanwise.text.normalise import fold

COST_OF_A_TEXT = 5
"""What a text costs to label beyond its length, in units. It keeps tiny texts from winning."""
NEAR_COPY = 0.5
"""A text is passed over if its bigrams have this Jaccard similarity with an earlier text's."""
DISCOUNT = 0.5
"""What remains of the weight of a word once one more chosen text has it."""


def entropies(tagger: Tagger, featurizer: Featurizer, docs: Sequence[Doc]) -> Doubles:
    """For each document, the entropy in nats of its analysis, over all windows and layers."""
    totals = np.zeros(len(docs))
    for decoded, structure, _ in _structures(tagger, featurizer, _joined(featurizer, docs)):
        np.add.at(totals, decoded.numbers, structure.entropy())
    return totals.clip(min=0)


def uncertainties(tagger: Tagger, featurizer: Featurizer, docs: Sequence[Doc]) -> list[Doubles]:
    """For each document, how unsure the model is of each unit.

    A labelled span with probability p has the Gini impurity p(1 - p), which its units share.
    """
    joined = _joined(featurizer, docs)
    steps = np.zeros(len(joined.starts) + 1)
    for decoded, structure, is_span in _structures(tagger, featurizer, joined):
        spans, units = structure.scores.candidates, decoded.batch.units.ravel()
        chances = structure.marginals().spans[:, is_span]
        shares = (chances * (1 - chances)).sum(1) / (spans.last - spans.first + 1)
        np.add.at(steps, units[spans.first], shares)
        np.add.at(steps, units[spans.last] + 1, -shares)
    totals = steps.cumsum().clip(min=0)
    return [totals[start:end] for start, end in pairwise(joined.bounds)]


def most_useful(
    docs: Sequence[Doc],
    uncertainty: Sequence[Doubles],
    labelled: Iterable[Doc],
    splitter: Splitter,
    count: int,
) -> list[int]:
    """The numbers of the documents that have the most worth for their cost, less near copies.

    A text's worth is the weighted sum of its words' uncertainties. A word weighs more the more
    uncertainty it has in all the texts, and less for each labelled or chosen text that has it.
    Worth only falls, so a heap of earlier values finds the best text (Minoux, 1978).
    """
    seen, known, chosen = _NearCopies(), Counter[str](), list[int]()
    for doc in labelled:
        seen.add(_bigrams(_words(doc, splitter)))
        known.update(set(_units(doc, splitter)))
    numbers: dict[str, int] = {}
    pairs = zip(docs, uncertainty, strict=True)
    texts = [_by_word(_units(doc, splitter), amounts, numbers) for doc, amounts in pairs]
    totals = np.zeros(len(numbers))
    for words, amounts in texts:
        totals[words] += amounts
    weights = 1 + totals / [1 + known[word] for word in numbers]

    def priority(number: int) -> tuple[float, int]:
        words, amounts = texts[number]
        cost = len(uncertainty[number]) + COST_OF_A_TEXT
        return -float(weights[words] @ amounts) / cost, number

    heap = sorted(priority(number) for number, amounts in enumerate(uncertainty) if len(amounts))
    while heap and len(chosen) < count:
        now = priority(number := heapq.heappop(heap)[1])
        if heap and now > heap[0]:
            heapq.heappush(heap, now)
        elif not seen.has(bigrams := _bigrams(_words(docs[number], splitter))):
            seen.add(bigrams)
            weights[texts[number][0]] *= DISCOUNT
            chosen.append(number)
    return chosen


def _joined(featurizer: Featurizer, docs: Sequence[Doc]) -> JoinedTexts:
    return featurizer.splitter.join([doc.text for doc in docs], [doc.tokens for doc in docs])


def _structures(
    tagger: Tagger, featurizer: Featurizer, joined: JoinedTexts
) -> Iterator[tuple[DecodedBatch, Structure, Mask]]:
    """Each layer of each batch of windows, and which of its columns are not outside text."""
    is_span = ~featurizer.labels.is_kind("outside")
    for decoded in tagger.decoded(joined, None, None):
        scores = decoded.scores.up_to(decoded.cuts)
        for number, layer in enumerate(tagger.decoder.layers):
            yield decoded, tagger.decoder.structure(number, scores), is_span[layer.columns]


def _units(doc: Doc, splitter: Splitter) -> list[str]:
    """A document's units as the model cuts them, without case."""
    return list(map(fold, splitter.forms(doc.text, splitter.offsets(doc.text, doc.tokens))))


def _by_word(
    units: Sequence[str], amounts: Doubles, numbers: dict[str, int]
) -> tuple[Indices, Doubles]:
    """A text's distinct words by number, and the greatest amount of each. ``numbers`` grows."""
    greatest: dict[int, float] = {}
    for unit, amount in zip(units, amounts.tolist(), strict=True):
        word = numbers.setdefault(unit, len(numbers))
        greatest[word] = max(amount, greatest.get(word, 0.0))
    return np.fromiter(greatest, np.int64), np.fromiter(greatest.values(), np.float64)


def _words(doc: Doc, splitter: Splitter) -> list[str]:
    """The words of a document's raw text, whatever its tokens, case, spacing and punctuation."""
    forms = _units(Doc(doc.text), splitter)
    return [form for form in forms if any(map(str.isalnum, form))] or forms


def _bigrams(words: Sequence[str]) -> set[tuple[str, str]]:
    return set(zip(["", *words], [*words, ""], strict=True))


class _NearCopies:
    """An inverted index from pairs of adjacent units to the texts that have them."""

    def __init__(self) -> None:
        self._sizes = list[int]()
        self._texts: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def add(self, bigrams: set[tuple[str, str]]) -> None:
        for bigram in bigrams:
            self._texts[bigram].append(len(self._sizes))
        self._sizes.append(len(bigrams))

    def has(self, bigrams: set[tuple[str, str]]) -> bool:
        common = Counter(text for bigram in bigrams for text in self._texts.get(bigram, ()))
        union = ((both, len(bigrams) + self._sizes[text] - both) for text, both in common.items())
        return any(both >= NEAR_COPY * either for both, either in union)
