"""Embeddings of a lexicon's words."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.text.lexicon import FREQUENCY_BUCKETS, Lexicon

_LENGTH_CLASSES = 5


class WordEmbedding(nn.Module):
    """Gives a vector of ``size`` for each row of a lexicon. That of row 0, "no word", is zero."""

    size: int
    dropout: float = 0.0


class FixedWords(WordEmbedding):
    """The table of an exported model, which further training leaves as it is."""

    table: Tensor

    def __init__(self, rows: int, *, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("table", torch.zeros(rows, size, dtype=torch.float16))

    def forward(self, rows: Tensor) -> Tensor:
        return self.table[rows].float()


class LearntWords(WordEmbedding):
    """The sum of what is known of a word: length and frequency, tag, identity and given vector.

    In training a word's identity is often withheld, so that the network also learns from words like
    those that it will meet only later.
    """

    classes: Tensor
    tag_ids: Tensor
    vectors: Tensor

    def __init__(self, lexicon: Lexicon, *, size: int, dropout: float) -> None:
        super().__init__()
        self.size = size
        self.dropout = dropout
        tags = {tag: number for number, tag in enumerate(sorted(set(lexicon.tags)), 1)}
        classes = [
            (min(length, _LENGTH_CLASSES) - 1) * FREQUENCY_BUCKETS + bucket + 1
            for length, bucket in zip(lexicon.lengths(), lexicon.buckets, strict=True)
        ]
        tag_ids = [tags[tag] for tag in lexicon.tags]
        self.register_buffer("classes", torch.tensor([0, *classes]), persistent=False)
        self.register_buffer("tag_ids", torch.tensor([0, *tag_ids]), persistent=False)
        self.of_class = embedding(_LENGTH_CLASSES * FREQUENCY_BUCKETS + 1, size)
        self.of_tag = embedding(len(tags) + 1, size)
        self.of_word = embedding(lexicon.learnt + 1, size)
        self.of_vector = None
        if lexicon.vector_size:
            self.of_vector = nn.Linear(lexicon.vector_size, size, bias=False)
            self.register_buffer("vectors", torch.zeros(len(classes) + 1, lexicon.vector_size))
            if lexicon.vectors is not None:
                self.vectors[1:] = torch.from_numpy(lexicon.vectors)

    def forward(self, rows: Tensor) -> Tensor:
        own = rows < self.of_word.num_embeddings
        if self.training:
            own &= torch.rand(rows.shape, device=rows.device) >= self.dropout
        total = self.of_class(self.classes[rows]) + self.of_tag(self.tag_ids[rows])
        total = total + self.of_word(rows * own)
        return total if self.of_vector is None else total + self.of_vector(self.vectors[rows])


def embedding(rows: int, size: int) -> nn.Embedding:
    """A table whose row 0 stays zero, and whose others start small enough to be learnt quickly."""
    table = nn.Embedding(rows, size, padding_idx=0)
    with torch.no_grad():
        table.weight.mul_(0.2)
    return table


def ending_rows(rows: Tensor) -> Tensor:
    """From the rows [B, N, L] of the words that start at each unit, those that end there."""
    _, length, longest = rows.shape
    extra = torch.arange(longest, device=rows.device)
    starts = torch.arange(length, device=rows.device)[:, None] + (longest - extra)
    padded = functional.pad(rows, (0, 0, longest, 0)).flatten(1)
    return padded.index_select(1, (starts * longest + extra).flatten()).view_as(rows)


class WordSpans(NamedTuple):
    """M occurrences of words: the sentence of each, its first unit, and the unit after its last."""

    item: Tensor
    start: Tensor
    end: Tensor

    @classmethod
    def where(cls, mask: Tensor) -> "WordSpans":
        """Those at which a mask like ``Inputs.word_rows`` is true, in row-major order."""
        item, start, extra = mask.nonzero(as_tuple=True)
        return cls(item, start, start + extra + 1)
