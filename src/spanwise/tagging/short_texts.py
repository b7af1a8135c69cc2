"""Tag one short text in a single kernel, from its characters to its spans.

``Tagger`` passes arrays from step to step, which for one sentence takes longer than the network.
Here the same steps are traced together, so such a call is about twice as fast. Whatever is out of
the ordinary, such as a line break or a combining accent, is left to ``Tagger``.
"""

import threading
from typing import Any

import numpy as np

from spanwise.architecture import WINDOW
from spanwise.backends.compiled.encoder import GATE_TAGS, encode
from spanwise.backends.compiled.heads import score_roles
from spanwise.backends.compiled.network import CompiledScorer
from spanwise.backends.compiled.products import TILE, aligned
from spanwise.doc import Doc, Span
from spanwise.dp.sparse import find_best, find_posteriors
from spanwise.jit.fastexp import NEVER
from spanwise.jit.lanes import LANES
from spanwise.jit.tracing import Arena, Tensor, Value, Variable, loop, traced, when
from spanwise.structures.candidates import fill_illegal_cells, list_spans
from spanwise.tagging.passages import is_one_passage
from spanwise.text.code_points import code_points
from spanwise.text.concatenation import count_gaps
from spanwise.text.features import Featurizer
from spanwise.text.lexicon import LONGEST_WORD, find_words
from spanwise.text.unit_features import IS_PLAIN, LOWER, read_features
from spanwise.text.units import character_kinds, split_chunks
from spanwise.text.vocabulary import Vocabulary

_LONGEST = 4 * WINDOW
_SPANS_A_UNIT = 8
_ROOM = 2**22
_UNKNOWN_CHARACTER, _UNSUITED = -1, -2


class ShortTexts:
    """For a compiled model with a gate, whose one layer of entities has unit scores alone."""

    def __init__(self, featurizer: Featurizer, scorer: CompiledScorer) -> None:
        self._architecture = architecture = featurizer.architecture
        vocabulary, index, parts = featurizer.symbols, featurizer.index, scorer.parts
        assert isinstance(vocabulary, Vocabulary)
        self._kinds = character_kinds(architecture.units, architecture.whole_runs)
        self._features = vocabulary.tables(architecture.simplify)
        self._names = [label.name for label in featurizer.labels.columns]
        self._scorer, self._local = scorer, threading.local()
        lexicon = index and (index.table, bool(index.joiner), vocabulary.layout)
        factor = np.float32(1 / architecture.layers[0].temperature)
        search = featurizer.limits, architecture.gate, factor, featurizer.labels.is_kind("entity")
        reading = (self._kinds.known, self._kinds.values), self._features.arrays, lexicon
        self._model = reading, (parts.encoder, parts.roles), search

    @classmethod
    def of(cls, featurizer: Featurizer, scorer: object) -> "ShortTexts | None":
        """``None`` for a model of any other kind."""
        if not isinstance(scorer, CompiledScorer):
            return None
        architecture, parts, labels = featurizer.architecture, scorer.parts, featurizer.labels
        layer, *others = labels.layers
        if others or architecture.intents or architecture.splits_symbols or parts.endpoints:
            return None
        if parts.kinds != 1 or parts.transitions is not None or labels.is_kind("word").any():
            return None
        is_plain = layer.structure == "segmentation" and layer.threshold is None
        return cls(featurizer, scorer) if is_plain else None

    def fill(self, doc: Doc, threshold: float) -> bool:
        """Give a document the entities that reach the threshold, or say that it is unsuited."""
        if len(text := doc.text) > _LONGEST or not is_one_passage(text, self._architecture):
            return False
        if (room := getattr(self._local, "room", None)) is None:
            results = np.empty((WINDOW, 3), np.int64), np.empty(WINDOW)
            room = self._scorer.scratch(WINDOW), aligned(np.empty(_ROOM, np.uint8)), *results
            self._local.room = room
        points = code_points(text)
        while (count := _tag(self._model, points, *room)) == _UNKNOWN_CHARACTER:
            self._kinds.learn(points)
            self._features.learn(points)
        if count > 0:
            found = zip(room[2][:count].tolist(), room[3][:count].tolist(), strict=True)
            doc.spans = [
                Span(start, end, self._names[column], text[start:end], score)
                for (start, end, column), score in found
                if score >= threshold
            ]
        return count >= 0


@traced
def _tag(
    model: Any, points: Tensor, scratch: Tensor, room: Tensor, spans: Tensor, scores: Tensor
) -> Value:
    """The number of entities. ``spans`` gets the start, the end and the column of each."""
    (kinds, features, lexicon), network, search = model
    (_, has_single, _, known, properties), size = features, points.shape[0]
    arena, result = Arena(room), Variable(_UNSUITED)
    folded, units = arena.empty(np.uint32, size), arena.empty(np.int64, 3, size + 3)
    are_known, are_plain = Variable(1), Variable(1)
    for at in loop(size):
        are_known.set(are_known & has_single[points[at]] & known[points[at]])
        are_plain.set(are_plain & properties[points[at], IS_PLAIN])
        folded[at] = properties[points[at], LOWER]
    count = split_chunks.source(points, *kinds, units)
    with when((count < 0) | (are_known == 0)):
        result.set(_UNKNOWN_CHARACTER)
    is_plain = (are_known & are_plain > 0) & (units[2, size + 2] == 0)
    with when(is_plain & (count > 0) & (count <= WINDOW)):
        sentence = _Sentence(arena, count, features[2].shape[1], network[0], search[0].shape[1])
        with when(arena.size <= room.shape[0]):
            starts, ends = units.part(0).as_shape(count), units.part(1)
            sentence.read(features, lexicon, points, folded, starts, ends)
            with when(sentence.propose(network[0], scratch, *search[:2])):
                result.set(0)
                for first, last, column, score in sentence.decode(network[1], scratch, search):
                    spans[result, 0], spans[result, 1] = starts[first], ends[last]
                    spans[result, 2], scores[result] = column, score
                    result += search[3][column]
    return result


class _Sentence:
    """In a kernel, the arrays of a batch of one sentence, and the steps that fill them."""

    def __init__(
        self, arena: Arena, count: Value, width: Value, encoder: Any, columns: Value
    ) -> None:
        most, padded = _SPANS_A_UNIT * count, (columns + (LANES - 1)) // LANES * LANES
        self._count, self._spans_found = count, Variable(0)
        self._bounds = arena.empty(np.int64, 2)
        self._lengths = self._bounds.rows_from(1)
        self._units, self._chunks = (arena.empty(np.int64, 1, count) for _ in range(2))
        self._ids = arena.empty(np.int32, 1, count, width)
        self._words = arena.empty(np.int32, 1, count, LONGEST_WORD)
        self._probes = arena.empty(np.int64, 2, count * (width + LONGEST_WORD))
        self._outputs = arena.empty(np.float32, count + TILE, encoder.readout.outputs.shape[1])
        self._gate = arena.empty(np.float32, 1, count, 1, GATE_TAGS)
        self._spans, self._links = (
            arena.empty(np.int64, 2, most),
            arena.empty(np.int64, most + count),
        )
        self._values = arena.empty(np.float32, most, columns)
        self._weights = arena.empty(np.float32, most, padded)
        self._charts = arena.empty(np.float64, 4, count + 1, padded)
        self._path, self._scores = arena.empty(np.int64, 2, count), arena.empty(np.float64, count)

    def read(
        self, features: Any, lexicon: Any, points: Tensor, folded: Tensor, *edges: Tensor
    ) -> None:
        self._bounds[0], self._bounds[1] = 0, self._count
        for unit in loop(self._count):
            self._units[0, unit] = unit
            for extra in range(LONGEST_WORD):
                self._words[0, unit, extra] = 0
        count_gaps.source(*edges, self._chunks.flat)
        place = self._bounds, self._units, self._probes
        read_features.source(*features, points, *edges, *place, self._ids)
        if lexicon is not None:
            batch = self._chunks.flat, self._units, self._lengths, self._probes
            find_words.source(*lexicon, folded, *edges, *batch, self._words)

    def propose(self, encoder: Any, scratch: Tensor, limits: Tensor, threshold: Value) -> Value:
        """Encode the sentence and list its candidates, and say whether there was room for them."""
        inputs, outputs = (self._ids, self._words, self._lengths), (self._outputs, self._gate)
        encode.source(encoder, *inputs, scratch, *outputs, None, None)
        batch = self._lengths, self._chunks, limits, self._gate
        self._spans_found.set(list_spans.source(*batch, threshold, self._spans))
        return self._spans_found <= self._spans.shape[1]

    def decode(self, roles: Any, scratch: Tensor, search: Any) -> Any:
        """Loop over the first unit, last unit, column and probability of the best spans."""
        (limits, _, factor, _), found, lengths = search, self._spans_found, self._lengths
        spans = [self._spans.part(side).as_shape(found) for side in range(2)]
        values = self._values.as_shape(found, limits.shape[1])
        score_roles.source(roles, self._outputs, lengths, self._count, *spans, scratch, values)
        for at in loop(0, values.flat.shape[0], LANES):
            values.flat[at] = values.flat.lanes(at) * factor
        fill_illegal_cells.source(values, NEVER, *spans, self._chunks, limits)
        links, charts = self._links.as_shape(found + self._count), self._charts
        start = find_best.source(*spans, values, None, lengths, links, charts, self._path)
        with when(start >= 0):
            rows, columns = (self._path.part(side).rows_from(start) for side in range(2))
            given = *spans, values, None, 0.0, lengths, links, self._weights, charts
            find_posteriors.source(*given, rows, columns, self._scores)
            for at in loop(rows.shape[0]):
                yield spans[0][rows[at]], spans[1][rows[at]], columns[at], self._scores[at]
