"""The k best whole analyses of a window, and of a text of many windows."""

import heapq
import math
from itertools import chain, zip_longest
from operator import itemgetter
from typing import NamedTuple

from spanwise.doc import Alternative, Span
from spanwise.runtime.decode import Decoder
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.text.joined import Indices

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
    for number, layer in enumerate(decoder.layers):
        structure, longer = decoder.structure(number, scores), [Beam() for _ in lengths]
        for of_a_rank in zip_longest(*beams):
            earlier = zip(*(each[1] for each in of_a_rank if each), strict=True)
            barred = decoder.barred(scores, list(map(LabelledSpans.joined, earlier)))
            for beam, before, best in zip(
                longer, of_a_rank, structure.topk(k, barred), strict=True
            ):
                for log_probability, spans in best if before else ():
                    spans = spans._replace(column=layer.columns[spans.column])
                    beam.append((before[0] + log_probability, (*before[1], spans)))
        beams = [heapq.nlargest(k, beam, key=itemgetter(0)) for beam in longer]
    return [[each for each in beam if each[0] > _IMPOSSIBLE] for beam in beams]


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
