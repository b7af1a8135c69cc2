"""A student learns its teacher's distribution."""

import math
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch

import spanwise
from spanwise import ConfigError, DataError, Doc
from spanwise.config import TrainConfig
from spanwise.nn.targets import SoftTarget
from spanwise.structures.candidates import propose
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation, chart
from spanwise.text.concatenation import Splitter
from spanwise.training.distilling import teacher as teaching
from spanwise.training.distilling.passages import LONGEST_PASSAGE, passages
from spanwise.training.loop import Loop
from tests.data import chinese, marked, pairs
from tests.spans import batch_of


def every_path(length, columns, start=0):
    if start == length:
        yield []
    for end, column in product(range(start + 1, length + 1), range(columns)):
        for rest in every_path(length, columns, end):
            yield [(start, end, column), *rest]


def path_score(path, cells, transitions):
    steps = sum(transitions[left[2], right[2]] for left, right in pairwise(path))
    return steps + sum(cells[start, end - start - 1, column] for start, end, column in path)


def teacher_of(tmp_path, docs, **settings):
    out = tmp_path / "teacher"
    spanwise.train(docs, dev=docs, out=out, encoder="compact", threads=1, **settings)
    return out


@pytest.mark.parametrize("head", ["span", "bio-crf"])
def test_soft_targets_give_the_mean_score_of_the_teachers_paths(tmp_path, monkeypatch, head):
    monkeypatch.setattr(teaching, "UNLIKELY", 0)
    doc = marked("to New York now", city="New York")
    teacher = teaching.Teacher(teacher_of(tmp_path, [doc], head=head, epochs=2), TrainConfig())
    featurizer, copies = teacher.featurizer, 1 + (head == "bio-crf")
    sentence = featurizer.encode(doc.text, list(featurizer.splitter.offsets(doc.text)))
    given = teacher._decoder.prepared(teacher._scorer.score(featurizer.batch([sentence])))
    torch.manual_seed(0)
    candidates = propose(batch_of([4], [4, 4]), None, 0.0)
    student = Scores(candidates, torch.randn(len(candidates.first), 2), torch.randn(2, 2))
    charts, weights, values = [chart(each)[0] for each in (given, student)], [], []
    for path in every_path(4, 2 * copies):
        weights.append(math.exp(path_score(path, charts[0], given.transitions)))
        own = [(start, end, column // copies) for start, end, column in path]
        values.append(path_score(own, charts[1], student.transitions.numpy()))
    ((_, output),) = teacher.teach([doc])
    structure = Segmentation(student)
    found = structure.log_partition() - SoftTarget.loss(structure, [SoftTarget(*output[:2])])
    assert found.item() == pytest.approx(np.average(values, weights=weights), abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"head": "softmax"}, {"height": 2}], ids=str)
def test_soft_targets_are_a_whole_distribution_within_the_students_width(
    tmp_path, treebank, settings
):
    docs = [*spanwise.read(treebank), marked("the old cat sat", pet="the old cat")]
    folder = teacher_of(tmp_path, docs, epochs=3, **settings)
    texts = [Doc("the old cat saw a dog"), Doc("cat")]
    for number, output in teaching.Teacher(folder, TrainConfig(max_width=2)).teach(texts):
        cover, excess = Counter(), Counter()
        for start, end, label, chance in output.segments.tolist():
            assert end - start <= 2
            cover.update(dict.fromkeys(range(int(start), int(end)), chance))
            excess[label] += chance * (start > 0)
        for _, label, count in output.steps.tolist():
            excess[label] -= count
        assert list(cover.values()) == pytest.approx([1] * (6, 1)[number], abs=1e-4)
        assert max(map(abs, excess.values())) < 1e-4


def test_a_student_learns_from_text_alone(tmp_path, trips_folder, trips):
    (tmp_path / "texts.txt").write_text("\n".join(doc.text for doc in trips) + "\n\n", "utf-8")
    out = tmp_path / "student"
    student = spanwise.distill(trips_folder, tmp_path / "texts.txt", out=out, epochs=8, threads=1)
    report = student.evaluate(trips)
    assert min(report.f1, report.intent_accuracy) > 0.95
    assert "held out, model-labelled" in (out / "README.md").read_text("utf-8")


def test_an_exported_teacher_with_gold_data_mixed_in(tmp_path):
    folder = teacher_of(tmp_path, chinese(), lexicon="none", epochs=60, learning_rate=0.01)
    spanwise.export(folder, out=tmp_path / "x")
    taught, gold = chinese()[:2], chinese()[2:]
    settings = {"lexicon": "none", "epochs": 60, "learning_rate": 0.01, "threads": 1}
    texts = [Doc(doc.text) for doc in taught]
    student = spanwise.distill(
        tmp_path / "x", texts, data=gold, dev=chinese(), out=tmp_path / "s", **settings
    )
    assert [pairs(student(doc.text)) for doc in chinese()] == list(map(pairs, chinese()))


def test_any_systems_output_can_be_the_teachers(tmp_path, trips):
    answers, gold = trips[:100], trips[100:130]
    spanwise.write(answers[:30], file := tmp_path / "answers.jsonl")
    options = {"data": gold, "out": tmp_path / "s", "prelabelled": True, "threads": 1}
    student = spanwise.distill("their tagger", [file, *answers[30:]], epochs=12, **options)
    assert student.evaluate(answers).f1 > 0.9
    card = (tmp_path / "s" / "README.md").read_text("utf-8")
    assert "`their tagger`; 100 of the documents are model-labelled" in card
    assert "**Dev data:** 3 documents, held out\n" in card, "dev data is gold"


def test_a_resumed_run_does_not_ask_the_teacher_again(tmp_path, trips_folder, trips, monkeypatch):
    def distill(name, **more):
        settings = {"epochs": 2, "checkpoint_minutes": 0.0, "threads": 1}
        spanwise.distill(trips_folder, trips[:40], out=tmp_path / name, **settings, **more)
        return (tmp_path / name / "model.safetensors").read_bytes()

    def interrupt(*_):
        raise KeyboardInterrupt

    unbroken = distill("a")
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "_validate", interrupt)
        with pytest.raises(KeyboardInterrupt):
            distill("b")
    monkeypatch.delattr(teaching.Teacher, "teach")
    assert distill("b", resume=True) == unbroken


def test_passages_end_with_sentences_and_lose_nothing():
    text = "好" * 100 + "。" + "长" * (LONGEST_PASSAGE + 5) + "！ 短。"
    found = [doc.text for doc in passages(Doc(text), Splitter("characters", True, False))]
    assert found == ["好" * 100 + "。", "长" * LONGEST_PASSAGE, "长" * 5 + "！ 短。"]


def test_what_cannot_work_is_refused(tmp_path, trips_folder, trips):
    out = tmp_path / "student"
    with pytest.raises(DataError, match="no text to learn from"):
        spanwise.distill(trips_folder, [Doc(" ")], out=out)
    with pytest.raises(DataError, match="does not know 'means'"):
        spanwise.distill(trips_folder, trips, data=[marked("by ferry", means="ferry")], out=out)
    with pytest.raises(DataError, match="has no labels"):
        spanwise.distill("theirs", [Doc("to Oslo")], out=out, prelabelled=True)
    gold = [marked("by ferry", means="ferry")]
    with pytest.raises(DataError, match="does not know 'means'"):
        spanwise.distill("theirs", trips, data=gold, out=out, prelabelled=True)
    with pytest.raises(ConfigError, match="units cannot be chosen"):
        spanwise.distill(trips_folder, trips, out=out, units="characters")
    with pytest.raises(ConfigError, match="is the teacher"):
        spanwise.distill(trips_folder, trips, out=trips_folder, overwrite=True)
    assert list(tmp_path.iterdir()) == []
