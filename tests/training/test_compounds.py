"""A coarser grain of words, over words and entities."""

from dataclasses import replace

import pytest

import spanwise
from tests.data import chinese, pairs, with_compounds

SETTINGS = {"encoder": "compact", "lexicon": "none", "compounds": True, "threads": 1}
TEXT = "南京有长江大桥。"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("compounds") / "model"
    spanwise.train(
        with_compounds() * 4, dev=with_compounds(), out=out, epochs=30, gate=0.01, **SETTINGS
    )
    return out


def test_each_grain_has_its_own_words_and_labels(folder):
    fine, ordinary = (spanwise.load(folder, grain=grain) for grain in ("fine", "ordinary"))
    assert [word.text for word in fine(TEXT).words] == ["南京", "有", "长江", "大桥", "。"]
    assert pairs(ordinary(TEXT)) == [
        ("南京", "name"),
        ("有", "w"),
        ("长江大桥", "name"),
        ("。", "w"),
    ]
    assert ordinary.labels == ["name", "w"]
    assert "name" not in fine.labels


def test_an_int8_export_has_both_grains(folder, tmp_path):
    spanwise.export(folder, out=tmp_path / "small", int8=True)
    for grain in "fine", "ordinary":
        ours, theirs = (
            spanwise.load(each, grain=grain)(TEXT) for each in (tmp_path / "small", folder)
        )
        assert pairs(ours) == pairs(theirs)
        assert [s.score for s in ours.spans] == pytest.approx(
            [s.score for s in theirs.spans], abs=0.02
        )


def test_data_that_cannot_give_compounds_is_refused(folder, tmp_path):
    out, docs = tmp_path / "model", with_compounds()
    with pytest.raises(spanwise.DataError, match="every word must lie whole in a phrase"):
        spanwise.train(
            [replace(doc, phrases=doc.phrases[1:]) for doc in docs], out=out, dev=docs, **SETTINGS
        )
    with pytest.raises(spanwise.ConfigError, match="compounds needs"):
        spanwise.train(chinese(), dev=chinese(), out=out, **SETTINGS)
    with pytest.raises(spanwise.ConfigError, match="has compounds"):
        spanwise.train(docs, dev=docs, out=out, init=folder)
