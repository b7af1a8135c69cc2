import pickle
import random

import pytest

from spanwise.text.subwords import Subwords

CLS, SEP, UNKNOWN = 2, 3, 1


def subwords(folder, window):
    stored = (folder / "tokenizer.json").read_text(encoding="utf-8")
    return Subwords(stored, spaced=True, window=window, pad_id=0)


@pytest.mark.parametrize("window", [8, 9, 24])
def test_every_unit_is_read_at_its_first_sub_word_whatever_the_length(transformer, window):
    encoder, shuffler = subwords(transformer, window), random.Random(window)
    words = ["to", "flight", "tomorrow", "the", "supercalifragilisticexpialidocious"]
    sentences = [encoder.encode(shuffler.choices(words, k=size)) for size in (1, 3, 7, 60)]
    rows, batch = encoder.batch(sentences)
    flat = rows.ravel()
    assert rows.shape[1] <= window
    assert (flat[batch.sentence_index] == CLS).all()
    for (ids, first), places in zip(sentences, batch.unit_index, strict=True):
        assert flat[places[: len(first)]].tolist() == ids[first].tolist()
        assert len(set(places[: len(first)])) == len(first)


def test_a_unit_inside_a_long_text_has_context_on_both_sides(transformer):
    encoder = subwords(transformer, 18)
    _, batch = encoder.batch([encoder.encode(["to"] * 100)])
    columns = batch.unit_index[0, 4:-4] % 18
    assert columns.min() >= 3
    assert columns.max() <= 14


def test_a_unit_that_the_tokenizer_drops_still_has_a_sub_word(transformer):
    ids, first = subwords(transformer, 24).encode(["to", "\u00ad", "the"])
    assert first.tolist() == [0, 1, 2]
    assert ids[1] == UNKNOWN


def test_a_vast_unit_costs_no_more_than_a_long_one(transformer):
    _, first = subwords(transformer, 24).encode(["a." * 5000, "to"])
    assert first.tolist() == [0, 32]


def test_sub_words_survive_pickling(transformer):
    encoder = subwords(transformer, 24)
    copy = pickle.loads(pickle.dumps(encoder))
    assert copy.encode(["to", "Oslo"])[0].tolist() == encoder.encode(["to", "Oslo"])[0].tolist()


def test_text_that_spells_a_special_token_is_only_text(transformer):
    ids, _ = subwords(transformer, 24).encode(["[SEP]", "[CLS]"])
    assert not {CLS, SEP} & set(ids.tolist())
