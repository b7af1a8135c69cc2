"""What a set of tags such as `B-PER` means: which sequences are well formed, and their segments."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from spanwise.crf.positions import Positions
from spanwise.jit.arrays import Indices, Mask
from spanwise.text.tagsets import OUTSIDE, UNTYPED, classifier_tags, parse_tag

TagNames = Sequence[str] | Mapping[int, str]


class TagScheme:
    """Tags in BIO, BIOES, BILOU or BMES, as a list or as Hugging Face's `id2label`.

    Attributes:
        labels: `O` if it is a tag, and then the other labels in the order of their first tags.
        may_open: [T] Whether a tag may be the first of a segment.
        may_close: [T] Whether it may be the last.
        may_follow: [T, T] Whether a pair `[previous, next]` is well formed.
    """

    def __init__(self, names: TagNames, *, assumed: bool = False) -> None:
        """`assumed` says that the caller did not name the tags, so that their order is a guess."""
        self.names, self._assumed = [names[tag] for tag in range(len(names))], assumed
        usual = classifier_tags(self.names)
        if OUTSIDE not in usual and not any(map(parse_tag, usual)):
            raise ValueError(f"tag_names must be such as O, B-PER and I-PER, but are {usual[:3]}")
        parts = [parse_tag(tag) or ("S" if tag == OUTSIDE else "I", tag) for tag in usual]
        own = [label or UNTYPED for _, label in parts]
        self.has_outside = OUTSIDE in usual
        self.labels = list(dict.fromkeys([OUTSIDE] * self.has_outside + own))
        self._label = label = np.array([self.labels.index(name) for name in own])
        self._prefix = np.array([prefix for prefix, _ in parts])
        b, i, e, s = (self._prefix == prefix for prefix in "BIES")
        has_b, has_e, has_s = (np.isin(label, label[tags]) for tags in (b, e, s))
        self.may_open: Mask = b | s | ~has_b
        self.may_close: Mask = ~(has_e & ((i & has_b) | (b & has_s)))
        self._continues = (label[:, None] == label) & (b | i)[:, None] & (i | e)
        self.may_follow: Mask = self._continues | (self.may_close[:, None] & self.may_open)

    def check(self, tags: Indices, positions: Positions) -> None:
        """Raise `ValueError` unless the tags from `Positions.read_tags` are well formed."""
        is_first = positions.filled.nonzero()[1] == 0
        sound = np.where(is_first, self.may_open[tags], self.may_follow[np.roll(tags, 1), tags])
        sound &= self.may_close[tags] | ~np.roll(is_first, -1)
        for at in np.flatnonzero(~sound):
            remedy = "Mend the tags, or leave tag_names out."
            if self._assumed:
                remedy = (
                    "Tags are read as 0 for O, then B and I of label 1, B and I of label 2, and so "
                    "on. For other tags, make the layer with SemiCRFLayer.for_tags."
                )
            raise ValueError(
                f"{positions.describe(at)} is {tags[at]} ({self.names[tags[at]]}), which is "
                f"ill-formed there. {remedy}"
            )

    def segments(self, tags: Indices, positions: Positions) -> tuple[Indices, Indices]:
        """The item and the packed row of each segment. A stray named tag opens one, as in IOB1."""
        if self._assumed:
            self.check(tags, positions)
        items, places = positions.filled.nonzero()
        firsts = np.flatnonzero((places == 0) | ~self._continues[np.roll(tags, 1), tags])
        ends = places[firsts] + np.diff(firsts, append=len(tags))
        return items[firsts], np.column_stack([places[firsts], ends, self._label[tags[firsts]]])

    def tags(self, rows: Indices) -> Indices:
        """The tag of each position of some segments [M, 3]."""
        table = np.zeros((len(self.labels), 4), np.int64)
        for role, preferred in enumerate(["IBES", "EIBS", "BIES", "SBEI"]):
            for prefix in reversed(preferred):
                chosen = np.flatnonzero(self._prefix == prefix)[::-1]
                table[self._label[chosen], role] = chosen
        widths = rows[:, 1] - rows[:, 0]
        roles, ends = np.zeros(widths.sum(), np.int64), widths.cumsum()
        roles[ends - 1] += 1
        roles[ends - widths] += 2
        return table[rows[:, 2].repeat(widths), roles]


@cache
def usual_scheme(labels: int) -> TagScheme:
    """BIO in the order of most Hugging Face data sets, where label 0 is the outside."""
    pairs = [f"{prefix}-{label}" for label in range(1, labels) for prefix in "BI"]
    return TagScheme([OUTSIDE, *pairs], assumed=True)
