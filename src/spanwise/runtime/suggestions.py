"""Active learning: choose the texts whose labels would teach a model most."""

import heapq
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from spanwise.doc import Doc
from spanwise.runtime.decode import Decoder
from spanwise.runtime.tagging import Tagger
from spanwise.text.features import Featurizer
from spanwise.text.joined import Splitter
from spanwise.text.normalise import fold

COST_OF_A_TEXT = 5
"""In units, beside its own. Without it, the choice would be all texts of a word or two."""
NEAR_COPY = 0.5
"""The Jaccard similarity of two texts' pairs of adjacent units, from which one is passed over."""
DISCOUNT = 0.5
"""What remains of the worth of a word, or of a pair, once one more labelled text has it."""

_Feature = str | tuple[str, str]


def entropies(tagger: Tagger, featurizer: Featurizer, docs: Sequence[Doc]) -> NDArray[np.float64]:
    """For each document, the entropy in nats of its analysis, over all windows and layers."""
    joined = featurizer.splitter.join([doc.text for doc in docs], [doc.tokens for doc in docs])
    decoder, totals = Decoder(featurizer.architecture), np.zeros(len(docs))
    for decoded in tagger.decoded(joined, None, None):
        scores = decoded.scores.up_to(decoded.cuts)
        for layer in range(len(decoder.layers)):
            np.add.at(totals, decoded.numbers, decoder.structure(layer, scores).entropy())
    return totals.clip(min=0)


def most_useful(
    docs: Sequence[Doc],
    entropy: Sequence[float],
    labelled: Iterable[Doc],
    splitter: Splitter,
    count: int,
) -> list[int]:
    """The numbers of the documents that bear on the most entropy for their cost, less near copies.

    Each text's entropy is shared among its words and pairs of words. A text is worth what those
    have from all texts, discounted for each labelled or chosen text that has them already. Worth
    only falls as texts are chosen, so a heap of earlier values finds the best (Minoux, 1978).
    """
    seen, chosen = _NearCopies(), list[int]()
    weights: defaultdict[_Feature, float] = defaultdict(float)
    words = [_words(doc, splitter) for doc in docs]
    for own, amount in zip(words, entropy, strict=True):
        for feature in (features := _features(own)):
            weights[feature] += amount / len(features)

    def take(own: Sequence[str]) -> None:
        seen.add(_bigrams(own))
        for feature in _features(own):
            weights[feature] *= DISCOUNT

    def priority(number: int) -> tuple[float, int]:
        worth = math.fsum(map(weights.__getitem__, _features(words[number])))
        return -worth / (sizes[number] + COST_OF_A_TEXT), number

    for doc in labelled:
        take(_words(doc, splitter))
    sizes = [sum(1 for _ in splitter.offsets(doc.text, doc.tokens)) for doc in docs]
    heap = sorted(priority(number) for number, size in enumerate(sizes) if size)
    while heap and len(chosen) < count:
        now = priority(number := heapq.heappop(heap)[1])
        if heap and now > heap[0]:
            heapq.heappush(heap, now)
        elif not seen.has(_bigrams(words[number])):
            take(words[number])
            chosen.append(number)
    return chosen


def _words(doc: Doc, splitter: Splitter) -> list[str]:
    """Of the raw text, so that given tokens, case, spacing and punctuation do not count."""
    units = splitter.forms(doc.text, splitter.offsets(doc.text))
    forms = [sys.intern(fold(form)) for form in units]
    return [form for form in forms if any(map(str.isalnum, form))] or forms


def _bigrams(words: Sequence[str]) -> set[tuple[str, str]]:
    return set(zip(["", *words], [*words, ""], strict=True))


def _features(words: Sequence[str]) -> set[_Feature]:
    return {*words, *_bigrams(words)}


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
