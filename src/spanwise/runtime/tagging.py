"""From documents to their spans: windows, batches, scores, a dictionary's say, and decoding."""

import operator
from collections.abc import Iterator
from typing import NamedTuple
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
from spanwise.text.joined import Indices, JoinedTexts

MOST_ALTERNATIVES = 100


class Options(NamedTuple):
    """What one call asks for. A dictionary may add labels, so it comes with its own ``maker``."""

    top_k: int
    threshold: float
    maker: SpanMaker
    dictionary: Dictionary | None = None
    meanings: Meanings | None = None


class Tagger:
    """Runs one model. Only what dictionaries mean to it is kept from one call to the next."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer, self._scorer = featurizer, scorer
        self._decode = Decoder(featurizer.architecture)
        self._symbols = () if self._decode.grammar is None else self._decode.grammar.names
        self._maker = SpanMaker(featurizer.architecture.chart_labels, self._symbols)
        self._known = WeakKeyDictionary[Dictionary, tuple[Meanings, SpanMaker]]()

    def __reduce__(self) -> tuple[object, ...]:
        return Tagger, (self._featurizer, self._scorer)

    def options(
        self, dictionary: Dictionary | None, top_k: int | None, threshold: float
    ) -> Options:
        """Check a call's arguments, before any text is read."""
        if top_k is not None and not 1 <= operator.index(top_k) <= MOST_ALTERNATIVES:
            raise ConfigError(f"top_k is {top_k}. Give 1 to {MOST_ALTERNATIVES}.")
        if not 0 <= threshold <= 1:
            raise ConfigError(f"threshold is {threshold}. Give a probability, from 0 to 1.")
        if not dictionary:
            return Options(top_k or 0, threshold, self._maker)
        if dictionary not in self._known:
            meanings = Meanings(dictionary._rules, self._featurizer.architecture)
            self._known[dictionary] = meanings, SpanMaker(meanings.labels, self._symbols)
        meanings, maker = self._known[dictionary]
        return Options(top_k or 0, threshold, maker, dictionary, meanings)

    def __call__(self, docs: list[Doc], options: Options) -> list[Doc]:
        """Fill in documents that have only their text, and perhaps tokens."""
        splitter = self._featurizer.splitter
        joined = splitter.join([doc.text for doc in docs], [doc.tokens for doc in docs])
        matches = None if options.dictionary is None else options.dictionary._find(joined)
        reading, chains = Reading(joined), [[Chain()]] * len(docs)
        for numbers, batch in self._batches(joined, reading):
            scores, steering = self._score(batch, options.meanings, matches)
            analyses = self._decode(scores)
            analyses = steering.finish(analyses) if steering else analyses
            cuts, analyses = reading.advance(numbers, analyses)
            sheet = Sheet(joined, batch["units"], joined.origins[numbers])
            self._fill([docs[at] for at in numbers.tolist()], sheet, analyses, scores, options)
            if options.top_k:
                windows = self._rank(scores, cuts, steering, sheet, options)
                for number, window in zip(numbers.tolist(), windows, strict=True):
                    chains[number] = extended(chains[number], window, options.top_k)
        for doc, best in zip(docs, chains, strict=True):
            if options.top_k:
                doc.alternatives = [each.alternative() for each in best]
            if doc.tokens is not None:
                others = (span for each in doc.alternatives for span in each.spans)
                number_tokens([*doc.spans, *others], doc.tokens)
        return docs

    def _batches(self, joined: JoinedTexts, reading: Reading) -> Iterator[tuple[Indices, Batch]]:
        while len((windows := reading.windows())[0]):
            for group in self._featurizer.groups(self._featurizer.sizes(joined, *windows[1:])):
                numbers, firsts, lengths = (part[group] for part in windows)
                yield numbers, self._featurizer.read(joined, firsts, lengths)

    def _score(
        self, batch: Batch, meanings: Meanings | None, matches: Matches | None
    ) -> tuple[Scores, Steering | None]:
        if meanings is None or matches is None or not len(matches.first):
            return self._decode.tempered(self._scorer.score(batch)), None
        steering = Steering(meanings, matches, batch)
        return steering.apply(self._decode.tempered(self._scorer.score(batch))), steering

    def _fill(
        self, docs: list[Doc], sheet: Sheet, analyses: Analyses, scores: Scores, options: Options
    ) -> None:
        maker = options.maker
        for doc, spans in zip(docs, maker.spans(sheet, analyses, options.threshold), strict=True):
            doc.spans += spans
        if analyses.phrases is not None:
            for doc, phrases in zip(docs, maker.phrases(sheet, analyses.phrases), strict=True):
                doc.phrases += phrases
        if scores.intents is not None:
            for doc, intent in zip(docs, self._decode.intents(scores.intents), strict=True):
                if doc.intent is None:
                    doc.intent, doc.intent_score = intent

    def _rank(
        self,
        scores: Scores,
        cuts: Indices,
        steering: Steering | None,
        sheet: Sheet,
        options: Options,
    ) -> Iterator[list[tuple[float, list[Span]]]]:
        """For each item, the log probabilities and the spans of its best analyses."""
        spans = options.maker.spans
        for item, found in enumerate(ranked(self._decode, scores, cuts, options.top_k)):
            yield [
                (share, spans(sheet, steering.finish(each) if steering else each)[item])
                for share, each in found
            ]
