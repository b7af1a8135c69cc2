import random

import numpy as np
import pytest

from spanwise.text.concatenation import Splitter
from spanwise.text.vocabulary import GAPS, Vocabulary

SPLITTER = Splitter("characters", True, False)


def gap_name(gap):
    if "\n" in gap:
        return "gap:paragraph" if gap.count("\n") > 1 else "gap:line"
    return "gap:wide" if len(gap) > 1 or gap == "\t" else "gap:space" if gap else "gap:none"


def test_each_unit_reads_the_gap_before_it_whatever_texts_share_its_batch():
    chance, vocabulary = random.Random(0), Vocabulary(GAPS)
    for _ in range(100):
        texts = ["".join(chance.choices("ab1,中  \t\n", k=chance.randrange(12))) for _ in range(4)]
        expected = []
        for text in texts:
            end = None
            for start, after in SPLITTER.offsets(text):
                expected.append("gap:line" if end is None else gap_name(text[end:start]))
                end = after
        joined = SPLITTER.join(texts, [None] * len(texts))
        ids = vocabulary.read(joined, np.arange(len(expected))[None], simplify=False)
        assert [GAPS[at - 1] for at in ids[0, :, -1]] == expected


def test_numbers_of_different_lengths_differ_only_with_layout():
    joined = SPLITTER.join(["1111 111111111"], [None])
    for known, differ in (Vocabulary(), False), (Vocabulary(GAPS), True):
        vocabulary = known.extended(["2222", "222222222"])
        short, long = vocabulary.read(joined, np.array([[0, 1]]), simplify=False)[0, :, :-1]
        assert (short != long).any() == differ


@pytest.mark.parametrize("layout", [False, True])
@pytest.mark.parametrize("units", ["characters", "words"])
def test_the_kernel_finds_the_features_that_the_strings_give(units, layout):
    chance, splitter = random.Random(0), Splitter(units, True, True)
    pieces = [*"aAbé1٣Ｂ長ΣİЖ_  .\u0301\u0327\u212b\ud800", "ing", "abcdefghijk"]
    texts = ["".join(chance.choices(pieces, k=12)) for _ in range(300)]
    joined = splitter.join(texts, [None] * len(texts))
    strings = joined.strings(slice(None))
    forms = splitter.forms(joined.text, zip(joined.starts, joined.ends, strict=True))
    vocabulary = Vocabulary(GAPS * layout).extended(forms[::2])
    ids = vocabulary.read(joined, np.arange(len(strings))[None], simplify=True)[0]
    assert ids[:, :8].tolist() == [vocabulary.ids(each, True)[:8] for each in strings]
