"""One model from several corpora."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import spanwise
from spanwise import ConfigError
from spanwise.cli import app
from spanwise.config import TrainConfig, load_config
from spanwise.text.partial import AnyOf, decided
from spanwise.training.data.corpora import read_corpora
from spanwise.training.data.sampling import Sampler
from spanwise.training.setup import set_up
from tests.data import marked, pairs

READING = {"format": None, "encoding": "utf-8", "column": None}


def relabelled(docs, **names):
    """With only these labels, under new names."""
    return [
        replace(
            doc, spans=[replace(s, label=names[s.label]) for s in doc.spans if s.label in names]
        )
        for doc in docs
    ]


def read(data, /, **corpora):
    return read_corpora(
        data, None, load_config(None, {"corpora": corpora}).corpora, (None, None), READING
    )[0]


def test_corpora_with_other_labels_make_one_model(tmp_path, trips):
    """One corpus says only that a place is one or the other, and neither marks all labels."""
    spanwise.write(
        relabelled(trips[::2], origin="origin", destination="destination"), tmp_path / "a.jsonl"
    )
    spanwise.write(
        relabelled(trips[1::2], origin="PLACE", destination="PLACE", date="WHEN", party="X"),
        tmp_path / "b.jsonl",
    )
    (tmp_path / "run.toml").write_text(
        'encoder = "compact"\nepochs = 8\nthreads = 1\n[corpora."a.jsonl"]\npartial = true\n'
        f"[corpora.{json.dumps(str(tmp_path / 'b.jsonl'))}]\npartial = true\n"
        'rename = { PLACE = ["origin", "destination"], WHEN = "date", X = [] }\n'
    )
    files, out = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"], tmp_path / "m"
    line = ["train", *files, "--config", tmp_path / "run.toml", "--out", out]
    CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False)
    model = spanwise.load(out)
    assert model.labels == ["date", "destination", "origin"]
    assert min(model.evaluate(trips).labels[label].recall for label in model.labels) > 0.9
    manifest = (out / "spanwise.json").read_text("utf-8")
    last = json.loads(manifest)["training"]["history"][-1]
    assert last["f1"] == pytest.approx((last["f1/a.jsonl"] + last["f1/b.jsonl"]) / 2)
    assert last["f1/b.jsonl"] > 0.9
    assert "`b.jsonl`" in (out / "README.md").read_text("utf-8").split("of each corpus")[1]
    assert str(tmp_path) not in manifest


def test_a_choice_of_labels_is_their_summed_probability():
    doc = marked("to Oslo now", LOC="Oslo")
    docs = [read([doc], data={"rename": {"LOC": new}})[0].docs[0] for new in ("A", "B", ["A", "B"])]
    setup = set_up(docs, TrainConfig(encoder="compact", loss="likelihood"))
    batch = setup.featurizer.batch([each.sentence for each in setup.examples])
    losses = setup.network.eval()(batch, [each.targets for each in setup.examples], [])
    one, other, either = (-losses).exp().tolist()
    assert either == pytest.approx(one + other, rel=1e-4)


def test_any_label_of_a_choice_is_scored_as_right():
    gold = marked("Oslo and Lima", A="Oslo", B="Lima")
    for span in gold.spans:
        span.label = AnyOf(["GPE", "FAC"])
    found = decided(gold, marked("Oslo and Lima", FAC="Oslo", PER="Lima"))
    assert pairs(found) == [("Oslo", "FAC"), ("Lima", "GPE")]


def test_a_documents_own_partial_annotation_is_renamed_and_kept():
    doc = marked("Ann met Bo", A="Ann", B="Bo")
    scopes = [{"stretches": [[0, 3]]}, {"labels": ["A"]}, None]
    docs = [replace(doc, meta={"partial": scope}) for scope in scopes]
    (corpus,) = read({"own": docs}, own={"rename": {"A": "X"}, "partial": True})
    assert [doc.meta["partial"] for doc in corpus.docs] == [
        {"labels": ["B", "X"], "stretches": [[0, 3]]},
        {"labels": ["X"]},
        {"labels": ["B", "X"]},
    ]
    assert (pairs(doc)[0], docs[2].meta) == (("Ann", "A"), {"partial": None})


def test_files_with_one_name_are_told_apart_by_their_folders(tmp_path, trips):
    paths = [tmp_path / folder / "train.jsonl" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        spanwise.write(trips[:2], path)
    found = read(paths, **{"b/train.jsonl": {"weight": 2, "dev": paths[0]}})
    assert [(each.name, each.weight, bool(each.dev)) for each in found] == [
        ("a/train.jsonl", 1, False),
        ("b/train.jsonl", 2, True),
    ]
    with pytest.raises(ConfigError, match="given twice"):
        read([paths[0], paths[0]])


@pytest.mark.parametrize(
    ("corpora", "message"),
    [
        ({"b": {}}, "the corpus 'b', which is not among the data: a"),
        ({"a": {"rename": {"citty": "x"}}}, "rename 'citty', which no span of a has.*city, date"),
        ({"a": {"wieght": 2}}, "a: unknown setting 'wieght'. Did you mean 'weight'"),
        ({"a": {"weight": 0}}, "a: weight = 0 is not allowed"),
        ({"a": {"rename": {"city": ""}}}, "a: rename = .* is not allowed"),
        ({"a": 2}, "corpora = .* is not allowed"),
    ],
)
def test_wrong_settings_are_refused(trips, corpora, message):
    with pytest.raises(ConfigError, match=message):
        read({"a": trips}, **corpora)


@pytest.mark.parametrize("longest", [30, 400])
def test_weights_say_how_often_an_example_comes_and_batches_are_counted(longest):
    sizes = np.random.default_rng(0).integers(1, longest, 1100).tolist()
    sampler = Sampler(sizes, [2.0] * 500 + [0.25] * 400 + [1.0] * 200, 6)
    quarters = []
    for seed in "ab":
        epoch = sampler.batches(seed)
        uses = Counter(np.concatenate(epoch).tolist())
        assert [uses[at] for at in (*range(500), *range(900, 1100))] == [2] * 500 + [1] * 200
        quarters.append([uses[at] for at in range(500, 900)])
        assert sorted(quarters[-1]) == [0] * 300 + [1] * 100
        assert sampler.count(seed) == len(epoch)
    assert quarters[0] != quarters[1]
