"""Turn texts into the padded arrays that a network reads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Architecture
from spanwise.config import Units
from spanwise.text.lexicon import Lexicon, WordIndex
from spanwise.text.normalise import normalise
from spanwise.text.subwords import Indices, Subwords
from spanwise.text.units import Offsets, split_units
from spanwise.text.vocabulary import Vocabulary, pad

Batch = dict[str, NDArray[Any]]

_BATCH_UNITS = 1024
_BATCH_SPANS = 16_384


@dataclass(slots=True)
class Sentence:
    """A run of a text's units, encoded. ``offsets`` is [N, 2]."""

    offsets: Indices
    encoded: Any
    word_rows: Indices | None

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def size(self) -> int:
        """The positions that the encoder reads: sub-words for a transformer, else units."""
        return len(self.encoded[0] if isinstance(self.encoded, tuple) else self.encoded)


@dataclass(frozen=True)
class Splitter:
    """Finds a text's units, and the forms in which a network sees them."""

    units: Units
    whole_runs: bool
    simplify: bool

    def offsets(self, text: str, tokens: Iterable[Offsets] | None = None) -> Iterator[Offsets]:
        """The units of a text. Given tokens are the units of a model over words."""
        if tokens is not None and self.units == "words":
            return iter(tokens)
        return split_units(text, self.units, whole_runs=self.whole_runs)

    def forms(self, text: str, offsets: Iterable[Offsets]) -> list[str]:
        """The normalised form of each unit."""
        return [normalise(text[start:end], simplify=self.simplify) for start, end in offsets]


class Featurizer:
    """Everything between a string and a network, the same in training and in tagging.

    That of an exported model has a lexicon's ``index`` alone.
    """

    def __init__(
        self,
        architecture: Architecture,
        symbols: Subwords | Vocabulary,
        lexicon: Lexicon | WordIndex | None,
    ) -> None:
        self.architecture = architecture
        self.symbols = symbols
        self.lexicon = lexicon if isinstance(lexicon, Lexicon) else None
        self.index = lexicon.index if isinstance(lexicon, Lexicon) else lexicon
        self.splitter = Splitter(architecture.units, architecture.whole_runs, architecture.simplify)
        labels = architecture.labels
        self._max_width = architecture.max_width
        self._limits = np.array([label.max_width for label in labels])
        self._unbroken = np.array(
            [label.kind == "word" and architecture.units == "characters" for label in labels]
        )

    def encode(self, text: str, offsets: Sequence[Offsets]) -> Sentence:
        """Encode some consecutive units of a text."""
        forms = self.splitter.forms(text, offsets)
        return Sentence(
            offsets=np.array(offsets, np.int64).reshape(-1, 2),
            encoded=self.symbols.encode(forms),
            word_rows=None if self.index is None else self.index.match(forms),
        )

    def groups(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """The indices of sentences, in batches of like length and bounded size, for tagging."""
        ordered = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        done = 0
        while done < len(ordered):
            length = lengths[ordered[done]]
            room = min(_BATCH_UNITS, _BATCH_SPANS // min(length, self._max_width))
            size = max(1, room // length)
            yield ordered[done : done + size]
            done += size

    def batch(self, sentences: Sequence[Sentence]) -> Batch:
        """Pad sentences, none of them empty, into the fields of ``nn.inputs.Inputs``."""
        lengths = np.array([len(sentence) for sentence in sentences], np.int64)
        batch: Batch = {"lengths": lengths, "allowed": self._allowed(sentences, lengths)}
        batch |= self.symbols.batch([sentence.encoded for sentence in sentences])
        if rows := [each.word_rows for each in sentences if each.word_rows is not None]:
            batch["word_rows"] = pad(rows)
        return batch

    def _allowed(self, sentences: Sequence[Sentence], lengths: Indices) -> NDArray[np.bool_]:
        """The legal segments, [B, N, W, C]: in the sentence, in width, and no word over a space."""
        length = int(lengths.max())
        widths = np.arange(1, min(length, self._max_width) + 1)
        ends = np.arange(length)[:, None] + widths
        allowed = (ends <= lengths[:, None, None])[..., None] & (widths[:, None] <= self._limits)
        if self._unbroken.any():
            offsets = pad([sentence.offsets for sentence in sentences])
            gaps = np.zeros((len(sentences), length), np.int64)
            gaps[:, 1:] = np.cumsum(offsets[:, 1:, 0] > offsets[:, :-1, 1], axis=1)
            broken = gaps[:, np.minimum(ends, length) - 1] > gaps[:, :, None]
            allowed[broken] &= ~self._unbroken
        return allowed
