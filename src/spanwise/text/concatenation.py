"""Many texts as one string with one array of units, so that no step loops over units in Python."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain

import numpy as np
import regex

from spanwise.config import Units
from spanwise.jit.arrays import Indices
from spanwise.jit.tracing import Tensor, Variable, loop, maximum, traced
from spanwise.text.code_points import Points, PointTable, code_points
from spanwise.text.normalise import composed, folded_points, unit_form
from spanwise.text.units import Offsets, split_units, unit_edges


def may_compose(character: str) -> bool:
    """Whether composing accents (Unicode's NFC) may change a character, or join it to another."""
    return bool(regex.match(r"\P{NFC_QC=Y}", character))


MAY_COMPOSE = PointTable(may_compose, np.bool_)


class JoinedTexts:
    """Text ``d`` begins at ``origins[d]``, and has the units ``bounds[d]:bounds[d + 1]``.

    ``starts`` and ``ends`` index the joined ``text``. ``chunks`` counts the gaps before each unit.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = "\n".join(texts)
        self.points: Points = code_points(self.text)
        self.origins = np.array([0, *accumulate(len(text) + 1 for text in texts)])
        self.words: Callable[[], JoinedTexts] | None = None
        """Gives the same texts in words, where units are finer but entries match whole words."""
        self._folded: tuple[Points, Indices] | None = None

    def cut(self, starts: Indices, ends: Indices) -> "JoinedTexts":
        """Set the units."""
        self.starts, self.ends, self._folded = starts, ends, None
        self.bounds, self.chunks = (
            starts.searchsorted(self.origins),
            np.empty(len(starts), np.int64),
        )
        count_gaps(starts, ends, self.chunks)
        return self

    @classmethod
    def of(cls, texts: Sequence[str], units: Iterable[Indices]) -> "JoinedTexts":
        """From texts whose units are known, each as [N, 2]."""
        joined = cls(texts)
        moved = [own + origin for own, origin in zip(units, joined.origins, strict=False)]
        return joined.cut(*np.ascontiguousarray(np.concatenate([as_array([]), *moved]).T))

    def strings(self, units: Indices | slice) -> list[str]:
        """The text of some units."""
        offsets = zip(self.starts[units].tolist(), self.ends[units].tolist(), strict=True)
        return [self.text[start:end] for start, end in offsets]

    def folded(self, simplify: bool) -> tuple[Points, Indices]:
        """The points as a lexicon sees them, and the units' ends. A composed unit ends sooner."""
        if self._folded is None and self.text.isascii():
            self._folded = code_points(self.text.lower()), self.ends
        if self._folded is None:
            points, ends = self.points, self.ends
            if len(places := MAY_COMPOSE[points].nonzero()[0]):
                points, ends = points.copy(), ends.copy()
                units = np.unique(self.starts.searchsorted(places, "right") - 1)
                units = units[units >= 0]
                for unit, string in zip(units, self.strings(units), strict=True):
                    if len(form := composed(string)) <= len(string):
                        ends[unit] = self.starts[unit] + len(form)
                        points[self.starts[unit] : ends[unit]] = code_points(form)
            self._folded = folded_points(simplify)[points], ends
            self._folded[0].flags.writeable = False  # or kernels would be compiled for both kinds
        return self._folded


@traced
def count_gaps(starts: Tensor, ends: Tensor, chunks: Tensor) -> None:
    gaps = Variable(0)
    for unit in loop(starts.shape[0]):
        gaps += starts[unit] > ends[maximum(unit - 1, 0)]
        chunks[unit] = gaps


def as_array(offsets: Iterable[Offsets]) -> Indices:
    return np.fromiter(chain.from_iterable(offsets), np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class Splitter:
    """Finds a text's units, and the forms in which a network sees them."""

    units: Units
    whole_runs: bool
    simplify: bool
    merge: Callable[[str, Iterable[Offsets]], Iterator[Offsets]] | None = None
    """Joins some neighbouring units of raw text, for an imported classifier."""
    has_words: bool = False
    """Whether the texts that it joins get their ``words``."""

    def offsets(self, text: str, tokens: Iterable[Offsets] | None = None) -> Iterator[Offsets]:
        """The units of a text. Given tokens are the units of a model over words."""
        if tokens is not None and self.units == "words":
            return iter(tokens)
        units = split_units(text, self.units, whole_runs=self.whole_runs)
        return units if self.merge is None else self.merge(text, units)

    def forms(self, text: str, offsets: Iterable[Offsets]) -> list[str]:
        """The normalised form of each unit."""
        return [unit_form(text[start:end], simplify=self.simplify) for start, end in offsets]

    def join(self, texts: Sequence[str], tokens: Sequence[Iterable[Offsets] | None]) -> JoinedTexts:
        """The same units as ``offsets`` gives each text."""
        if self.units == "words" and (self.merge or any(each is not None for each in tokens)):
            return JoinedTexts.of(texts, map(as_array, map(self.offsets, texts, tokens)))
        joined = JoinedTexts(texts)
        if self.has_words:
            joined.words = partial(Splitter("words", False, self.simplify).join, texts, tokens)
        return joined.cut(*unit_edges(joined.text, joined.points, self.units, self.whole_runs))
