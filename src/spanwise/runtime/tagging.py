"""From documents to their spans: windows, batches, scores, a dictionary's say, and decoding."""

import operator
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from spanwise.doc import Doc, Span
from spanwise.errors import ConfigError
from spanwise.runtime.alternatives import Chain, extended, ranked
from spanwise.runtime.decode import Analyses, Decoder, Scorer, Scores
from spanwise.runtime.dictionary import Dictionary, Matches
from spanwise.runtime.reading import Reading, number_tokens
from spanwise.runtime.spans import Sheet, SpanMaker
from spanwise.runtime.steering import Meanings, Steering
from spanwise.text.features import Batch, Featurizer
from spanwise.text.page import Indices, Page

MOST_ALTERNATIVES = 100


class Tagging:
    """A model with the options of a call. It keeps nothing of one call for the next."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer, self._scorer = featurizer, scorer
        self._decode = Decoder(featurizer.architecture)
        self._symbols = () if self._decode.grammar is None else self._decode.grammar.names
        self._maker = SpanMaker(featurizer.architecture.chart_labels, self._symbols)
        self._known = WeakKeyDictionary[Dictionary, tuple[Meanings, SpanMaker]]()
        self._dictionary: Dictionary | None = None
        self._top_k, self._threshold = 0, 0.0

    def __reduce__(self) -> tuple[object, ...]:
        return Tagging, (self._featurizer, self._scorer)

    def with_options(
        self, dictionary: Dictionary | None, top_k: int | None, threshold: float
    ) -> "Tagging":
        if top_k is not None and not 1 <= operator.index(top_k) <= MOST_ALTERNATIVES:
            raise ConfigError(f"top_k is {top_k}. Give 1 to {MOST_ALTERNATIVES}.")
        if not 0 <= threshold <= 1:
            raise ConfigError(f"threshold is {threshold}. Give a probability, from 0 to 1.")
        other = object.__new__(Tagging)
        vars(other).update(vars(self), _top_k=top_k or 0, _threshold=threshold)
        if dictionary:
            if dictionary not in self._known:
                meanings = Meanings(dictionary._rules, self._featurizer.architecture)
                self._known[dictionary] = meanings, SpanMaker(meanings.labels, self._symbols)
            other._dictionary, other._maker = dictionary, self._known[dictionary][1]
        return other

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        """Fill in documents that have only their text, and perhaps tokens."""
        featurizer = self._featurizer
        page = featurizer.splitter.page([doc.text for doc in docs], [doc.tokens for doc in docs])
        matches = None if self._dictionary is None else self._dictionary._find(page)
        reading, chains = Reading(page), dict[int, list[Chain]]()
        for numbers, batch in self._batches(page, reading):
            scores, steering = self._score(batch, matches)
            analyses = self._decode(scores)
            analyses = steering.finish(analyses) if steering else analyses
            cuts, analyses = reading.advance(numbers, analyses)
            sheet = Sheet(page, batch["units"], page.origins[numbers])
            self._fill([docs[number] for number in numbers.tolist()], sheet, analyses, scores)
            if self._top_k:
                self._extend(chains, numbers, self._rank(scores, cuts, steering, sheet))
        self._finish(docs, chains)
        return docs

    def _batches(self, page: Page, reading: Reading) -> Iterator[tuple[Indices, Batch]]:
        while len((windows := reading.windows())[0]):
            for group in self._featurizer.groups(self._featurizer.sizes(page, *windows[1:])):
                numbers, firsts, lengths = (part[group] for part in windows)
                yield numbers, self._featurizer.read(page, firsts, lengths)

    def _score(self, batch: Batch, matches: Matches | None) -> tuple[Scores, Steering | None]:
        if self._dictionary is None or matches is None or not len(matches.first):
            return self._decode.tempered(self._scorer.score(batch)), None
        steering = Steering(self._known[self._dictionary][0], matches, batch)
        return steering.apply(self._decode.tempered(self._scorer.score(batch))), steering

    def _fill(self, docs: list[Doc], sheet: Sheet, analyses: Analyses, scores: Scores) -> None:
        maker = self._maker
        for doc, spans in zip(docs, maker.spans(sheet, analyses, self._threshold), strict=True):
            doc.spans += spans
        if analyses.phrases is not None:
            for doc, phrases in zip(docs, maker.phrases(sheet, analyses.phrases), strict=True):
                doc.phrases += phrases
        if scores.intents is not None:
            for doc, intent in zip(docs, self._decode.intents(scores.intents), strict=True):
                if doc.intent is None:
                    doc.intent, doc.intent_score = intent

    def _rank(
        self, scores: Scores, cuts: Indices, steering: Steering | None, sheet: Sheet
    ) -> Iterator[list[tuple[float, list[Span]]]]:
        """For each item, the log probabilities and the spans of its best analyses."""
        for item, found in enumerate(ranked(self._decode, scores, cuts, self._top_k)):
            yield [
                (share, self._maker.spans(sheet, steering.finish(each) if steering else each)[item])
                for share, each in found
            ]

    def _extend(
        self,
        chains: dict[int, list[Chain]],
        numbers: Indices,
        windows: Iterator[list[tuple[float, list[Span]]]],
    ) -> None:
        for number, window in zip(numbers.tolist(), windows, strict=True):
            chains[number] = extended(chains.get(number, [Chain()]), window, self._top_k)

    def _finish(self, docs: list[Doc], chains: dict[int, list[Chain]]) -> None:
        for number, doc in enumerate(docs):
            if self._top_k:
                doc.alternatives = [each.alternative() for each in chains.get(number, [Chain()])]
            if doc.tokens is not None:
                others = (span for each in doc.alternatives for span in each.spans)
                number_tokens([*doc.spans, *others], doc.tokens)
