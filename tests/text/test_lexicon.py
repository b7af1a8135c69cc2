import random

import numpy as np
import pytest

from spanwise import DataError
from spanwise.text.concatenation import Splitter
from spanwise.text.lexicon import LONGEST_WORD, Lexicon
from spanwise.training.data.lexicons import read_lexicon

CHARACTERS = Splitter("characters", whole_runs=True, simplify=True)


def read(tmp_path, content, splitter=CHARACTERS):
    (tmp_path / "words.txt").write_bytes(content.encode())
    return read_lexicon(str(tmp_path / "words.txt"), splitter, "utf-8")


@pytest.mark.parametrize("joiner", ["", " "])
def test_matches_are_those_of_trying_every_span(joiner):
    shuffler, forms = random.Random(0), ["a", "b", "ab", "中"]
    words = sorted({joiner.join(shuffler.choices(forms, k=1 + n % 4)) for n in range(40)})
    lexicon = Lexicon(words, [0] * len(words), [""] * len(words), joiner)
    sentence = shuffler.choices(forms, k=40)
    rows = lexicon.match(sentence)
    for start in range(len(sentence)):
        for width in range(1, LONGEST_WORD + 1):
            text = joiner.join(sentence[start : start + width])
            known = text in words and start + width <= len(sentence)
            assert rows[start, width - 1] == (words.index(text) + 1 if known else 0)


def test_a_word_list_as_windows_saves_it(tmp_path):
    lexicon = read(tmp_path, "\ufeff長江 300 ns \r\n\r\n大桥\r\nＷiFi 2")
    assert lexicon.words == ["长江", "大桥", "wifi"]
    assert lexicon.tags == ["ns", "", ""]
    assert lexicon.buckets == [9, 0, 2]


def test_a_gazetteers_labels_and_weights_are_no_part_of_its_words(tmp_path):
    lexicon = read(tmp_path, "北京\tLOC\n上海 100 NS\n南京 0.5\nEdu Trust认证 20\n")
    assert lexicon.words == ["北京", "上海", "南京", "edutrust认证"]
    assert lexicon.tags == ["LOC", "NS", "", ""]


def test_among_words_an_entry_may_hold_spaces(tmp_path):
    words = Splitter("words", whole_runs=False, simplify=False)
    assert read(tmp_path, "New York\tLOC\t12\nRoute 66\n", words).words == ["new york", "route 66"]


@pytest.mark.parametrize("header", ["", "2 3\n"])
def test_word2vec_text_vectors(tmp_path, header):
    lexicon = read(tmp_path, header + "长江 0.5 -1 2e-1 \n大桥 1 2 3\n")
    assert lexicon.words == ["长江", "大桥"]
    assert lexicon.vectors.ravel().tolist() == pytest.approx([0.5, -1, 0.2, 1, 2, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "words.txt.*empty"),
        ("2 3\n长江 1 2 3\n大桥 1 2\n", "line 3: Expected a word and 3 numbers"),
        ("2 3\n长江 1 nan 3\n", "line 2: Expected a word and 3 numbers"),
    ],
)
def test_a_bad_lexicon_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


def test_a_word_is_found_with_its_accents_in_either_form():
    lexicon = Lexicon(["café olé", "x"], [0, 0], ["", ""], " ")
    joined = Splitter("words", False, False).join(["Cafe\u0301 ole\u0301 x"], [None])
    units = np.arange(3)[None]
    rows = lexicon.index.find(joined, units, joined.bounds[1:], simplify=False, apart=False)
    assert (rows[0, 0, 1], rows[0, 2, 0], rows.sum()) == (1, 2, 3)
