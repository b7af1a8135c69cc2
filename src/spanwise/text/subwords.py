"""Units as a transformer's sub-words, in overlapping windows."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from spanwise.jit.arrays import Indices
from spanwise.text.batch import SubwordPlaces

RESERVED_POSITIONS = 2
"""RoBERTa and its kin number positions from 2."""
PIECES_A_UNIT = 32
"""A unit is known by its first sub-words. The tail of a vast one would only cost memory."""
CASES = 4
"""No capitals, a first one, only capitals, or a mixture."""
_CASE_STEP = 2**32


class Subwords:
    """Encodes each unit alone, so gold tokens and raw text look alike to the network.

    With ``cases``, the ids from ``encode`` hold their unit's case in their upper bits, and
    ``batch`` takes the two apart. A ``causal`` encoder has seen a sentence only at its last id.
    """

    def __init__(
        self,
        tokenizer_json: str,
        *,
        spaced: bool,
        window: int,
        pad_id: int,
        cases: bool = False,
        causal: bool = False,
    ) -> None:
        self.stored = tokenizer_json
        self._options: dict[str, Any] = {"spaced": spaced, "window": window, "pad_id": pad_id}
        self._options["cases"] = self._cases = cases
        self._options["causal"] = self._causal = causal
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a text is only text
        self._prefix = " " if spaced else ""
        self._pad_id = pad_id
        self._opening, self._closing = _frame(self._tokenizer)
        self._room = window - len(self._opening) - len(self._closing)
        self._unknown = _unknown_id(self._tokenizer, pad_id)
        self._word_mark = self._tokenizer.token_to_id("▁")
        self._pieces = lru_cache(maxsize=2**16)(self._split)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Subwords, **self._options), (self.stored,)

    @property
    def folds_case(self) -> bool:
        """Whether the tokenizer gives a word the same ids with and without capitals."""
        return self._ids("The") == self._ids("the")

    @property
    def reads_spaces(self) -> bool:
        """Whether a space changes the next word's ids, and the tokenizer adds none by itself."""
        alone, spaced = (self.as_trained("the", spaced=each)[0] for each in (False, True))
        return alone != spaced

    def encode(self, forms: Sequence[str]) -> tuple[Indices, Indices]:
        """The sub-word ids of a sentence, and the place among them of each unit's first."""
        pieces = [self._pieces(form) for form in forms]
        sizes = np.array([len(ids) for ids in pieces], np.int64)
        return np.fromiter(chain.from_iterable(pieces), np.int64), np.cumsum(sizes) - sizes

    def as_trained(self, text: str, *, spaced: bool) -> tuple[list[int], Indices]:
        """The tokenizer's own ids for a text, perhaps after a space, and their offsets [ids, 2]."""
        found = self._tokenizer.encode(" " * spaced + text, add_special_tokens=False)
        if not found.ids:
            return [self._unknown], np.array([[0, len(text)]])
        return found.ids, np.array(found.offsets) - spaced

    def count(self, forms: Sequence[str]) -> int:
        """How many sub-words a sentence has."""
        return sum(map(len, map(self._pieces, forms)))

    def batch(self, encoded: Sequence[tuple[Indices, Indices]]) -> tuple[Indices, SubwordPlaces]:
        """Pad sentences' windows into rows of ids, and say where in those each unit lies."""
        room, lead = self._room, len(self._opening)
        length = min(room, max(len(ids) for ids, _ in encoded)) + lead + len(self._closing)
        rows: list[list[int]] = []
        unit_index = np.zeros((len(encoded), max(len(first) for _, first in encoded)), np.int64)
        unit_last, sentence_index = unit_index.copy(), np.zeros(len(encoded), np.int64)
        for item, (ids, first) in enumerate(encoded):
            starts = window_starts(len(ids), room)
            # A unit is read from the window whose middle is nearest.
            window = np.searchsorted((starts[:-1] + starts[1:] + room) // 2, first, side="right")
            shift = (len(rows) + window) * length + lead - starts[window]
            ends = np.minimum(np.append(first[1:], len(ids)), starts[window] + room)
            unit_index[item, : len(first)] = shift + first
            unit_last[item, : len(first)] = shift + ends - 1
            sentence_index[item] = len(rows) * length
            rows += [[*self._opening, *ids[at : at + room], *self._closing] for at in starts]
            if self._causal:
                sentence_index[item] = (len(rows) - 1) * length + len(rows[-1]) - 1
        mask = np.arange(length) < np.array([len(row) for row in rows])[:, None]
        padded = np.full(mask.shape, self._pad_id, np.int64)
        padded[mask] = list(chain.from_iterable(rows))
        cases = None
        if self._cases:
            cases, padded = np.divmod(padded, _CASE_STEP)
        id_mask = mask.astype(np.int64)
        return padded, SubwordPlaces(id_mask, unit_index, unit_last, sentence_index, cases)

    def _split(self, form: str) -> tuple[int, ...]:
        ids = self._ids(form)
        if self._unknown in ids:  # Chinese BERT keeps case, yet knows no capitals
            ids = min(ids, self._ids(form.lower()), key=lambda ids: ids.count(self._unknown))
        if len(ids) > 1 and ids[0] == self._word_mark:  # it says nothing of the unit
            ids = ids[1:]
        case = _CASE_STEP * _case(form) if self._cases else 0
        return tuple(each + case for each in ids[:PIECES_A_UNIT] or [self._unknown])

    def _ids(self, form: str) -> list[int]:
        return self._tokenizer.encode(self._prefix + form, add_special_tokens=False).ids


def window_starts(count: int, room: int) -> Indices:
    """Where windows of ``room`` sub-words start, to cover ``count`` and overlap by a quarter."""
    last = max(count - room, 0)
    return np.append(np.arange(0, last, max(1, room - room // 4)), last)


def _case(form: str) -> int:
    return 0 if form == form.lower() else 1 if form.istitle() else 2 if form.isupper() else 3


def _frame(tokenizer: Tokenizer) -> tuple[list[int], list[int]]:
    """The special tokens that go before a sentence, and after it."""
    probe = tokenizer.encode("a")
    content = [at for at, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    return probe.ids[: content[0]], probe.ids[content[-1] + 1 :]


def _unknown_id(tokenizer: Tokenizer, default: int) -> int:
    names = (getattr(tokenizer.model, "unk_token", None), "[UNK]", "<unk>")
    ids = (tokenizer.token_to_id(name) for name in names if name)
    return next((found for found in ids if found is not None), default)
