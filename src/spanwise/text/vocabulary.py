"""The vocabulary of unit features (form, shape, affixes) of an encoder trained from scratch."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Indices
from spanwise.text.code_points import PointTable
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.normalise import unit_form

FEATURES_A_UNIT = 6
"""Shape, form, two prefixes and two suffixes. Id 0 stands for one that is absent or unknown."""


GAPS = [f"gap:{name}" for name in ("none", "space", "wide", "line", "paragraph")]
"""What may stand before a unit. A vocabulary that starts with these reads a text's layout."""
_LAYOUT_FEATURES = 3
"""The gap before a unit, its script with its length, and a longer suffix."""


def unit_features(form: str, *, layout: bool = False) -> list[str]:
    """A unit's shape first, then what identifies it. A single character has no affixes."""
    shape = "".join(kind for kind, _ in groupby(map(unicodedata.category, form[:12])))
    lower = form.lower()
    features = [f"shape:{shape}", f"form:{lower}"]
    if len(lower) > 1:
        features += [f"p1:{lower[0]}", f"p3:{lower[:3]}", f"s2:{lower[-2:]}", f"s3:{lower[-3:]}"]
    if layout:
        script = unicodedata.name(form[0], "").partition(" ")[0]
        features += [f"size:{script}:{shape[:4]}:{min(len(form), 20)}"]
        features += [f"s4:{lower[-4:]}"] * (len(lower) > 4)
    return features


def gaps_before(joined: JoinedTexts) -> Indices:
    """For each unit, the place in ``GAPS`` of what precedes it. A text starts with a new line."""
    ends = np.concatenate([[0], joined.ends[:-1]])
    newlines, tabs = (
        (counts := np.concatenate([[0], (joined.points == ord(mark)).cumsum()]))[joined.starts]
        - counts[ends]
        for mark in "\n\t"
    )
    gaps = np.where(newlines, 2 + newlines.clip(max=2), (joined.starts - ends + tabs).clip(max=2))
    gaps[joined.bounds[joined.bounds < len(gaps)]] = GAPS.index("gap:line")
    return gaps


class Vocabulary:
    """The features seen in training, numbered from 1."""

    def __init__(self, features: Sequence[str] = ()) -> None:
        self._ids = {feature: number for number, feature in enumerate(features, 1)}
        self._features = features
        self.layout = list(features[: len(GAPS)]) == GAPS
        self.width = FEATURES_A_UNIT + _LAYOUT_FEATURES * self.layout
        if not unicodedata.is_normalized("NFC", "".join(features)):
            # A model from before units were composed may know an accent only in its other form.
            composed = {unicodedata.normalize("NFC", key): at for key, at in self._ids.items()}
            self._ids = composed | self._ids
        self.ids = lru_cache(maxsize=2**16)(self._look_up)
        self._tables: dict[bool, PointTable] = {}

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

    def read(self, joined: JoinedTexts, units: Indices, *, simplify: bool) -> NDArray[np.int32]:
        """The feature ids of the joined texts' units [B, N], as [B, N, width]."""
        if simplify not in self._tables:
            of_character = partial(self._look_up, simplify=simplify)
            self._tables[simplify] = PointTable(of_character, np.int32, self.width)
        starts = joined.starts.take(units)
        ids = self._tables[simplify][joined.points.take(starts)]
        longer = joined.ends.take(units) - starts > 1
        if strings := joined.strings(units[longer]):
            ids[longer] = [self.ids(string, simplify) for string in strings]
        if self.layout:
            ids[..., -1] = 1 + gaps_before(joined).take(units)
        return ids

    def _look_up(self, unit: str, simplify: bool) -> list[int]:
        features = unit_features(unit_form(unit, simplify=simplify), layout=self.layout)
        ids = [self._ids.get(feature, 0) for feature in features]
        return ids + [0] * (self.width - len(ids))
