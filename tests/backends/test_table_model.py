"""The table model: its dynamic programmes against enumeration, and its training."""

import math
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

import spanwise
from spanwise import Doc, Span
from spanwise.backends.tables import lattice
from spanwise.backends.tables.path import Listed
from spanwise.backends.tables.sheet import WIDEST, Memory, Sheet
from spanwise.backends.tables.units import CHARACTERS, marked, read_units
from spanwise.backends.tables.word_list import WordList
from spanwise.jieba import Tokenizer, dt, posseg
from spanwise.jieba.loading import BUNDLED_TABLES
from spanwise.jit.tracing import loop, traced
from tests.chinese import sentences
from tests.test_bundled import TEXTS


@traced
def scores_and_marginals(points, characters, entries, total, weights, table, memory, result):
    sheet = Sheet(*memory)
    read_units(sheet, points, characters, 0, points.shape[0])
    lattice.score_spans(sheet, Listed(entries, total), weights, table)
    for part in range(2):
        for end in loop(1, sheet.count[0] + 1):
            result[part, end, 0] = sheet.spans.lanes(end)
        if not part:
            lattice.marginalise(sheet)


def cuttings(start, size):
    if start == size:
        yield []
    for end in range(start + 1, min(start + WIDEST, size) + 1):
        yield from ([(start, end), *rest] for rest in cuttings(end, size))


@pytest.mark.parametrize("seed", range(8))
def test_the_best_words_and_the_marginals_are_those_of_enumeration(seed):
    text = "".join(random.Random(seed).choices("南京市长江大桥和尚未，", k=10))
    model, words = dt.loaded()
    result = np.zeros((2, len(text) + 1, WIDEST))
    arrays = words.entries, words.log_total, model._spans, model._units
    scores_and_marginals(marked(text), CHARACTERS.values, *arrays, Memory.for_points(10), result)
    scored = [(sum(result[0, b, b - a - 1] for a, b in cut), cut) for cut in cuttings(0, len(text))]
    top, best = max(scored)
    assert [(a, b) for _, a, b in dt.tokenize(text)] == best
    expected = np.zeros_like(result[1])
    for score, cut in scored:
        for a, b in cut:
            expected[b, b - a - 1] += math.exp(score - top)
    assert result[1] == pytest.approx(expected / expected[-1].sum(), abs=1e-5)


def test_a_word_list_grows_and_keeps_its_words():
    model, chance = dt.loaded()[0], random.Random(0)
    words, counts = WordList.of("甲\n", np.array([3]), np.array([0])), {"甲": 3}
    for size in 1, 5, 300:
        new = {
            "".join(chance.choices("甲乙丙丁", k=chance.randint(2, 9))): size for _ in range(size)
        }
        words.add(list(new), np.array(list(new.values())))
        counts |= new
    assert model.weigh([*counts, "戊"], words)[0].tolist() == [*counts.values(), 0]


@pytest.fixture(scope="module")
def loaded():
    return spanwise.load(BUNDLED_TABLES)


def test_as_a_model_it_has_the_same_words_with_probabilities(loaded):
    texts = [doc.text for doc in sentences()]
    found = Counter(str(pair) for text in texts for pair in posseg.cut(text))
    words = [word for doc in loaded.pipe(texts) for word in doc.words]
    assert (Counter(f"{word.text}/{word.label}" for word in words) - found).total() <= 3
    assert all(0 < word.score <= 1 for word in words)
    doc = loaded("去 a@b.cn 的南京市图书馆", dictionary=["市图", "b.cn"], top_k=2)
    assert {"市图", "b.cn"} <= {span.text for span in doc.spans}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(TEXTS)
def test_as_a_model_it_covers_the_units_of_any_text(loaded, text):
    splitter = loaded._featurizer.splitter
    units = "".join(text[a:b] for a, b in splitter.offsets(text))
    assert "".join(word.text for word in loaded(text).words) == units


@pytest.mark.slow
def test_a_student_of_zh_learns_its_ordinary_words_and_flags(tmp_path):
    texts = [Doc(doc.text) for doc in sentences()]
    taught = list(spanwise.load("zh", grain="ordinary").pipe(texts))
    options = {"encoder": "table", "lexicon": "none", "epochs": 12, "dev": taught}
    student = spanwise.distill("zh", texts * 3, out=tmp_path / "model", **options)
    assert pickle.loads(pickle.dumps(student)).evaluate(taught, raw=True).tagged_words.f1 > 0.8
    tokenizer = Tokenizer(model=tmp_path / "model")
    tokenizer.add_word("会议")
    assert tokenizer.lcut("在会议室讨论") == ["在", "会议", "室", "讨论"]
    with pytest.raises(spanwise.ModelError, match="table model"):
        spanwise.export(tmp_path / "model", out=tmp_path / "exported")


def test_it_learns_words_without_labels_beside_a_list(tmp_path):
    (path := tmp_path / "words.txt").write_text("会议室 9 n\n讨论\n", "utf-8")
    docs = list(sentences())
    options = {"encoder": "table", "lexicon": path, "epochs": 20, "dev": docs}
    model = spanwise.train(docs, out=tmp_path / "model", **options)
    assert model.labels == []
    assert model.evaluate(docs, raw=True).words.f1 > 0.95


def test_what_a_table_model_cannot_learn_is_refused(tmp_path):
    options = {"encoder": "table", "lexicon": "none", "out": tmp_path / "model"}
    with pytest.raises(spanwise.ConfigError, match="dropout"):
        spanwise.train(list(sentences()), dev=list(sentences()), dropout=0.1, **options)
    for is_word, cause in (False, "has none"), (True, "'我爱' is in no word"):
        docs = [Doc("我爱北京", [Span(2, 4, "LOC", "北京", is_word=is_word)])]
        with pytest.raises(spanwise.DataError, match=cause):
            spanwise.train(docs, dev=docs, **options)
    with pytest.raises(spanwise.ModelError, match="no table model"):
        Tokenizer(model="zh").lcut("北京")
