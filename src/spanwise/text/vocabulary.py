"""The vocabulary of unit features (form, shape, affixes) of an encoder trained from scratch."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from spanwise.jit.arrays import Ids, Indices
from spanwise.text.code_points import PointTable
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.hashing import HashTable, hashes
from spanwise.text.normalise import unit_form
from spanwise.text.unit_features import (
    FEATURES_A_UNIT,
    GAPS,
    LAYOUT_FEATURES,
    FeatureTables,
    character_properties,
    find_features,
    unit_features,
)


class Vocabulary:
    """The features seen in training, numbered from 1."""

    def __init__(self, features: Sequence[str] = ()) -> None:
        self._ids = {feature: number for number, feature in enumerate(features, 1)}
        self._features = features
        self.layout = list(features[: len(GAPS)]) == GAPS
        self.width = FEATURES_A_UNIT + LAYOUT_FEATURES * self.layout
        if not unicodedata.is_normalized("NFC", "".join(features)):
            # A model from before units were composed may know an accent only in its other form.
            composed = {unicodedata.normalize("NFC", key): at for key, at in self._ids.items()}
            self._ids = composed | self._ids
        self.ids = lru_cache(maxsize=2**16)(self._look_up)
        self._tables: dict[bool, FeatureTables] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (list(self._features),)

    def __len__(self) -> int:
        return len(self._features) + 1

    @property
    def stored(self) -> str:
        """The features in order, as JSON."""
        return json.dumps(list(self._features), ensure_ascii=False)

    def extended(self, forms: Iterable[str], min_count: int = 1) -> "Vocabulary":
        """Add the features that more units have often enough. The known ones keep their ids."""
        counts = Counter[str]()
        for form, count in Counter(forms).most_common():
            counts.update(dict.fromkeys(unit_features(form, layout=self.layout), count))
        found = (feature for feature, count in counts.items() if count >= min_count)
        return Vocabulary(list(dict.fromkeys([*self._features, *found])))

    def read(self, joined: JoinedTexts, units: Indices, *, simplify: bool) -> Ids:
        """The feature ids of the joined texts' units [B, N], as [B, N, width]."""
        ids, unread = find_features(joined, units, self.tables(simplify))
        if unread is not None:
            own = ids[:, :, : self.width - self.layout]
            own[unread] = [
                self.ids(each, simplify)[: own.shape[2]] for each in joined.strings(units[unread])
            ]
        return ids

    def tables(self, simplify: bool) -> FeatureTables:
        """The vocabulary as kernels read it."""
        if simplify not in self._tables:
            keys, ids = hashes(list(self._ids)), np.fromiter(self._ids.values(), np.int64)
            hashed = HashTable.of(np.sort(keys), ids[keys.argsort()])
            singles = PointTable(partial(self._look_up, simplify=simplify), np.int32, self.width)
            self._tables[simplify] = FeatureTables(hashed, singles, character_properties(simplify))
        return self._tables[simplify]

    def _look_up(self, unit: str, simplify: bool) -> list[int]:
        features = unit_features(unit_form(unit, simplify=simplify), layout=self.layout)
        ids = [self._ids.get(feature, 0) for feature in features]
        return ids + [0] * (self.width - len(ids))
