"""Batches of random states, and their span scores, for testing heads and structures alone."""

import numpy as np
import torch

from spanwise.labels import Label, LabelSet, one_layer
from spanwise.nn.inputs import SpanInputs
from spanwise.structures.candidates import propose, span_inputs
from spanwise.structures.scores import Scores
from spanwise.text.batch import Batch
from spanwise.text.grammar import GoldAnalysis


def labels_of(*widths):
    labels = [Label(name=str(at), kind="entity", max_width=most) for at, most in enumerate(widths)]
    return LabelSet(labels, one_layer(labels, "span"))


def batch_of(lengths, widths):
    """Sentences without whitespace, and a column for each width limit."""
    chunks = np.zeros((len(lengths), max(lengths)), np.int64)
    return Batch(np.array(lengths), chunks, np.array([widths, widths]), units=chunks, ids=chunks)


def scores_of(head, states, batch):
    candidates = propose(batch, None, 0.0)
    spans = SpanInputs.of(span_inputs(batch, candidates.first, candidates.last), "cpu")
    values = head.score_spans(states, spans).where(torch.from_numpy(candidates.legal), -torch.inf)
    return Scores(candidates, values, head.transition_scores())


def spans_of(candidates):
    """Each candidate as (item, start, end)."""
    item, start = np.divmod(candidates.first, candidates.length)
    end = start + candidates.last - candidates.first + 1
    return list(zip(item.tolist(), start.tolist(), end.tolist(), strict=True))


def gold_of(paths):
    return [GoldAnalysis(np.array(path, np.int32).reshape(-1, 3)) for path in paths]
