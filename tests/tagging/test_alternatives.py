"""The best analyses of two layers, against a search of the upper layer for each of the lower."""

import math

import pytest

import spanwise
from spanwise.structures.segmentation import Segmentation
from spanwise.tagging import tagger

TEXTS = ["南京市长江大桥今天通车，王小明在北京大学读书。", "他说", "张三和李四去了上海浦东"]


def exhaustive(decoder, scores, item, k):
    lower, upper = (decoder.structure(number, scores) for number in range(2))
    totals = [
        before + own
        for before, words in lower.topk(k)[item]
        for own, _ in upper.topk(k, decoder.barred(scores, [words]))[item]
    ]
    return sorted(totals, reverse=True)[:k]


@pytest.mark.parametrize("k", [1, 3, 20])
def test_the_ranking_is_exact(k, monkeypatch):
    ranked, checked = tagger.ranked, []

    def check(decoder, scores, lengths, k):
        beams = ranked(decoder, scores, lengths, k)
        for item, beam in enumerate(beams):
            checked.append(item)
            assert [each[0] for each in beam] == pytest.approx(exhaustive(decoder, scores, item, k))
        return beams

    monkeypatch.setattr(tagger, "ranked", check)
    list(spanwise.load("zh").pipe(TEXTS, top_k=k))
    assert len(checked) == len(TEXTS)


def test_the_searches_do_not_grow_with_k(monkeypatch):
    topk, searches = Segmentation.topk, []
    monkeypatch.setattr(Segmentation, "topk", lambda *given: searches.append(1) or topk(*given))
    doc = spanwise.load("zh")(TEXTS[0] * 5, top_k=100)
    assert len(doc.alternatives) == 100
    assert math.fsum(each.probability for each in doc.alternatives) <= 1
    assert len(searches) < 12
