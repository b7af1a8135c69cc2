"""The k best whole analyses of a window, and of a text of many windows."""

import heapq
import math
from itertools import chain, zip_longest
from operator import itemgetter
from typing import NamedTuple

from spanwise.doc import Alternative, Span
from spanwise.jit.arrays import Indices, Mask
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.tagging.decode import Decoder

_IMPOSSIBLE = -500.0
"""A log probability that only an analysis with a forbidden entry has."""

Beam = list[tuple[float, tuple[LabelledSpans, ...]]]
"""The spans of each layer with their log probability, the best first."""


def ranked(decoder: Decoder, scores: Scores, lengths: Indices, k: int) -> list[Beam]:
    """For each sentence, the ``k`` best analyses of its first ``lengths`` units.

    An analysis has the product of the probabilities that it has in each layer.
    """
    scores = scores.up_to(lengths)
    beams: list[Beam] = [[(0.0, ())] for _ in lengths]
    for number in range(len(decoder.layers)):
        beams = _with_next_layer(beams, decoder, scores, number, k)
    return [[each for each in beam if each[0] > _IMPOSSIBLE] for beam in beams]


def _with_next_layer(
    beams: list[Beam], decoder: Decoder, scores: Scores, number: int, k: int
) -> list[Beam]:
    """The ``k`` best ways to add one layer to each sentence's analyses.

    The layer is ranked once with nothing barred, and each analysis so far takes from that ranking
    what it does not bar. A search of its own is needed only if the ranking may be too short for it.
    """
    structure, columns = decoder.structure(number, scores), decoder.layers[number].columns
    rankings, longer = structure.topk(k), [Beam() for _ in beams]
    for of_a_rank in zip_longest(*beams):
        earlier = zip(*(each[1] for each in of_a_rank if each), strict=True)
        barred, searched = decoder.barred(scores, list(map(LabelledSpans.joined, earlier))), None
        for item, (before, ranking) in enumerate(zip(of_a_rank, rankings, strict=True)):
            if before is None:
                continue
            least = longer[item][-1][0] if len(longer[item]) == k else -math.inf
            found = [each for each in ranking if before[0] + each[0] > least]
            if barred is not None and len(found) == k:
                searched = searched or structure.topk(k, barred)
                found = searched[item]
            elif barred is not None:
                found = [each for each in found if not _uses(each[1], barred, scores)]
            more = (
                (before[0] + own, (*before[1], spans._replace(column=columns[spans.column])))
                for own, spans in found
            )
            longer[item] = heapq.nlargest(k, [*longer[item], *more], key=itemgetter(0))
    return longer


def _uses(spans: LabelledSpans, cells: Mask, scores: Scores) -> bool:
    return bool(cells[scores.candidates.rows(spans.first, spans.last), spans.column].any())


class Hypothesis(NamedTuple):
    """An analysis of a text so far: that of its last window, and of those before."""

    log_probability: float = 0.0
    spans: tuple[Span, ...] = ()
    before: "Hypothesis | None" = None

    def alternative(self) -> Alternative:
        parts, link = [self.spans], self.before
        while link is not None:
            parts.append(link.spans)
            link = link.before
        return Alternative(math.exp(self.log_probability), list(chain(*reversed(parts))))


def extended(
    hypotheses: list[Hypothesis], window: list[tuple[float, list[Span]]], k: int
) -> list[Hypothesis]:
    """The ``k`` best ways to continue with one of the next window's analyses."""
    ways = (
        (before.log_probability + log_probability, spans, before)
        for rank, before in enumerate(hypotheses, 1)
        for log_probability, spans in window[: k // rank]
    )
    best = heapq.nlargest(k, ways, key=itemgetter(0))
    return [Hypothesis(total, tuple(spans), before) for total, spans, before in best]
