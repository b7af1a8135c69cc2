"""Turn texts into the padded arrays that a network reads."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from spanwise.architecture import Architecture
from spanwise.jit.arrays import Array, Indices
from spanwise.jit.tracing import Tensor, loop, minimum, traced
from spanwise.labels import LabelSet, is_word
from spanwise.text.batch import Batch
from spanwise.text.classifier_input import ClassifierInput
from spanwise.text.concatenation import JoinedTexts, Splitter, as_array
from spanwise.text.lexicon import Lexicon, WordIndex
from spanwise.text.normalise import unit_form
from spanwise.text.subwords import Subwords
from spanwise.text.units import Offsets
from spanwise.text.vocabulary import Vocabulary

_BATCH_UNITS = 1024
_KERNEL_BATCH_UNITS = 4096
_BATCH_SPANS = 16_384
_LIKE = 0.85
_FEWEST_PIECES = 96


@dataclass(slots=True)
class Sentence:
    """A run of a text's units. ``size`` counts the positions that the encoder reads."""

    text: str
    offsets: Indices
    size: int

    def __len__(self) -> int:
        return len(self.offsets)


class Featurizer:
    """Everything between a string and a network, the same in training and in tagging.

    That of an exported model has a lexicon's ``index`` alone. With ``unit_by_unit``, an imported
    classifier has the same units as any other model over words.
    """

    def __init__(
        self,
        architecture: Architecture,
        symbols: Subwords | Vocabulary,
        lexicon: Lexicon | WordIndex | None,
        *,
        unit_by_unit: bool = False,
    ) -> None:
        self.architecture = architecture
        self.labels = architecture.label_set
        self.symbols = symbols
        self.lexicon = lexicon if isinstance(lexicon, Lexicon) else None
        self.index = lexicon.index if isinstance(lexicon, Lexicon) else lexicon
        self._runs = None
        if architecture.head.kind == "imported" and isinstance(symbols, Subwords):
            runs = ClassifierInput(symbols)
            self._runs = runs if runs.verbatim or not unit_by_unit else None
        merge = self._runs.merge if self._runs and not unit_by_unit else None
        self.splitter = Splitter(
            architecture.units,
            architecture.whole_runs,
            architecture.simplify,
            merge,
            architecture.reads_words,
        )
        self._spans_a_unit = 1 if architecture.gate else self.labels.max_width
        # A mixture of experts reads all of its weights for each batch, however small.
        has_experts = getattr(architecture.encoder, "config", {}).get("num_local_experts")
        self._least_scale = 4 if has_experts else 1
        small = architecture.encoder.kind == "compact" and architecture.gate
        self._batch_units = _KERNEL_BATCH_UNITS if small else _BATCH_UNITS
        labels, characters = self.labels.columns, architecture.units == "characters"
        widths = np.array([label.max_width for label in labels])
        may_hold_spaces = [not (characters and is_word(label.kind)) for label in labels]
        self.limits = np.stack([widths, widths * may_hold_spaces])

    def with_temperatures(self, temperatures: Sequence[float]) -> "Featurizer":
        """The same, for a model that is calibrated otherwise."""
        return self.with_labels(self.labels.with_temperatures(temperatures))

    def with_labels(self, labels: LabelSet) -> "Featurizer":
        """The same vocabulary and lexicon, for other labels or layers."""
        architecture = self.architecture.with_labels(labels)
        return Featurizer(architecture, self.symbols, self.lexicon or self.index)

    def with_boundaries(self, boundaries: str) -> "Featurizer":
        """The same, for a model whose spans stop at other places."""
        other = copy(self)
        other.architecture = self.architecture.model_copy(update={"boundaries": boundaries})
        return other

    def encode(self, text: str, offsets: Sequence[Offsets]) -> Sentence:
        """Take some consecutive units of a text."""
        size, start = len(offsets), offsets[0][0]
        if isinstance(self.symbols, Subwords):
            size = self.symbols.count(self.splitter.forms(text, offsets))
        return Sentence(text[start : offsets[-1][1]], as_array(offsets) - start, size)

    def groups(self, lengths: Sequence[int] | Indices, scale: int = 1) -> Iterator[Indices]:
        """The indices of sentences, in batches of like length and bounded size, for tagging.

        ``scale`` multiplies the size, which by itself suits a CPU.
        """
        scale = max(scale, self._least_scale)
        ordered, done = np.negative(lengths).argsort(kind="stable"), 0
        while done < len(ordered):
            length = int(lengths[ordered[done]])
            room = min(self._batch_units, _BATCH_SPANS // min(length, self._spans_a_unit))
            group = ordered[done : done + max(1, scale * room // length)]
            if isinstance(self.symbols, Subwords):  # padding costs more than another batch
                is_like = np.take(lengths, group) >= _LIKE * length
                group = group[: max(is_like.sum(), scale**2 * _FEWEST_PIECES // length)]
            yield group
            done += len(group)

    def sizes(self, joined: JoinedTexts, firsts: Indices, lengths: Indices) -> Indices:
        """How many positions the encoder reads for each run of the joined texts' units."""
        if not isinstance(self.symbols, Subwords):
            return lengths
        return np.array([self.symbols.count(run) for run in self._forms(joined, firsts, lengths)])

    def batch(self, sentences: Sequence[Sentence]) -> Batch:
        """Pad some sentences into one batch."""
        joined = JoinedTexts.of(
            [each.text for each in sentences], [each.offsets for each in sentences]
        )
        return self.read(joined, joined.bounds[:-1], np.diff(joined.bounds))

    def read(self, joined: JoinedTexts, firsts: Indices, lengths: Indices) -> Batch:
        """Pad runs of the joined texts' units, none of which is empty."""
        units, chunks = np.empty((2, len(lengths), max(lengths.tolist())), np.int64)
        _pad(firsts, lengths, joined.chunks, units, chunks)
        ids: Array
        simplify, places, word_rows, apart = self.architecture.simplify, None, None, False
        if isinstance(self.symbols, Subwords):
            encoded = self._subwords(self.symbols, joined, firsts, lengths)
            ids, places = self.symbols.batch(list(encoded))
        else:
            ids, apart = self.symbols.read(joined, units, simplify=simplify), self.symbols.layout
        if self.index is not None:
            word_rows = self.index.find(joined, units, lengths, simplify=simplify, apart=apart)
        return Batch(lengths, chunks, self.limits, units, ids, places, word_rows)

    def _subwords(
        self, symbols: Subwords, joined: JoinedTexts, firsts: Indices, lengths: Indices
    ) -> Iterator[tuple[Indices, Indices]]:
        if self._runs is None:
            yield from map(symbols.encode, self._forms(joined, firsts, lengths))
            return
        for own in map(slice, firsts, firsts + lengths):
            units = zip(joined.starts[own].tolist(), joined.ends[own].tolist(), strict=True)
            yield self._runs.encode(joined.text, units)

    def _forms(self, joined: JoinedTexts, firsts: Indices, lengths: Indices) -> Iterator[list[str]]:
        simplify = self.architecture.simplify
        runs = (joined.strings(slice(a, a + n)) for a, n in zip(firsts, lengths, strict=True))
        return ([unit_form(unit, simplify=simplify) for unit in run] for run in runs)


@traced
def _pad(firsts: Tensor, lengths: Tensor, chunks: Tensor, units: Tensor, padded: Tensor) -> None:
    """Fill in the number and the chunk of each unit of some runs. The last of a run is repeated."""
    for item in loop(units.shape[0]):
        for i in loop(units.shape[1]):
            unit = units[item, i] = firsts[item] + minimum(i, lengths[item] - 1)
            padded[item, i] = chunks[unit]
