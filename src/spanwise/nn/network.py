"""An encoder, a head and perhaps an intent classifier, assembled as an architecture says."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.architecture import Architecture
from spanwise.config import Loss
from spanwise.nn.compact import CompactEncoder
from spanwise.nn.gate import Gate
from spanwise.nn.inputs import Inputs
from spanwise.nn.joint import JointHead
from spanwise.nn.lattice import LatticeEncoder
from spanwise.nn.partial import Knowledge, partial_loss
from spanwise.nn.span_head import SpanHead
from spanwise.nn.tag_head import BioCRFHead, ImportedHead, SoftmaxHead
from spanwise.nn.words import WordEmbedding
from spanwise.text.features import Featurizer
from spanwise.text.grammar import Grammar
from spanwise.text.tagsets import roles
from spanwise.text.vocabulary import Vocabulary

_WORD_SIZE = 32


class Network(nn.Module):
    """Everything in a model that is learnt."""

    def __init__(self, *, encoder: Any, head: Any, intents: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.intent = nn.Linear(encoder.size, intents) if intents else None
        self.dropout = nn.Dropout(dropout)

    def encode(self, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """Unit states [B, N, size], zero in the padding, and intent scores [B, intents]."""
        states, sentences = self.encoder(inputs)
        intents = None if self.intent is None else self.intent(self.dropout(sentences)).float()
        return self.dropout(states) * inputs.mask[..., None], intents

    def forward(self, inputs: Inputs, gold: Sequence[Any], intents: Sequence[int]) -> Tensor:
        """The loss of each sentence, [B]. An intent of -1 is unknown."""
        states, intent_scores = self.encode(inputs)
        if isinstance(gold[0], Knowledge):
            loss = partial_loss(self.head, states, inputs, gold)
        else:
            loss = self.head.loss(states, inputs, gold)
        if intent_scores is None:
            return loss
        target = torch.tensor(intents, device=loss.device)
        return loss + functional.cross_entropy(
            intent_scores, target, ignore_index=-1, reduction="none"
        )


def build_network(
    featurizer: Featurizer, *, encoder: nn.Module | None = None, loss: Loss = "likelihood"
) -> Network:
    """A network for a featurizer's batches. All is random except an ``encoder`` that is given."""
    architecture = featurizer.architecture
    chosen: Any = encoder or _encoder(featurizer)
    head = _head(architecture, chosen.size, _words(featurizer, _WORD_SIZE), loss)
    return Network(
        encoder=chosen, head=head, intents=len(architecture.intents), dropout=architecture.dropout
    )


def _words(featurizer: Featurizer, size: int) -> WordEmbedding | None:
    if featurizer.lexicon is None:
        return None
    return WordEmbedding(featurizer.lexicon, size=size, dropout=featurizer.architecture.dropout)


def _encoder(featurizer: Featurizer) -> nn.Module:
    architecture = featurizer.architecture
    if architecture.transformer is not None:
        from spanwise.nn.transformer import TransformerEncoder  # transformers is slow to import

        return TransformerEncoder.blank(architecture.transformer)
    assert isinstance(featurizer.symbols, Vocabulary)
    assert architecture.embedding_size is not None
    assert architecture.encoder_size is not None
    common: dict[str, Any] = {
        "vocabulary_size": len(featurizer.symbols),
        "size": architecture.encoder_size,
        "words": _words(featurizer, architecture.embedding_size),
        "dropout": architecture.dropout,
    }
    if architecture.encoder == "lattice":
        return LatticeEncoder(embedding_size=architecture.embedding_size, **common)
    return CompactEncoder(recurrent=architecture.units == "words", **common)


def _head(
    architecture: Architecture, input_size: int, words: WordEmbedding | None, loss: Loss
) -> nn.Module:
    labels = len(architecture.labels)
    if architecture.tags is not None:
        return ImportedHead(
            input_size=input_size, roles=roles(architecture.tags, architecture.labels)
        )
    if architecture.head == "softmax":
        return SoftmaxHead(input_size=input_size, labels=labels)
    if architecture.head == "bio-crf":
        return BioCRFHead(input_size=input_size, labels=labels)
    if architecture.head == "joint":
        assert architecture.grammar is not None
        assert architecture.pruning is not None
        return JointHead(
            input_size=input_size,
            grammar=Grammar.from_json(architecture.grammar),
            height=architecture.height or 0,
            max_width=architecture.max_width,
            span_features=architecture.span_features,
            words=words,
            hidden_size=architecture.hidden_size,
            dropout=architecture.dropout,
            pruning=architecture.pruning,
        )
    threshold = architecture.gate
    return SpanHead(
        input_size=input_size,
        labels=labels,
        span_features=architecture.span_features,
        words=words,
        hidden_size=architecture.hidden_size,
        label_correlation=architecture.label_correlation,
        unit_scores=architecture.unit_scores,
        loss=loss,
        layers=architecture.layers,
        gate=Gate(input_size, architecture.labels, threshold) if threshold else None,
    )
