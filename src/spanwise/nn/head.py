"""What every head has in common: it turns unit states into a row of scores for each span."""

from typing import NamedTuple

from torch import Tensor, nn

from spanwise.labels import LabelSet
from spanwise.nn.gate import Gate
from spanwise.nn.inputs import SpanInputs, take
from spanwise.nn.word_embeddings import WordEmbedding


class HeadParts(NamedTuple):
    """What any head is given: the labels, the size of a unit's state, and a lexicon's words."""

    labels: LabelSet
    input_size: int
    words: WordEmbedding | None = None


class Head(nn.Module):
    """The base class of heads, each of which is built as ``cls(spec, parts)``.

    Its ``score_spans`` is traced for export, so it is tensor code that reads no tensor's values.
    """

    def __init__(self) -> None:
        super().__init__()
        self.gate: Gate | None = None

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        """[S, C] from states [B, N, size] that are zero in the padding."""
        raise NotImplementedError

    def transition_scores(self) -> Tensor | None:
        """[C, C] The score of one column after another, if the head has any."""
        return None


def sum_tags(tags: Tensor, spans: SpanInputs) -> Tensor:
    """[S, C] The sum of each span's tag scores. Label c has B at 2c of [B, N, 2C], and I next."""
    begin, running = tags[..., ::2].double(), tags[..., 1::2].double().cumsum(1)
    return (take(begin - running, spans.first) + take(running, spans.last)).float()
