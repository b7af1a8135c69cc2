"""Training on entities that lie inside or across one another."""

from dataclasses import replace

import pytest

import spanwise
from spanwise import ConfigError, DataError, DataWarning, Doc
from spanwise.config import TrainConfig
from spanwise.doc import in_order
from spanwise.training.setup import set_up
from tests.data import NESTED, chinese, marked, pairs

SMALL = {"encoder": "compact", "threads": 1}
BANK = "Li Wei works for the Bank of China."
IN_BANK = [("Li Wei", "PER"), ("Bank of China", "ORG"), ("China", "LOC")]


def learn(docs, out, **settings):
    settings = SMALL | {"nested": True, "epochs": 4, "batch_size": 4} | settings
    return spanwise.train(docs * (48 // len(docs)), dev=docs, out=out, **settings)


def prepared(docs, **settings):
    return set_up(docs, TrainConfig(nested=True, **SMALL | settings))


def layer_names(setup):
    architecture = setup.featurizer.architecture
    return [[architecture.labels[at].name for at in each.labels] for each in architecture.layers]


def test_inner_spans_are_learnt(nested_model):
    report = nested_model.evaluate(spanwise.read(NESTED))
    assert min(report.outermost.f1, report.inner.f1) > 0.95
    assert pairs(nested_model(BANK)) == IN_BANK


def test_without_the_setting_the_warning_names_it():
    with pytest.warns(DataWarning, match="train with --nested to learn both"):
        set_up(spanwise.read(NESTED), TrainConfig(**SMALL))


def test_crossing_labels_and_several_labels_on_a_span(tmp_path):
    docs = [
        marked("the New York Times Square office", ORG="New York Times", LOC="Times Square"),
        marked("we read Dante at home", PER="Dante", WORK="Dante"),
    ]
    model = learn(docs, tmp_path / "model")
    assert [set(pairs(model(doc.text))) for doc in docs] == [set(pairs(doc)) for doc in docs]
    best, second = model(docs[0].text, top_k=2).alternatives
    assert pairs(best) == [("New York Times", "ORG"), ("Times Square", "LOC")]
    assert second.probability < best.probability
    again = prepared(docs[1:], init=str(tmp_path / "model"))
    assert layer_names(again) == [["LOC", "PER", "WORK"], ["ORG"]]


def test_labels_share_a_layer_unless_they_cross():
    crossing = [("A", "B"), ("B", "C"), ("C", "A"), ("C", "D")]
    docs = [marked("x y z", **{one: "x y", other: "y z"}) for one, other in crossing]
    assert layer_names(prepared(docs)) == [["A", "D"], ["B"], ["C"]]
    assert layer_names(prepared(docs[:2])) == [["A", "C"], ["B"]]


@pytest.mark.parametrize(
    ("other", "settings", "message"),
    [
        ("c d", {}, "'c d' crosses 'b c', which was kept"),
        ("a b c d", {"max_width": 3}, "'a b c d', of 4 units, is learnt as outside text"),
    ],
)
def test_a_span_that_no_layer_can_hold_is_reported(other, settings, message):
    spans = [*marked("a b c d", X="b c").spans * 2, *marked("a b c d", X=other).spans]
    with pytest.warns(DataWarning, match=message):
        [example] = prepared([Doc("a b c d", in_order(spans))], **settings).examples
    assert example.targets[0].spans.tolist() == [[1, 3]]


def test_a_long_document_is_cut_between_its_entities():
    text = "the Bank of China " * 200
    one = marked(text, ORG="Bank of China", LOC="China").spans
    spans = [
        replace(s, start=s.start + at, end=s.end + at) for at in range(0, 3600, 18) for s in one
    ]
    examples = prepared([Doc(text, spans)]).examples
    assert [len(each.sentence) for each in examples] == [512, 288]
    assert sum(len(each.targets[0].spans) for each in examples) == 400


def test_nested_entities_over_words(tmp_path):
    docs = chinese(entities=True)
    docs[1].spans = in_order([*docs[1].spans, *marked(docs[1].text, RIVER="長江").spans])
    model = learn(docs, tmp_path / "model", lexicon="none", epochs=6)
    doc = model(docs[1].text)
    assert pairs(doc)[2:4] == [("長江大橋", "LOC"), ("長江", "RIVER")]
    assert [word.text for word in doc.words] == ["南京", "有", "長江", "大橋", "。"]
    doc = model(docs[1].text, dictionary={"橋": "RIVER"})
    assert ("橋", "RIVER") in pairs(doc)
    assert [word.text for word in doc.words][-2:] == ["橋", "。"]


def test_labels_that_are_annotated_in_different_documents_come_to_nest(tmp_path):
    parts = {"ORG": "Bank of China", "LOC": "China", "PER": "Li Wei"}
    docs = [
        replace(marked(BANK, **{label: text}), meta={"partial": {"labels": [label]}})
        for label, text in parts.items()
    ]
    assert pairs(learn(docs, tmp_path / "model")(BANK)) == IN_BANK


def test_an_inner_span_with_a_choice_of_labels_learns_one_of_them(tmp_path):
    sure = [marked("we saw the Oslo Museum", FAC="Oslo Museum", GPE="Oslo")]
    data = {"sure": sure * 24, "vague": [marked(BANK, ORG="Bank of China", LOC="China")] * 24}
    corpora = {"vague": {"rename": {"LOC": ["FAC", "GPE"]}}}
    settings = SMALL | {"nested": True, "epochs": 4, "batch_size": 4}
    model = spanwise.train(data, corpora=corpora, dev=sure, out=tmp_path / "model", **settings)
    assert pairs(model(BANK)) in ([IN_BANK[1], ("China", label)] for label in ("FAC", "GPE"))


@pytest.mark.slow
def test_a_student_nests_as_its_teacher_does(nested_folder, tmp_path):
    texts = [Doc(doc.text) for doc in spanwise.read(NESTED)]
    student = spanwise.distill(nested_folder, texts, out=tmp_path / "student", epochs=8, threads=1)
    assert student.evaluate(spanwise.read(NESTED)).inner.f1 > 0.9


def test_a_flat_model_is_a_start_for_a_nested_one(trips_folder, tmp_path):
    docs = [marked(BANK, ORG="Bank of China", LOC="China", PER="Li Wei")]
    model = learn(docs, tmp_path / "model", init=str(trips_folder), encoder=None)
    assert pairs(model(BANK)) == IN_BANK


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"head": "softmax"}, "nested has no effect on the softmax head"),
        ({"height": 2}, "nested has no effect on the joint head"),
        ({"gate": 0.01}, "A gate would prune the inner spans"),
        ({"label_correlation": True}, "label_correlation has no effect on nested spans"),
    ],
)
def test_settings_that_cannot_nest_are_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        prepared([marked(BANK, LOC="China")], **settings)


def test_data_that_cannot_nest_is_refused():
    with pytest.raises(ConfigError, match="the data has none"):
        prepared(chinese(), lexicon="none")
    docs = chinese(entities=True)
    del docs[0].spans[0]
    with pytest.raises(DataError, match="only if they cover the text"):
        prepared(docs, lexicon="none")
