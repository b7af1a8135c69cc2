"""Shrink a lexicon's embedding table for export, by merging the rows that are always equal."""

import numpy as np
import torch
from torch import Tensor

from spanwise.nn.word_embeddings import WordEmbedding
from spanwise.text.lexicon import Lexicon, WordIndex


class SharedWords:
    """A lexicon in which the words that a network cannot tell apart have one row."""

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
