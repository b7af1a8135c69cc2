import json
import random
import re
from dataclasses import replace

import pytest
from seqeval.metrics import classification_report

from spanwise.doc import Doc, Phrase
from spanwise.errors import DataError
from spanwise.formats import read, read_scored, read_vocabulary
from spanwise.metrics import Score, evaluate
from tests.data import marked
from tests.formats.samples import CORPORA, load, make, needs_corpora, save

pytestmark = pytest.mark.filterwarnings("ignore::spanwise.errors.DataWarning")


@pytest.mark.parametrize("prefixes", ["BI", "BIES"])
def test_random_tags_score_as_in_seqeval(tmp_path, prefixes):
    generator = random.Random(0)
    tags = ["O", *(f"{prefix}-{label}" for prefix in prefixes for label in "XY")]
    gold = [generator.choices(tags, k=generator.randint(1, 12)) for _ in range(300)]
    guess = [[generator.choice([tag, tag, generator.choice(tags)]) for tag in row] for row in gold]
    text = "\n".join(
        "".join(f"w {a} {b}\n" for a, b in zip(*rows, strict=True))
        for rows in zip(gold, guess, strict=True)
    )
    report = evaluate(*read_scored(save(tmp_path, text)))
    expected = classification_report(gold, guess, output_dict=True)
    for name, score in [("micro avg", report.overall), *report.labels.items()]:
        found = [score.precision, score.recall, score.f1, score.gold]
        assert found == pytest.approx(list(expected[name].values()))


def assert_as_conlleval(report, printed):
    text = (CORPORA / printed).read_text("utf-8")
    gold, found, correct = re.search(r"with (\d+).*: (\d+).*: (\d+)", text).groups()
    assert report.overall == Score(int(correct), int(found), int(gold))
    labels = re.findall(r"(\S+): precision.*FB1: +(\S+) +(\d+)", text)
    assert [(k, f"{100 * s.f1:.2f}", str(s.predicted)) for k, s in report.labels.items()] == labels


@needs_corpora
def test_conlleval_sample():
    report = evaluate(*read_scored(CORPORA / "conlleval/output.txt"))
    assert_as_conlleval(report, "conlleval/result.txt")


@needs_corpora
@pytest.mark.parametrize("name", ["uh_ritual", "spinningbytes.txt"])
def test_wnut_submissions(name):
    gold = read(CORPORA / "wnut17/emerging.test.annotated")
    report = evaluate(gold, read(CORPORA / "wnut17/submissions" / name))
    assert_as_conlleval(report, f"reference_scores/wnut17_{name.split('.')[0]}.conlleval.txt")


@needs_corpora
def test_sighan_baseline():
    report = evaluate(
        read(CORPORA / "sighan2005/pku_test_gold.txt", encoding="gbk"),
        read(CORPORA / "reference_scores/pku_test_maxmatch.utf8"),
        vocabulary=read_vocabulary(CORPORA / "sighan2005/pku_training_words.utf8"),
    )
    printed = (CORPORA / "reference_scores/pku_test_maxmatch.score.txt").read_text("utf-8")
    shares = ("recall", "precision", "f1", "oov_rate", "oov_recall", "iv_recall")
    found = [str(report.words.gold), str(report.words.predicted)]
    assert found + [f"{getattr(report, name):.3f}" for name in shares] == printed.split()[-8:]


def test_spacing_and_blank_documents_do_not_matter():
    gold = [make("Ada Kay 's dog", [(0, 7, "PER")])]
    report = evaluate(gold, [Doc(""), make(" Ada  Kay's dog", [(1, 9, "PER")])])
    assert (report.f1, report.lengths, report.words) == (1, {"2": Score(1, 1, 1)}, None)


def test_partial_annotation_applies_to_its_own_document_after_a_blank_one():
    gold = make("Ada Bo", [(0, 3, "A")], meta={"partial": {"labels": ["A"]}})
    guess = make("Ada Bo", [(0, 3, "A"), (4, 6, "B")])
    assert evaluate([Doc(""), gold], [guess]).f1 == evaluate([gold], [Doc(""), guess]).f1 == 1


def test_other_texts_are_refused_with_both_places(tmp_path):
    gold = load(tmp_path, "a O\n\nb O\n", "gold.conll")
    with pytest.raises(DataError, match=r"guess\.conll, line 4: .*'c'.*'b'.*gold\.conll, line 3"):
        evaluate(gold, load(tmp_path, "a O\n\n\nc O\n", "guess.conll"))
    with pytest.raises(DataError, match="line 3: 2 documents in the gold data but 1"):
        evaluate(gold, gold[:1])
    with pytest.raises(DataError, match="no documents"):
        evaluate([], [])


@pytest.mark.parametrize(("start", "end"), [(4, 9), (-3, -1), (3, 4), (2, 2)])
def test_a_misplaced_span_is_refused_on_either_side(start, end):
    sound, faulty = [Doc("Ada Bo")], [make("Ada Bo", [(start, end, "X")])]
    for pair in ((sound, faulty), (faulty, sound)):
        with pytest.raises(DataError, match="mend the span"):
            evaluate(*pair)


def test_a_path_is_not_taken_for_a_vocabulary_of_letters():
    with pytest.raises(TypeError, match="list of words"):
        evaluate([Doc("a")], [Doc("a")], vocabulary="words.txt")


WORDS = [(0, 1, "V"), (1, 3, "N"), (3, 4, "N")]
BOTH = make("去北京站", [(1, 4, "LOC")], WORDS)


def test_a_joint_prediction_meets_the_merged_leaves():
    report = evaluate([BOTH], [make("去北京站", [(1, 4, "LOC")], [(0, 1, "N")])])
    assert (report.scored, report.f1) == ("entities", 1)
    assert (report.words, report.tagged_words) == (Score(2, 2, 2), Score(1, 2, 2))
    assert (report.lengths, report.length_unit) == ({"3": Score(1, 1, 1)}, "characters")


def test_only_what_was_predicted_is_broken_out():
    assert evaluate([BOTH], [make("去北京站", [(1, 4, "LOC")])]).words is None
    assert evaluate([BOTH], [make("去北京站", words=WORDS)]).tagged_words == Score(3, 3, 3)
    gold = [make("去北京站", words=WORDS)]
    plain = evaluate(gold, [make("去北京站", words=[(0, 1, None), (1, 4, None)])])
    assert (plain.scored, plain.overall, plain.tagged_words) == ("words", Score(1, 2, 3), None)
    for guess in (BOTH, make("去北京站", WORDS)):
        assert evaluate(gold, [guess]).tagged_words == Score(3, 3, 3)


def test_brackets_are_counted_with_their_repeats():
    def tree(*labels):
        return [make("a b", phrases=[Phrase(0, 3, label, "a b") for label in labels])]

    report = evaluate(tree("S", "NP", "NP"), tree("NP", "VP"))
    assert (report.brackets, report.unlabelled_brackets) == (Score(1, 2, 3), Score(2, 2, 3))
    assert evaluate(tree("S"), tree()).brackets is None


def test_a_right_sentence_has_the_right_spans_and_intent():
    right = make("a", [(0, 1, "X")], intent="i")
    guesses = [right, replace(right, intent="j"), replace(right, spans=[]), right]
    report = evaluate([right] * 4, guesses)
    assert (report.intent_accuracy, report.sentence_accuracy) == (0.75, 0.5)
    assert evaluate([right], [replace(right, intent=None)]).intent_accuracy is None


def test_training_data_tells_new_from_known():
    gold = make("Ada Bo Cy", [(0, 3, "P"), (4, 6, "P"), (7, 9, "P")])
    guess = replace(gold, spans=gold.spans[:2])
    report = evaluate([gold], [guess], training=iter([make("Ada Cy", [(0, 3, "Q")])]))
    assert (report.unseen_rate, report.unseen_recall) == (pytest.approx(2 / 3), 0.5)
    report = evaluate(
        [make("去北京站", words=WORDS)],
        [make("去北京站", words=[(0, 1, "V"), (1, 4, "N")])],
        training=[make("去站", words=[(0, 1, "V"), (1, 2, "N")])],
    )
    assert (report.oov_recall, report.iv_recall) == (0, 0.5)


def test_the_words_inside_entities_are_in_the_training_vocabulary():
    verb, place, *inner = BOTH.spans
    folded = Doc(BOTH.text, [verb, replace(place, words=tuple(inner))])
    assert evaluate([BOTH], [BOTH], training=[folded]).oov_rate == 0


def test_a_report_is_plain_json():
    values = replace(evaluate([BOTH], [BOTH]), entity_coverage={1: 0.5}).to_dict()
    assert json.loads(json.dumps(values)) == values
    assert (values["f1"], values["labels"]["LOC"]["gold"]) == (1, 1)
    assert values["entity_coverage"] == {"1": 0.5}
    assert "pruning_loss" not in values


def test_nested_entities_are_scored_as_outermost_and_as_inner():
    text = "the Bank of China in Hong Kong"
    gold = marked(text, ORG="Bank of China", BANK="Bank of China", LOC="China", GPE="Hong Kong")
    guess = marked(text, ORG="Bank of China", LOC="China", X="in Hong Kong", GPE="Hong Kong")
    report = evaluate([gold], [guess])
    assert report.entities == Score(correct=3, predicted=4, gold=4)
    assert report.outermost == Score(correct=1, predicted=2, gold=3)
    assert report.inner == Score(correct=1, predicted=2, gold=1)
    crossing = marked(text, ORG="Bank of China", X="China in")
    assert "inner" not in evaluate([crossing], [crossing]).to_dict()
