"""An encoder, a head and perhaps an intent classifier, assembled as an architecture says."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from spanwise.architecture import Architecture, SpanSpec, TransformerSpec
from spanwise.jit.arrays import Indices
from spanwise.nn.compact import CompactEncoder
from spanwise.nn.head import Head, HeadParts
from spanwise.nn.hybrid import HybridHead, HybridSpanHead
from spanwise.nn.inputs import Encoder, Inputs, SpanInputs
from spanwise.nn.joint import JointHead
from spanwise.nn.lattice import LatticeEncoder
from spanwise.nn.span_head import SpanHead
from spanwise.nn.tag_head import BioCRFHead, ImportedHead, SoftmaxHead
from spanwise.nn.targets import ExactTarget, Target, required_spans
from spanwise.nn.word_embeddings import FixedWords, LearntWords, WordEmbedding
from spanwise.structures import layer_structures
from spanwise.structures.candidates import propose, span_inputs
from spanwise.structures.scores import LabelledSpans, Positions, Scores
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer
from spanwise.text.vocabulary import Vocabulary


def _span_head(spec: SpanSpec, parts: HeadParts) -> Head:
    if not spec.hybrid:
        return SpanHead(spec, parts)
    return HybridSpanHead(spec, parts) if spec.span_features else HybridHead(spec, parts)


HEADS: dict[str, Callable[[Any, HeadParts], Head]] = {
    "span": _span_head,
    "joint": JointHead,
    "softmax": SoftmaxHead,
    "bio-crf": BioCRFHead,
    "imported": ImportedHead,
}
_WORD_SIZE = 32


class Network(nn.Module):
    """Everything in a model that is learnt."""

    def __init__(self, architecture: Architecture, *, encoder: Encoder, head: Head) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.has_transformer = isinstance(architecture.encoder, TransformerSpec)
        uncalibrated = architecture.label_set.with_temperatures([1.0] * len(architecture.layers))
        self.layers = layer_structures(uncalibrated, architecture.head)
        intents = len(architecture.intents)
        self.intent = nn.Linear(encoder.size, intents) if intents else None
        self.dropout = nn.Dropout(architecture.dropout)

    @property
    def device(self) -> torch.device:
        return next(self.head.parameters()).device

    def encode(self, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """Unit states [B, N, size], zero in the padding, and intent scores [B, intents]."""
        states, sentences = self.encoder(inputs)
        intents = None if self.intent is None else self.intent(self.dropout(sentences)).float()
        return self.dropout(states) * inputs.mask[..., None], intents

    def score(self, states: Tensor, batch: Batch) -> tuple[Scores, Tensor | None]:
        """The candidates' scores, illegal labels included, and the gate's log probabilities."""
        head, gate = self.head, self.head.gate
        tags = None if gate is None else gate(states)
        probabilities = None if tags is None else tags.exp().numpy(force=True)
        candidates = propose(batch, probabilities, 0.0 if gate is None else gate.threshold)

        def inputs(spans: Positions) -> SpanInputs:
            return SpanInputs.of(span_inputs(batch, *spans), states.device)

        values = head.score_spans(states, inputs((candidates.first, candidates.last))).float()
        scores = Scores(candidates, values, head.transition_scores())
        if isinstance(head, JointHead):
            tables = partial(head.tree_tables, states)
            scores = scores._replace(tree_tables=lambda *spans: tables(*map(inputs, spans)))
        return scores, tags

    def forward(
        self, batch: Batch, targets: Sequence[Sequence[Target]], intents: Sequence[int]
    ) -> Tensor:
        """[B] The losses, from each sentence's target in each layer. An intent of -1 is unknown."""
        states, intent_scores = self.encode(Inputs.of(batch, self.device))
        groups: defaultdict[tuple[type, ...], list[int]] = defaultdict(list)
        for item, own in enumerate(targets):
            groups[tuple(map(type, own))].append(item)
        loss = states.new_zeros(len(targets), dtype=torch.float32)
        for items in groups.values():
            rows = None if batch.word_rows is None else batch.word_rows[items]
            lengths, chunks = batch.lengths[items], batch.chunks[items]
            part = replace(
                batch, lengths=lengths, chunks=chunks, word_rows=rows
            )  # all a head reads
            by_layer = list(zip(*(targets[at] for at in items), strict=True))
            loss[items] = self._loss(states if len(groups) == 1 else states[items], part, by_layer)
        if intent_scores is None:
            return loss
        target = torch.tensor(intents, device=loss.device)
        return loss + cross_entropy(intent_scores, target, ignore_index=-1, reduction="none")

    def _loss(self, states: Tensor, batch: Batch, by_layer: Sequence[Sequence[Target]]) -> Tensor:
        """[B] The losses of sentences that have the same kind of target in each layer."""
        exact = [each.gold for each in by_layer[0] if isinstance(each, ExactTarget)]
        if exact and isinstance(self.head, SoftmaxHead):
            return self.head.tag_loss(states, exact)
        if (gate := self.head.gate) is not None:
            required = [np.column_stack(required_spans(each, states.shape[1])) for each in by_layer]
            batch = replace(batch, required=np.concatenate(required))
        scores, tags = self.score(states, batch)
        losses, true_spans = [], []
        for layer, targets in zip(self.layers, by_layer, strict=True):
            structure, kind = layer.over(_of_layer(scores, layer.columns)), type(targets[0])
            losses.append(kind.loss(structure, targets))
            if gate is not None:
                spans = kind.probabilities(structure, targets)
                true_spans.append(spans._replace(column=layer.columns[spans.column]))
        if gate is not None and tags is not None:
            losses.append(gate.loss(tags, batch.lengths, LabelledSpans.joined(true_spans)))
        return sum(losses[1:], losses[0])


def _of_layer(scores: Scores, columns: Indices) -> Scores:
    """A layer's columns, for the candidates that may have one, with the illegal cells forbidden."""
    candidates, values, transitions = scores.candidates, scores.values, scores.transitions
    if len(columns) < values.shape[1]:
        candidates = candidates._replace(limits=candidates.limits.take(columns, 1))
        rows = np.flatnonzero(candidates.legal.any(1))
        chosen_rows, chosen = (torch.from_numpy(each).to(values.device) for each in (rows, columns))
        candidates = candidates.only(rows)
        values = values.index_select(0, chosen_rows).index_select(1, chosen)
        if transitions is not None:
            transitions = transitions.index_select(0, chosen).index_select(1, chosen)
    values = values.where(torch.from_numpy(candidates.legal).to(values.device), -torch.inf)
    return scores._replace(candidates=candidates, values=values, transitions=transitions)


def build_network(featurizer: Featurizer, *, encoder: Encoder | None = None) -> Network:
    """A new network for a featurizer's batches, with random weights but for a given ``encoder``."""
    architecture = featurizer.architecture
    encoder = encoder or _encoder(featurizer)
    parts = HeadParts(featurizer.labels, encoder.size, _words(featurizer, _WORD_SIZE))
    head = HEADS[architecture.head.kind](architecture.head, parts)
    return Network(architecture, encoder=encoder, head=head)


def _words(featurizer: Featurizer, size: int) -> WordEmbedding | None:
    if featurizer.index is None:
        return None
    if featurizer.lexicon is None:
        return FixedWords(int(featurizer.index.rows.max()) + 1, size=size)
    return LearntWords(featurizer.lexicon, size=size, dropout=featurizer.architecture.dropout)


def _encoder(featurizer: Featurizer) -> Encoder:
    architecture, spec = featurizer.architecture, featurizer.architecture.encoder
    if isinstance(spec, TransformerSpec):
        from spanwise.nn.transformer import TransformerEncoder  # transformers is slow to import

        return TransformerEncoder.blank(spec.config).adapted(spec)
    assert isinstance(featurizer.symbols, Vocabulary)
    assert spec.kind != "table"
    if spec.kind == "lattice":
        build: Callable[..., Encoder] = partial(LatticeEncoder, embedding_size=spec.embedding_size)
    else:
        recurrent = architecture.units == "words"
        build = partial(CompactEncoder, dilations=spec.dilations, recurrent=recurrent)
    return build(
        vocabulary_size=len(featurizer.symbols),
        size=spec.encoder_size,
        words=_words(featurizer, spec.embedding_size),
        dropout=architecture.dropout,
    )
