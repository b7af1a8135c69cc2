"""Units as the features that an encoder without pre-training looks up."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from spanwise.text.subwords import Indices

FEATURES_A_UNIT = 6
"""Shape, form, two prefixes and two suffixes. Id 0 stands for one that is absent or unknown."""


def unit_features(form: str) -> list[str]:
    """A unit's shape first, then what identifies it. A single character has no affixes."""
    shape = "".join(kind for kind, _ in groupby(map(unicodedata.category, form[:12])))
    lower = form.lower()
    features = [f"shape:{shape}", f"form:{lower}"]
    if len(lower) > 1:
        features += [f"p1:{lower[0]}", f"p3:{lower[:3]}", f"s2:{lower[-2:]}", f"s3:{lower[-3:]}"]
    return features


class Vocabulary:
    """The features seen in training, numbered from 1."""

    def __init__(self, features: Sequence[str] = ()) -> None:
        self._ids = {feature: number for number, feature in enumerate(features, 1)}
        self._row = lru_cache(maxsize=2**16)(self._look_up)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (list(self._ids),)

    def __len__(self) -> int:
        return len(self._ids) + 1

    @property
    def stored(self) -> str:
        """The features in order, as JSON."""
        return json.dumps(list(self._ids), ensure_ascii=False)

    def extended(self, forms: Iterable[str]) -> "Vocabulary":
        """Add the features of more units. The known ones keep their ids."""
        counts = Counter(forms)
        found = (feature for form, _ in counts.most_common() for feature in unit_features(form))
        return Vocabulary(list(dict.fromkeys([*self._ids, *found])))

    def encode(self, forms: Sequence[str]) -> Indices:
        """Feature ids, [N, FEATURES_A_UNIT]."""
        return np.array([self._row(form) for form in forms], np.int64).reshape(-1, FEATURES_A_UNIT)

    def batch(self, encoded: Sequence[Indices]) -> dict[str, Indices]:
        """Pad sentences to [B, N, FEATURES_A_UNIT]."""
        return {"ids": pad(encoded)}

    def _look_up(self, form: str) -> list[int]:
        ids = [self._ids.get(feature, 0) for feature in unit_features(form)]
        return ids + [0] * (FEATURES_A_UNIT - len(ids))


def pad(arrays: Sequence[Indices]) -> Indices:
    """Stack arrays that differ in their first axis, filling with zeros."""
    padded = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), np.int64)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded
