"""From documents to their spans: windows, batches, scores, constraints and decoding."""

import operator
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from spanwise.doc import Doc, Span
from spanwise.errors import ConfigError
from spanwise.runtime.alternatives import Hypothesis, extended, ranked
from spanwise.runtime.constraints import Constraints, RuleTable
from spanwise.runtime.decode import Analyses, Decoder, Scorer
from spanwise.runtime.dictionary import Dictionary, Matches
from spanwise.runtime.spans import BatchOffsets, SpanBuilder, number_tokens
from spanwise.runtime.windows import Windows
from spanwise.structures.scores import Scores
from spanwise.text.features import Batch, Featurizer
from spanwise.text.joined import Indices, JoinedTexts

MOST_ALTERNATIVES = 100


class Options(NamedTuple):
    """What one call asks for. A dictionary may add labels, so it comes with its own ``builder``."""

    top_k: int
    threshold: float
    builder: SpanBuilder
    dictionary: Dictionary | None = None
    rules: RuleTable | None = None


class Tagger:
    """Runs one model. Only its dictionaries' rule tables are kept from one call to the next."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer, self._scorer = featurizer, scorer
        self._decode = Decoder(featurizer.architecture)
        self._head = featurizer.architecture.head
        self._builder = SpanBuilder(featurizer.architecture.column_labels, self._head)
        self._known = WeakKeyDictionary[Dictionary, tuple[RuleTable, SpanBuilder]]()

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
            return Options(top_k or 0, threshold, self._builder)
        if dictionary not in self._known:
            rules = RuleTable(dictionary._rules, self._featurizer.architecture)
            self._known[dictionary] = rules, SpanBuilder(rules.labels, self._head)
        rules, builder = self._known[dictionary]
        return Options(top_k or 0, threshold, builder, dictionary, rules)

    def __call__(self, docs: list[Doc], options: Options) -> list[Doc]:
        """Fill in documents that have only their text, and perhaps tokens."""
        splitter = self._featurizer.splitter
        joined = splitter.join([doc.text for doc in docs], [doc.tokens for doc in docs])
        matches = None if options.dictionary is None else options.dictionary._find(joined)
        windows, beams = Windows(joined), [[Hypothesis()]] * len(docs)
        for numbers, batch in self._batches(joined, windows):
            scores, constraints = self._score(batch, options.rules, matches)
            analyses = self._decode(scores)
            analyses = constraints.finish(analyses) if constraints else analyses
            cuts, analyses = windows.advance(numbers, analyses)
            offsets = BatchOffsets(joined, batch["units"], joined.origins[numbers])
            self._fill([docs[at] for at in numbers.tolist()], offsets, analyses, scores, options)
            if options.top_k:
                ranking = self._rank(scores, cuts, constraints, offsets, options)
                for number, window in zip(numbers.tolist(), ranking, strict=True):
                    beams[number] = extended(beams[number], window, options.top_k)
        for doc, best in zip(docs, beams, strict=True):
            if options.top_k:
                doc.alternatives = [each.alternative() for each in best]
            if doc.tokens is not None:
                others = (span for each in doc.alternatives for span in each.spans)
                number_tokens([*doc.spans, *others], doc.tokens)
        return docs

    def _batches(self, joined: JoinedTexts, windows: Windows) -> Iterator[tuple[Indices, Batch]]:
        while len((upcoming := windows.upcoming())[0]):
            for group in self._featurizer.groups(self._featurizer.sizes(joined, *upcoming[1:])):
                numbers, firsts, lengths = (part[group] for part in upcoming)
                yield numbers, self._featurizer.read(joined, firsts, lengths)

    def _score(
        self, batch: Batch, rules: RuleTable | None, matches: Matches | None
    ) -> tuple[Scores, Constraints | None]:
        if rules is None or matches is None or not len(matches.first):
            return self._decode.prepared(self._scorer.score(batch)), None
        constraints = Constraints(rules, matches, batch)
        constraints.apply(scores := self._decode.calibrated(self._scorer.score(batch)))
        return scores, constraints

    def _fill(
        self,
        docs: list[Doc],
        offsets: BatchOffsets,
        analyses: Analyses,
        scores: Scores,
        options: Options,
    ) -> None:
        builder = options.builder
        for doc, spans in zip(
            docs, builder.spans(offsets, analyses, options.threshold), strict=True
        ):
            doc.spans += spans
        if analyses.phrases is not None:
            for doc, phrases in zip(docs, builder.phrases(offsets, analyses.phrases), strict=True):
                doc.phrases += phrases
        if scores.intents is not None:
            for doc, intent in zip(docs, self._decode.intents(scores.intents), strict=True):
                if doc.intent is None:
                    doc.intent, doc.intent_score = intent

    def _rank(
        self,
        scores: Scores,
        cuts: Indices,
        constraints: Constraints | None,
        offsets: BatchOffsets,
        options: Options,
    ) -> Iterator[list[tuple[float, list[Span]]]]:
        """For each item, the log probabilities and the spans of its best analyses."""
        for item, beam in enumerate(ranked(self._decode, scores, cuts, options.top_k)):
            window = []
            for log_probability, layers in beam:
                analyses = constraints.finish(Analyses(layers)) if constraints else Analyses(layers)
                window.append((log_probability, options.builder.spans(offsets, analyses)[item]))
            yield window
