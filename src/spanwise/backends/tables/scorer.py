"""A table model behind the interface of a network, so that ``spanwise.load`` opens it."""

from pathlib import Path
from typing import Any

import numpy as np

from spanwise.architecture import Architecture
from spanwise.backends.tables.model import TableModel
from spanwise.backends.tables.units import POINT
from spanwise.jit.arrays import Ids, Indices
from spanwise.storage.folder import TABLES
from spanwise.structures.candidates import Candidates
from spanwise.structures.scores import Scores
from spanwise.text.batch import Batch
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.features import Featurizer
from spanwise.text.vocabulary import Vocabulary

_FIRST, _LAST = 2 * (POINT + 1), 4 * (POINT + 1)
_UNLIKELY = -30.0
"""The score of a span that the model rules out, and that a dictionary may need."""


class RawText(Vocabulary):
    """Gives a batch its texts' own code points, with marks on each unit's first and last."""

    def __reduce__(self) -> tuple[Any, ...]:
        return RawText, ()

    def read(self, joined: JoinedTexts, units: Indices, **_: Any) -> Ids:
        starts, ends = joined.starts.take(units), joined.ends.take(units)
        base, rows = starts[:, :1], np.arange(len(units))[:, None]
        places = base + np.arange((ends[:, -1:] - base).max())
        ids = joined.points.take(places, mode="clip").astype(np.int32)
        ids[rows, starts - base] |= _FIRST
        ids[rows, ends - 1 - base] |= _LAST
        return ids


class TableScorer:
    """Scores batches on one core. It is thread-safe."""

    on_gpu = False

    def __init__(self, model: TableModel) -> None:
        self._model = model

    def score(self, batch: Batch) -> Scores:
        length = batch.chunks.shape[1]
        parts = [self._of_text(ids, item * length) for item, ids in enumerate(batch.ids)]
        first, last, values = map(np.concatenate, zip(*parts, strict=True))
        units = (np.arange(length) < batch.lengths[:, None]).ravel().nonzero()[0]
        candidates = Candidates(units, units, batch.lengths, batch.chunks, batch.limits)
        candidates = candidates.including(first, last)
        if batch.required is not None:
            candidates = candidates.including(*batch.required.T)
        scores = np.full((len(candidates.first), values.shape[1]), _UNLIKELY, np.float32)
        scores[candidates.rows(first, last)] = values
        return Scores(candidates, scores)

    def _of_text(self, ids: Ids, base: int) -> tuple[Any, ...]:
        """The positions of the words that are made of whole units, and their scores."""
        ids = ids[: (ids & _LAST).nonzero()[0][-1] + 1]
        text = (ids & POINT).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        places, values = self._model.spans(text)
        starts, lasts = places[:, 0], places[:, 1] - 1
        is_whole = (ids[starts] & _FIRST > 0) & (ids[lasts] & _LAST > 0)
        units = base + (ids & _FIRST > 0).cumsum() - 1
        return units[starts[is_whole]], units[lasts[is_whole]], values[is_whole]


def open_tables(folder: Path, architecture: Architecture) -> tuple[Featurizer, TableScorer]:
    """The featurizer and the scorer of a table model's folder."""
    return Featurizer(architecture, RawText(), None), TableScorer(TableModel.read(folder / TABLES))
