"""From documents to their spans: windows, batches, scores, constraints and decoding."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, starmap, zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from spanwise.backends import Scorer
from spanwise.doc import Alternative, Doc, Span
from spanwise.errors import ConfigError
from spanwise.jit.arrays import Indices, Mask
from spanwise.labels import Label
from spanwise.rules.constraints import Constraints, RuleTable
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.entries import Rule
from spanwise.rules.given_spans import KeptSpans
from spanwise.rules.long_matches import LongMatches
from spanwise.rules.matches import Matcher, Matches
from spanwise.structures.scores import Analyses, LabelledSpans, Scores
from spanwise.tagging.alternatives import Hypothesis, extended, ranked
from spanwise.tagging.decode import Decoder, likeliest_intents
from spanwise.tagging.prefetch import starmap_ahead
from spanwise.tagging.short_texts import ShortTexts
from spanwise.tagging.spans import BatchOffsets, SpanBuilder, in_whole_tokens, number_tokens
from spanwise.tagging.windows import Windows
from spanwise.text.batch import Batch
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.features import Featurizer
from spanwise.text.symbols import symbol_edges

MOST_ALTERNATIVES = 100
_GPU_BATCH_SCALE = 8
_YES = np.ones(1, np.bool_)
_START = operator.attrgetter("start")

_Ranking = list[tuple[float, list[Span]]]
_Scored = tuple[Indices, Batch, Scores, Constraints | None]


class Options(NamedTuple):
    """What one call asks for. With ``keep``, the spans that a document has are forced."""

    top_k: int
    threshold: float
    dictionary: Dictionary | None = None
    keep: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether it asks for the network's own best spans alone."""
        return not (self.top_k or self.keep) and self.dictionary is None


class DecodedBatch(NamedTuple):
    """Windows of the documents ``numbers``, each with its best analysis up to its cut.

    A document may have several windows in one batch, and its windows come in any order. One of
    them ``gives_intent``.
    """

    numbers: Indices
    gives_intent: Mask
    batch: Batch
    scores: Scores
    constraints: Constraints | None
    cuts: Indices
    analyses: Analyses


class _Rules(NamedTuple):
    """A dictionary as one model sees it. It may add labels, so it has its own ``builder``."""

    matcher: Matcher
    table: RuleTable
    builder: SpanBuilder


class Tagger:
    """Runs one model. Only its dictionaries' rule tables are kept from one call to the next."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self._featurizer, self._scorer = featurizer, scorer
        self.decoder = Decoder(featurizer.labels, featurizer.architecture.head)
        self._builder = self._builder_of(featurizer.labels.columns)
        is_flat = [layer.structure for layer in featurizer.labels.layers] == ["segmentation"]
        self._is_finer_than_tokens = is_flat and featurizer.architecture.reads_words
        self._short = ShortTexts.of(featurizer, scorer)
        self._known = WeakKeyDictionary[Dictionary, _Rules]()

    def __reduce__(self) -> tuple[object, ...]:
        return Tagger, (self._featurizer, self._scorer)

    def options(
        self, dictionary: Dictionary | None, top_k: int | None, threshold: float, keep: bool = False
    ) -> Options:
        """Check a call's arguments, before any text is read."""
        if top_k is not None and not 1 <= operator.index(top_k) <= MOST_ALTERNATIVES:
            raise ConfigError(f"top_k is {top_k}. Give 1 to {MOST_ALTERNATIVES}.")
        if not 0 <= threshold <= 1:
            raise ConfigError(f"threshold is {threshold}. Give a probability, from 0 to 1.")
        if dictionary:
            self.rules(dictionary)
        return Options(top_k or 0, threshold, dictionary or None, keep)

    def rules(self, dictionary: Dictionary) -> _Rules:
        """A dictionary as this model sees it."""
        if dictionary not in self._known:
            self._known[dictionary] = self._rules(Matcher(dictionary))
        return self._known[dictionary]

    def __call__(self, docs: list[Doc], options: Options) -> list[Doc]:
        """Fill in documents that have only their text, and perhaps tokens and spans to keep."""
        short = self._short if len(docs) == 1 and docs[0].tokens is None else None
        if short and options.is_plain and short.fill(docs[0], options.threshold):
            return docs
        texts = [doc.text for doc in docs]
        joined = self._featurizer.splitter.join(texts, [doc.tokens for doc in docs])
        rules = None if options.dictionary is None else self._known[options.dictionary]
        kept = long = None
        if options.keep:
            matcher = rules.matcher if rules else Matcher(Dictionary(()))
            nested = self._featurizer.labels.nested
            kept = KeptSpans(docs, joined.origins, len(matcher.rules), nested=nested)
            rules = self._rules(matcher, kept.rules)
        if rules is not None:
            rows, layers = kept.rows if kept else None, rules.table.nested_layers
            matches = rules.matcher.standing(joined, texts, rows, layers)
            long = LongMatches(matches, rules.table.weights, joined)
        builder = rules.builder if rules else self._builder
        rankings: defaultdict[int, dict[int, _Ranking]] = defaultdict(dict)
        windows = [0] * len(docs)
        for decoded in self.decoded(joined, rules and rules.table, long.matches if long else None):
            numbers = decoded.numbers.tolist()
            offsets = BatchOffsets(joined, decoded.batch.units, joined.origins[decoded.numbers])
            self._fill([docs[at] for at in numbers], offsets, decoded, builder, options.threshold)
            for number in numbers:
                windows[number] += 1
            if options.top_k:
                ranking = self._rank(decoded, offsets, builder, options.top_k)
                firsts = offsets.units[:, 0].tolist()
                for number, first, window in zip(numbers, firsts, ranking, strict=True):
                    rankings[number][first] = window
        for number, doc in enumerate(docs):
            if windows[number] > 1:
                doc.spans.sort(key=_START)
                doc.phrases.sort(key=_START)
            if options.top_k:
                doc.alternatives = _alternatives(rankings.pop(number, {}), options.top_k)
            if doc.tokens is not None and self._is_finer_than_tokens:
                for spans in doc.spans, *(each.spans for each in doc.alternatives):
                    spans[:] = in_whole_tokens(spans, doc, has_rules=rules is not None)
            if long is not None:
                _mend(doc, number, long, kept)
            if doc.tokens is not None:
                others = (span for each in doc.alternatives for span in each.spans)
                number_tokens([*doc.spans, *others], doc.tokens)
        return docs

    def decoded(
        self,
        joined: JoinedTexts,
        rules: RuleTable | None,
        matches: Matches | None,
        pruning: float | None = None,
    ) -> Iterator[DecodedBatch]:
        """All the windows of some texts. ``pruning`` lowers the threshold of a model's gate.

        It is for those who sum over all analyses, so the best is found only to cut a long passage.
        """
        whole = None if matches is None else np.array([matches.first, matches.last])
        if self._featurizer.architecture.splits_symbols:
            joined.chunks = joined.chunks + symbol_edges(joined).cumsum()
        windows = Windows(joined, self._featurizer.architecture, whole)

        def score(passages: Indices, firsts: Indices, lengths: Indices) -> _Scored:
            batch = self._featurizer.read(joined, firsts, lengths)
            if pruning is not None:
                batch.pruning = pruning
            constraints = Constraints.of(rules, matches, batch)
            return passages, batch, self.scores(batch, constraints), constraints

        def best(scores: Scores, constraints: Constraints | None, is_cut: bool) -> Analyses:
            analyses = self.decoder(scores) if pruning is None or is_cut else Analyses([])
            return constraints.finish(analyses) if constraints else analyses

        if (alone := windows.alone()) is not None:  # a short text needs no sorting and no cuts
            _, batch, scores, constraints = score(*alone)
            place, analyses = (windows.documents, _YES), best(scores, constraints, False)
            yield DecodedBatch(*place, batch, scores, constraints, batch.lengths, analyses)
            return
        each = starmap_ahead if self._scorer.on_gpu else starmap
        while len((upcoming := windows.upcoming())[0]):
            for passages, batch, scores, constraints in each(score, self._groups(joined, upcoming)):
                analyses = best(scores, constraints, windows.must_cut(passages))
                place = windows.documents[passages], windows.gives_intent(passages)
                cuts, analyses = windows.advance(passages, analyses)
                yield DecodedBatch(*place, batch, scores, constraints, cuts, analyses)

    def scores(self, batch: Batch, constraints: Constraints | None) -> Scores:
        """A batch's scores, as structures take them."""
        if constraints is None:
            return self.decoder.prepared(self._scorer.score(batch))
        constraints.apply(scores := self.decoder.calibrated(self._scorer.score(batch)))
        return scores

    def _rules(self, matcher: Matcher, more: Sequence[Rule] = ()) -> _Rules:
        table = RuleTable([*matcher.rules, *more], self._featurizer.labels)
        return _Rules(matcher, table, self._builder_of(table.labels))

    def _builder_of(self, labels: Sequence[Label]) -> SpanBuilder:
        return SpanBuilder(labels, self._featurizer.architecture.head)

    def _groups(self, joined: JoinedTexts, upcoming: Sequence[Indices]) -> Iterator[list[Indices]]:
        sizes = self._featurizer.sizes(joined, *upcoming[1:])
        for group in self._featurizer.groups(sizes, _GPU_BATCH_SCALE if self._scorer.on_gpu else 1):
            yield [part[group] for part in upcoming]

    def _fill(
        self,
        docs: list[Doc],
        offsets: BatchOffsets,
        decoded: DecodedBatch,
        builder: SpanBuilder,
        threshold: float,
    ) -> None:
        analyses, scores = decoded.analyses, decoded.scores
        for doc, spans in zip(docs, builder.spans(offsets, analyses, threshold), strict=True):
            doc.spans += spans
        if analyses.phrases is not None:
            for doc, phrases in zip(docs, builder.phrases(offsets, analyses.phrases), strict=True):
                doc.phrases += phrases
        if scores.intents is not None:
            names = self._featurizer.architecture.intents
            intents = zip(docs, likeliest_intents(scores.intents, names), strict=True)
            for doc, intent in compress(intents, decoded.gives_intent.tolist()):
                doc.intent, doc.intent_score = intent

    def _rank(
        self, decoded: DecodedBatch, offsets: BatchOffsets, builder: SpanBuilder, top_k: int
    ) -> list[_Ranking]:
        """For each item, the log probabilities and the spans of its best analyses."""
        constraints = decoded.constraints
        beams = ranked(self.decoder, decoded.scores, decoded.cuts, top_k)
        rankings: list[_Ranking] = [[] for _ in beams]
        for of_a_rank in zip_longest(*beams):
            layers = zip(*(each[1] for each in of_a_rank if each), strict=True)
            analyses = Analyses(list(map(LabelledSpans.joined, layers)))
            found = builder.spans(
                offsets, constraints.finish(analyses) if constraints else analyses
            )
            for ranking, each, spans in zip(rankings, of_a_rank, found, strict=True):
                ranking += [(each[0], spans)] if each else []
        return rankings


def _alternatives(rankings: dict[int, _Ranking], top_k: int) -> list[Alternative]:
    """A document's best analyses, from those of its windows, which are keyed by first unit."""
    beam = [Hypothesis()]
    for first in sorted(rankings):
        beam = extended(beam, rankings[first], top_k)
    return [each.alternative() for each in beam]


def _mend(doc: Doc, number: int, long: LongMatches, kept: KeptSpans | None) -> None:
    for spans in doc.spans, *(each.spans for each in doc.alternatives):
        long.rejoin(number, spans)
        if kept is not None:
            kept.restore(number, spans)
    if kept is not None:
        kept.warn_of_crossings(number, doc.spans)
