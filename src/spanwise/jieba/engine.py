"""The bundled ``zh``, cutting texts into pieces that cover them, whitespace included."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from spanwise.jieba.segmenter import Segmenter
from spanwise.jit.arrays import Indices
from spanwise.rules.dictionary import Dictionary
from spanwise.storage.folder import BUNDLED
from spanwise.tagging import open_folder
from spanwise.tagging.grains import of_grain
from spanwise.tagging.tagger import DecodedBatch, Tagger
from spanwise.text.concatenation import JoinedTexts

Place = tuple[int, int]

_POSSIBLE = 0.001


class Engine:
    """It holds nothing of a user's, so all tokenizers share one."""

    def __init__(self) -> None:
        featurizer, scorer = open_folder(BUNDLED / "zh", None, None)
        ordinary = of_grain(featurizer, scorer, "ordinary")
        self._ordinary, self._fine = (
            Tagger(*ordinary),
            Tagger(*of_grain(featurizer, scorer, "fine")),
        )
        self._segmenter, self._splitter = Segmenter(featurizer), featurizer.splitter
        self._flags = [str(label.name) for label in ordinary[0].labels.labels]

    def edges(self, text: str, dictionary: Dictionary | None) -> list[int]:
        """Where the pieces start and end."""
        line = text.rstrip()
        read = self._segmenter.read(line)
        if read is not None and dictionary is not None:
            joined = self._segmenter.joined(line, read[1])
            matches = self._ordinary.matched(joined, [line], dictionary)[1]
            read = None if matches and len(matches.first) else read
        if read is None:
            return _covering(text, *self._words(text, dictionary)[:2])
        edges = self._segmenter.edges(*read)
        return (
            edges if len(line) == len(text) else edges[:-1] + _between(text, len(line), len(text))
        )

    def flagged(self, text: str, dictionary: Dictionary | None) -> Iterator[tuple[int, int, str]]:
        """Each piece with its flag, which is ``x`` between the words."""
        starts, ends, columns = self._words(text, dictionary)
        flags = dict(zip(starts, map(self._flags.__getitem__, columns), strict=True))
        return ((a, b, flags.get(a, "x")) for a, b in pairwise(_covering(text, starts, ends)))

    def possible_words(
        self, text: str, dictionary: Dictionary | None
    ) -> Iterator[tuple[Place, float]]:
        """The words of two characters or more that a text may hold, with their probabilities.

        The dictionary is kept out of the search, or its words would hide those inside them.
        """
        listed = dict(self._listed(text, dictionary)) if dictionary else {}
        yield from ((place, 1.0) for place, is_word in listed.items() if is_word)
        yield from (each for each in self._marginals(text) if each[0] not in listed)

    def _listed(self, text: str, dictionary: Dictionary) -> Iterator[tuple[Place, bool]]:
        """Each match of several characters, and whether it is for the word."""
        joined, matcher = self._splitter.join([text], [None]), self._fine.rules(dictionary).matcher
        for first, last, rule in matcher.all(joined, [text]).tolist():
            start, end = int(joined.starts[first]), int(joined.ends[last])
            if end - start > 1:
                yield (start, end), matcher.rules[rule].weight > 0

    def _marginals(self, text: str) -> Iterator[tuple[Place, float]]:
        for tagger in self._fine, self._ordinary:
            for joined, decoded in self._decoded(tagger, text, None):
                spans = decoded.scores.candidates
                chances = tagger.decoder.structure(0, decoded.scores).marginals().spans.sum(1)
                starts, ends = _offsets(joined, decoded, spans.first, spans.last)
                items, places = np.divmod(spans.first, spans.length)
                kept = (chances >= _POSSIBLE) & (ends - starts > 1) & (places < decoded.cuts[items])
                found = zip(starts[kept].tolist(), ends[kept].tolist(), strict=True)
                yield from zip(found, chances[kept].tolist(), strict=True)

    def _words(self, text: str, dictionary: Dictionary | None) -> list[list[int]]:
        """The starts, the ends and the columns of the ordinary words."""
        parts = [np.empty((3, 0), np.int64)]
        for joined, decoded in self._decoded(self._ordinary, text, dictionary):
            first, last, column, _ = decoded.analyses.layers[0]
            parts.append(np.stack([*_offsets(joined, decoded, first, last), column]))
        words = np.concatenate(parts, axis=1)
        return words[:, words[0].argsort()].tolist()

    def _decoded(
        self, tagger: Tagger, text: str, dictionary: Dictionary | None
    ) -> Iterator[tuple[JoinedTexts, DecodedBatch]]:
        joined = self._splitter.join([text], [None])
        batches = tagger.decoded(joined, *tagger.matched(joined, [text], dictionary))
        return ((joined, each) for each in batches)


engine = cache(Engine)


def _offsets(
    joined: JoinedTexts, decoded: DecodedBatch, first: Indices, last: Indices
) -> tuple[Indices, Indices]:
    units = decoded.batch.units
    return joined.starts[units.take(first)], joined.ends[units.take(last)]


def _covering(text: str, starts: list[int], ends: list[int]) -> list[int]:
    edges = []
    for low, high in zip([0, *ends], [*starts, len(text)], strict=True):
        edges += [low] if low == high else _between(text, low, high)
    return edges


def _between(text: str, low: int, high: int) -> list[int]:
    """Each character between two words is a piece, but a CRLF is one, as in jieba."""
    return [at for at in range(low, high + 1) if at == low or not text.startswith("\r\n", at - 1)]
