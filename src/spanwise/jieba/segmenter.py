"""Where a text's ordinary words end, by the shortest way: without scores, spans or documents.

A call for one line would spend half of its time between NumPy's operations, so two kernels here do
all that ``Tagger`` does for it. They also take the gate's word where it is sure, and score spans
only in the other stretches. So the two may differ where the head would overrule the gate.
"""

from typing import Any

import numpy as np

from spanwise.architecture import WINDOW
from spanwise.backends.compiled.compact import encode, score_spans
from spanwise.backends.compiled.former import CompiledNetwork, enumerate_spans, find
from spanwise.jit.arrays import Ids, Indices, Mask, Singles
from spanwise.jit.compiler import inline, kernel
from spanwise.storage.folder import BUNDLED, PACKED_WEIGHTS
from spanwise.text.code_points import Points, PointTable, code_points
from spanwise.text.concatenation import MAY_COMPOSE, JoinedTexts
from spanwise.text.features import Featurizer
from spanwise.text.lexicon import LONGEST_WORD
from spanwise.text.line_ends import LINE_END
from spanwise.text.normalise import folded_points
from spanwise.text.symbols import side
from spanwise.text.unit_features import FEATURES_A_UNIT
from spanwise.text.units import GAP, JOINING, LATIN, SPACE, character_kind
from spanwise.text.vocabulary import Vocabulary

_KIND, _SIDE, _FOLDED, _IDS = range(4)
"""The columns of the table of characters."""
_START, _END, _CHUNK = range(_IDS)
"""The columns of a line's units, which have ``_IDS`` too."""
_UNKNOWN, _COMPLEX = -1, -2
_COMPOUNDS, _WORDS, _INSIDE = 0, 2, 2
"""Places in the gate's output."""
_DOUBT = 0.002


class Segmenter:
    """For a compiled model with two grains, a gate and a lexicon, and without transitions."""

    def __init__(self, featurizer: Featurizer) -> None:
        architecture, network = (
            featurizer.architecture,
            CompiledNetwork(BUNDLED / "zh" / PACKED_WEIGHTS),
        )
        assert isinstance(featurizer.symbols, Vocabulary)
        assert featurizer.index is not None
        self._vocabulary, self._simplify = featurizer.symbols, architecture.simplify
        self._characters = PointTable(self._describe, np.int32, _IDS + FEATURES_A_UNIT)
        self._tables = self._characters.known, self._characters.values, architecture.splits_symbols
        words, _, compounds = (layer.labels for layer in architecture.layers)
        columns = words[0], words[-1] + 1, compounds[0], compounds[-1] + 1
        search = featurizer.limits, architecture.gate, columns
        self._model = tuple(featurizer.index.table), network.encoder, network.head, search

    def read(self, line: str) -> tuple[Points, Ids] | None:
        """A line's points and units, or ``None`` if it needs the whole of ``Tagger``."""
        if not 0 < len(line) <= WINDOW or LINE_END.search(line):
            return None
        points = code_points(line)
        units = np.empty((len(line), _IDS + FEATURES_A_UNIT), np.int32)
        while (found := _read(points, *self._tables, units))[0] == _UNKNOWN:
            self._characters.learn(points)
        count, longer = found
        if count <= 0:
            return None
        for at in longer:
            unit = line[units[at, _START] : units[at, _END]]
            units[at, _IDS:] = self._vocabulary.ids(unit, self._simplify)
        return points, units[:count]

    @staticmethod
    def joined(line: str, units: Ids) -> JoinedTexts:
        """The line as a dictionary's matcher takes it."""
        return JoinedTexts([line]).cut(*units[:, :_CHUNK].T.astype(np.int64, order="C"))

    def edges(self, points: Points, units: Ids) -> list[int]:
        """The offsets at which words, and the characters between words, start and end."""
        return _edges(points, self._characters.values, units, *self._model).tolist()

    def _describe(self, character: str) -> list[int]:
        point = code_points(character)
        kind = JOINING if MAY_COMPOSE[point][0] else character_kind(character)
        kind = GAP if kind == SPACE else kind
        folded = folded_points(self._simplify)[point][0]
        return [kind, side(character), folded, *self._vocabulary.ids(character, self._simplify)]


@kernel
def _read(
    points: Points, known: Mask, table: Ids, splits_symbols: bool, units: Ids
) -> tuple[int, list[int]]:
    """Fill ``units``, and give their number and those of several characters, which lack their ids.

    The number is ``_UNKNOWN`` if the table lacks a character, and ``_COMPLEX`` if one may join
    another.
    """
    count, gaps, before, longer = 0, 0, GAP, [0 for _ in range(0)]
    for at, point in enumerate(points):
        kind = table[point, _KIND]
        if not known[point] or kind == JOINING:
            return _COMPLEX if known[point] else _UNKNOWN, longer
        if kind == before >= LATIN:
            units[count - 1, _END] = at + 1
            if at - units[count - 1, _START] == 1:
                longer.append(count - 1)
        elif kind != GAP:
            if count and splits_symbols:
                gaps += table[point, _SIDE] * table[points[units[count - 1, _START]], _SIDE] < 0
            gaps += before == GAP
            units[count, _START], units[count, _END], units[count, _CHUNK] = at, at + 1, gaps
            for column in range(_IDS, units.shape[1]):
                units[count, column] = table[point, column]
            count += 1
        before = kind
    return count, longer


@kernel
def _edges(
    points: Points, table: Ids, units: Ids, lexicon: Any, encoder: Any, head: Any, search: Any
) -> Indices:
    count, (limits, threshold, columns) = len(units), search
    folded, ids = np.empty(len(points), np.uint32), np.empty((1, count, FEATURES_A_UNIT), np.int32)
    own, lengths = np.empty((3, count), np.int64), np.full(1, count)
    for at, point in enumerate(points):
        folded[at] = table[point, _FOLDED]
    for at in range(count):
        for column in range(_IDS):
            own[column, at] = units[at, column]
        for feature in range(FEATURES_A_UNIT):
            ids[0, at, feature] = units[at, _IDS + feature]
    starts, ends, chunks, firsts = own[_START], own[_END], own[_CHUNK:], np.zeros(1, np.int64)
    rows = find(folded, starts, ends, firsts, lengths, False, LONGEST_WORD, *lexicon)
    states, gate = encode(ids, rows, lengths, *encoder)
    is_edge, stretch = _sure_edges(gate, chunks, limits[0, columns[2]])
    first, last = enumerate_spans(lengths, chunks, limits, gate, threshold)
    words, kept = np.empty(len(first), np.int32), 0
    for i, j in zip(first, last):  # noqa: B905 (Numba's zip has no strict)
        if stretch[i] == stretch[j] >= 0 and j - i < limits[0, columns[0]]:
            first[kept], last[kept] = i, j
            words[kept] = rows[0, i, j - i] if j - i < LONGEST_WORD else 0
            kept += 1
    first, last, is_allowed = first[:kept], last[:kept], np.ones(count + 1, np.bool_)
    scores = score_spans(states[0], first, last, words[:kept], *head)
    is_allowed = _with_best(is_edge, first, last, scores, columns[0], columns[1], is_allowed)
    is_edge = _with_best(is_edge, first, last, scores, columns[2], columns[3], is_allowed)
    edges, size, done = np.empty(len(points) + 1, np.int64), 0, 0
    for at in range(count + 1):
        start = starts[at] if at < count else len(points)
        for offset in range(done, start + 1 if is_edge[at] else 0):
            edges[size], size = offset, size + 1
        done = ends[at] if at < count else done
    return edges[:size]


@kernel
def _sure_edges(gate: Singles, chunks: Indices, widest: int) -> tuple[Mask, Indices]:
    """Whether a word surely starts at each unit, and where its stretch starts if that is unsure."""
    count = chunks.shape[1]
    is_edge, stretch, start, is_unsure = (
        np.ones(count + 1, np.bool_),
        np.empty(count, np.int64),
        0,
        False,
    )
    for at in range(1, count + 1):
        if at < count and chunks[0, at] == chunks[0, at - 1]:
            inside = gate[0, at, _COMPOUNDS, _INSIDE]
            is_edge[at] = max(inside, gate[0, at, _WORDS, _INSIDE]) < _DOUBT
            is_unsure |= not is_edge[at] and (inside < 1 - _DOUBT or at - start >= widest)
        if is_edge[at]:
            for unit in range(start, at):
                stretch[unit] = start if is_unsure else -1
            start, is_unsure = at, False
    return is_edge, stretch


@kernel
def _with_best(
    is_edge: Mask,
    first: Indices,
    last: Indices,
    scores: Singles,
    low: int,
    high: int,
    allowed: Mask,
) -> Mask:
    """Add the edges of the best path of each stretch, in the columns from ``low`` to ``high``."""
    best, source, found = np.full(len(is_edge), -np.inf), np.full(len(is_edge), -1), is_edge.copy()
    for span in range(len(first)):
        start, end = first[span], last[span] + 1
        value = (0.0 if is_edge[start] else best[start]) + _largest(scores, span, low, high)
        if value >= best[end] and allowed[start] and allowed[end]:
            best[end], source[end] = value, start
    for at in range(len(is_edge) - 1, 0, -1):
        if found[at] and source[at] >= 0:
            found[source[at]] = True
    return found


@inline
def _largest(scores: Singles, span: int, low: int, high: int) -> float:
    top = scores[span, low]
    for column in range(low + 1, high):
        top = max(top, scores[span, column])
    return top
