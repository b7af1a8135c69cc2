"""Active learning: choose the texts whose labels would teach a model most."""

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


def entropies(tagger: Tagger, featurizer: Featurizer, docs: Sequence[Doc]) -> NDArray[np.float64]:
    """For each document, the entropy in nats of its analysis, over all windows and layers."""
    joined = featurizer.splitter.join([doc.text for doc in docs], [doc.tokens for doc in docs])
    decoder, totals = Decoder(featurizer.architecture), np.zeros(len(docs))
    for decoded in tagger.decoded(joined, None, None):
        scores = decoded.scores.up_to(decoded.cuts)
        for layer in range(len(decoder.layers)):
            np.add.at(totals, decoded.numbers, decoder.structure(layer, scores).entropy())
    return totals.clip(min=0)


def most_uncertain(
    docs: Sequence[Doc],
    entropy: Sequence[float],
    labelled: Iterable[Doc],
    splitter: Splitter,
    count: int,
) -> list[int]:
    """The numbers of the documents with the most entropy for their cost, without near copies."""
    seen, chosen = _NearCopies(splitter), list[int]()
    for doc in labelled:
        seen.add(seen.bigrams(doc))
    sizes = np.array([sum(1 for _ in splitter.offsets(doc.text, doc.tokens)) for doc in docs])
    for number in np.argsort(-np.divide(entropy, sizes + COST_OF_A_TEXT), kind="stable").tolist():
        if len(chosen) == count:
            break
        if sizes[number] and not seen.has(bigrams := seen.bigrams(docs[number])):
            seen.add(bigrams)
            chosen.append(number)
    return chosen


class _NearCopies:
    """An inverted index from pairs of adjacent units to the texts that have them."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter, self._sizes = splitter, list[int]()
        self._texts: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def bigrams(self, doc: Doc) -> set[tuple[str, str]]:
        """Of the raw text, so that given tokens, case, spacing and punctuation do not count."""
        forms = list(map(fold, self._splitter.forms(doc.text, self._splitter.offsets(doc.text))))
        words = [form for form in forms if any(map(str.isalnum, form))] or forms
        return set(zip(["", *words], [*words, ""], strict=True))

    def add(self, bigrams: set[tuple[str, str]]) -> None:
        for bigram in bigrams:
            self._texts[bigram].append(len(self._sizes))
        self._sizes.append(len(bigrams))

    def has(self, bigrams: set[tuple[str, str]]) -> bool:
        common = Counter(text for bigram in bigrams for text in self._texts.get(bigram, ()))
        union = ((both, len(bigrams) + self._sizes[text] - both) for text, both in common.items())
        return any(both >= NEAR_COPY * either for both, either in union)
