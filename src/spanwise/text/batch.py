"""The padded arrays that a network reads."""

from dataclasses import dataclass
from typing import NamedTuple

from spanwise.jit.arrays import Array, Arrays, Indices, Singles


class SubwordPlaces(NamedTuple):
    """Where a batch's units lie in a transformer's ids [rows, length], counted when flattened."""

    id_mask: Indices  # [rows, length]: 1 for a real sub-word, and 0 for padding
    unit_index: Indices  # [B, N]: each unit's first sub-word
    unit_last: Indices  # [B, N]: each unit's last sub-word in the same row
    sentence_index: Indices  # [B]: the token whose state stands for each sentence
    cases: Indices | None  # [rows, length]: the case of each sub-word's unit


@dataclass(slots=True)
class Batch:
    """B sentences, padded to N units. A position counts units in the flattened [B * N].

    A featurizer fills in the first seven fields. Rules, redaction and gold data set the others.
    """

    lengths: Indices
    """[B] The number of real units in each sentence."""
    chunks: Indices
    """[B, N] How many stretches of whitespace lie before each unit, plus ``BARRIER`` for each
    place before it that no span may cross."""
    limits: Indices
    """[2, C] Each column's widest span: without whitespace inside, and with it."""
    units: Indices
    """[B, N] Each unit's number in the joined texts. The padding repeats a sentence's last."""
    ids: Array
    """The features of each unit [B, N, features], or a transformer's sub-words [rows, length]."""
    subwords: SubwordPlaces | None = None
    word_rows: Array | None = None
    """[B, N, L] The lexicon's row for the units from i to i + l, or 0."""

    required: Indices | None = None
    """[M, 2] The first and last positions of spans that are scored in any case."""
    breaks: Singles | None = None
    """[B, N] The part of a gate's probability of "inside" that is moved to "begin"."""
    pruning: float = 1.0
    """A threshold for the gate, which holds if it is below the model's own."""

    def encoder_inputs(self) -> Arrays:
        """What an encoder reads, under the names that exported graphs give their inputs."""
        inputs = {"lengths": self.lengths, "ids": self.ids}
        if self.subwords is not None:
            inputs |= {k: v for k, v in self.subwords._asdict().items() if v is not None}
        if self.word_rows is not None:
            inputs["word_rows"] = self.word_rows
        return inputs
