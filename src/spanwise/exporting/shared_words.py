"""Shrink a lexicon's embedding table for export, by merging the rows that are always equal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spanwise.nn.word_embeddings import WordEmbedding
from spanwise.text.lexicon import Lexicon, WordIndex


class SharedWords:
    """A lexicon in which the words that a network cannot tell apart have one row.

    Rows are numbered in the order of the words' hashes. So where each word has its own, as with
    given vectors, the numbers need not be stored. Without a ``lexicon``, they are shared already.
    """

    def __init__(self, lexicon: Lexicon | None, index: WordIndex) -> None:
        kinds: Sequence[object] = index.rows.tolist()
        if lexicon is not None and not lexicon.vector_size:
            known = [None, *zip(lexicon.lengths(), lexicon.buckets, lexicon.tags, strict=True)]
            kinds = [row if row <= lexicon.learnt else known[row] for row in index.rows.tolist()]
        originals = dict(zip(kinds, index.rows.tolist(), strict=True))
        numbers = {kind: number for number, kind in enumerate(originals, 1)}
        self._originals = torch.tensor([0, *originals.values()])
        rows = np.array([numbers[kind] for kind in kinds], np.min_scalar_type(len(numbers)))
        self.index = WordIndex(index.keys, rows, index.joiner)

    def table(self, embedding: WordEmbedding) -> Tensor:
        """The embedding of each row."""
        return embedding(self._originals)
