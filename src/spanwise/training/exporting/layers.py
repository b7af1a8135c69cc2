"""Layers that several parts of an exported network share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spanwise.nn.words import WordEmbedding
from spanwise.text.lexicon import LONGEST_WORD, Lexicon, WordIndex
from spanwise.training.exporting.graph import Value

_LARGEST_FOLDED_TABLE = 500_000


class Words:
    """A lexicon in which the words that a network cannot tell apart share one row."""

    def __init__(self, lexicon: Lexicon) -> None:
        own = len(lexicon.words) if lexicon.vector_size else lexicon.learnt
        kinds = zip(lexicon.lengths(), lexicon.buckets, lexicon.tags, strict=True)
        rows: dict[object, int] = {}
        shared, originals = [0], [0]
        for at, kind in enumerate(kinds):
            shared.append(rows.setdefault(at if at < own else kind, len(rows) + 1))
            if shared[-1] == len(originals):
                originals.append(at + 1)
        self._originals = torch.tensor(originals)
        renumbered = np.array(shared, np.min_scalar_type(len(rows)))[lexicon.index.rows]
        self.index = WordIndex(lexicon.index.keys, renumbered, lexicon.joiner)

    def table(self, embedding: WordEmbedding) -> Tensor:
        """The embedding of each row."""
        return embedding(self._originals)

    def projected(self, rows: Value, embedding: WordEmbedding, layer: nn.Linear) -> Value:
        """``layer(embedding(rows))``, multiplied out beforehand if the table stays small."""
        table = self.table(embedding)
        if len(table) * layer.out_features <= _LARGEST_FOLDED_TABLE:
            return rows.graph.op("Gather", layer(table), rows)
        return rows.graph.op("Gather", table, rows).through(layer)


def ending_rows(rows: Value) -> Value:
    """From the rows [B, N, L] of the words that start at each unit, those that end there."""
    widths, times = np.arange(LONGEST_WORD), rows.graph.op("Range", 0, rows.size(1), 1)
    flat = rows.padded(1, LONGEST_WORD, 0).op("Flatten")
    places = (times.op("Unsqueeze", [1]) + (LONGEST_WORD - widths)) * LONGEST_WORD + widths
    return flat.op("Gather", places, axis=1)


def unit_mask(lengths: Value) -> Value:
    """[B, N, 1], true for real units."""
    positions = lengths.graph.op("Range", 0, lengths.op("ReduceMax", keepdims=0), 1)
    return positions.op("Less", lengths.op("Unsqueeze", [1])).op("Unsqueeze", [2])


def lstm(inputs: Value, directions: Sequence[Any], lengths: Value | None = None) -> Value:
    """States [T, directions, B, size] for [T, B, size]. A second LSTM reads backwards."""

    def stacked(name: str) -> Tensor:
        gates = [getattr(each, f"{name}_l0").chunk(4) for each in directions]
        return torch.stack([torch.cat([i, o, f, g]) for i, f, g, o in gates])  # ONNX's order

    return inputs.op(
        "LSTM",
        stacked("weight_ih"),
        stacked("weight_hh"),
        torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1),
        None if lengths is None else lengths.cast(np.int32),
        hidden_size=directions[0].hidden_size,
        direction="forward" if len(directions) == 1 else "bidirectional",
    )


def swapped(value: Value) -> Value:
    """[B, N, size] as [N, B, size], and back."""
    return value.op("Transpose", perm=[1, 0, 2])
