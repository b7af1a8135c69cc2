import io
import random

import conllu as reference
import pytest

from spanwise.doc import Phrase, outermost
from spanwise.errors import DataError, DataWarning
from spanwise.formats import dump, read
from spanwise.formats.options import ReadOptions
from spanwise.formats.reading import read_with
from spanwise.formats.trees import dependencies
from tests.formats.samples import SAMPLES, conllu, load, make, pairs, save

pytestmark = pytest.mark.filterwarnings("error")


def test_dependencies_become_phrases_with_heads(tmp_path):
    text = conllu("1 the DET 2", "2 cat NOUN 3", "3 slept VERB 0 SpaceAfter=No", "4 . PUNCT 3")
    [doc] = load(tmp_path, text)
    assert pairs(doc.phrases) == [("the cat slept.", "VERBP"), ("the cat", "NOUNP")]
    assert [phrase.head for phrase in doc.phrases] == [8, 4]
    assert doc.entities == []


def test_multiword_tokens_and_empty_nodes(tmp_path):
    text = conllu("1-2 don't _ _", "1 do AUX 3", "2 n't PART 3", "2.1 x X _", "3 go VERB 0")
    [doc] = load(tmp_path, text)
    assert (doc.text, [span.text for span in doc.spans]) == ("don't go", ["do", "n't", "go"])
    with pytest.warns(DataWarning, match="contraction"):
        [doc] = load(tmp_path, conllu("1-2 du _ _", "1 de ADP 3", "2 le DET 3", "3 riz NOUN 0"))
    assert pairs(doc.spans) == [("du", "ADP+DET"), ("riz", "NOUN")]
    assert pairs(doc.phrases) == [("du riz", "NOUNP")]


def test_lifting_is_reported_only_when_asked(tmp_path):
    text = conllu("1 a DET 2", "2 man NOUN 3", "3 came VERB 0", "4 smiling VERB 2")
    [doc] = load(tmp_path, text)
    assert pairs(doc.phrases) == [("a man came smiling", "VERBP"), ("a man", "NOUNP")]
    with pytest.warns(DataWarning, match="line 1: a non-projective"):
        read_with(save(tmp_path, text), None, ReadOptions(report_lifting=True))


def is_under(word, head, heads):
    return word == head or (word != -1 and is_under(heads[word], head, heads))


def is_projective(heads):
    return all(
        is_under(between, head, heads)
        for word, head in enumerate(heads)
        for between in range(min(word, head) + 1, max(word, head))
    )


def test_lifting_gives_projective_trees_that_phrases_restore():
    generator = random.Random(0)
    for _ in range(500):
        order = generator.sample(range(length := generator.randint(1, 8)), length)
        heads = [-1] * length
        for rank in range(1, length):
            heads[order[rank]] = generator.choice(order[:rank])
        lifted = dependencies.lift(heads)
        assert is_projective(lifted)
        assert (lifted == heads) == is_projective(heads)
        assert all(is_under(old, new, heads) for old, new in zip(heads, lifted, strict=True))
        phrases = dependencies.constituents(lifted, ["X"] * length)
        assert dependencies.heads_of(phrases, length) == lifted


def test_written_conllu_satisfies_an_independent_parser(tmp_path):
    dump(load(tmp_path, SAMPLES["conllu"]), stream := io.StringIO(), "conllu")
    [sentence] = reference.parse(stream.getvalue())
    assert sentence.metadata["text"] == "Zoé left."
    assert [(word["upos"], word["head"]) for word in sentence] == [
        ("PROPN", 2),
        ("VERB", 0),
        ("PUNCT", 2),
    ]


def test_penn_trees_lose_function_tags_and_traces_but_keep_unary_chains(tmp_path):
    text = "(ROOT (S (NP-SBJ=1 (-NONE- *)) (VP (VB Go) (PRN (-LRB- -LRB-) (NP (NP (NN x)))))))"
    [doc] = load(tmp_path, text)
    assert pairs(doc.spans) == [("Go", "VB"), ("(", "-LRB-"), ("x", "NN")]
    assert [phrase.label for phrase in doc.phrases] == ["S", "VP", "PRN", "NP", "NP"]


def test_chinese_treebank_markup_is_skipped(tmp_path):
    text = "<DOC>\n<S ID=1>\n( (IP-HLN (NP-PN (NR-SHORT 沪))\n (VP (VV 下雨))) )\n</S>\n</DOC>\n"
    [doc] = read(save(tmp_path, text, encoding="gb2312"), encoding="gb2312")
    assert (doc.text, doc.source.line) == ("沪下雨", 3)
    assert pairs(doc.spans) == [("沪", "NR"), ("下雨", "VV")]
    assert pairs(doc.phrases) == [("沪下雨", "IP"), ("沪", "NP"), ("下雨", "VP")]


def test_ontonotes_gives_words_entities_and_phrases(tmp_path):
    [doc] = load(tmp_path, SAMPLES["ontonotes"])
    assert pairs(doc.spans) == [
        ("New York", "GPE"),
        ("New", "NNP"),
        ("York", "NNP"),
        ("slept", "VBD"),
    ]
    assert pairs(doc.phrases) == [("New York slept", "S"), ("New York", "NP"), ("slept", "VP")]


def test_a_forest_of_shallow_trees_is_written_under_one_root(tmp_path):
    doc = make("去纽约吧", [(1, 3, "LOC")], [(0, 1, "VERB"), (3, 4, "PART")])
    doc.phrases = [Phrase(0, 3, "VERBP", "去纽约")]
    dump([doc], stream := io.StringIO(), "brackets")
    assert stream.getvalue() == "(ROOT (VERBP (VERB 去) (LOC-NE 纽约)) (PART 吧))\n"
    [back] = load(tmp_path, stream.getvalue())
    assert (back.spans, back.phrases) == (doc.spans, doc.phrases)


def test_a_phrase_that_crosses_an_entity_gives_way():
    doc = make("a b c", [(2, 5, "X")], phrases=[Phrase(0, 3, "NP", "a b")])
    with pytest.warns(DataWarning, match="crosses another is left out: 'a b'"):
        dump([doc], stream := io.StringIO(), "brackets")
    assert stream.getvalue() == "(ROOT (O a) (X-NE b c))\n"


def test_entities_are_laid_over_a_treebank_whatever_the_spacing(tmp_path):
    trees = save(tmp_path, conllu("1 Ada PROPN 0", "2 Kay PROPN 1", "3 ! PUNCT 1"), "a.conllu")
    record = '{"text": " Ada  Kay!", "spans": [{"start": 1, "end": 9, "label": "PER"}]}'
    [doc] = read(trees, entities=save(tmp_path, record, "b.jsonl"))
    assert len(doc.spans) == 4
    assert pairs(outermost(doc.spans)[0]) == [("Ada Kay", "PER"), ("!", "PUNCT")]
    with pytest.raises(DataError, match=r"c\.conll, line 2: .*'Ada Key !'.*a\.conllu, line 1"):
        read(trees, entities=save(tmp_path, "\nAda B-PER\nKey O\n! O\n", "c.conll"))
    with pytest.raises(DataError, match=r"c\.conll, line 5: 1 documents .* but 2"):
        read(trees, entities=save(tmp_path, "Ada B-PER\nKay O\n! O\n\nHi O\n", "c.conll"))


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("conllu", conllu("1 a X 0", "2 b X 3", "3 c X 2"), "line 2: word 2 is its own ancestor"),
        ("conllu", conllu("1 a X 0", "2 b X 9"), "line 2: HEAD is '9'"),
        ("conllu", conllu("1 a X 0", "1 b X 0"), "line 2: expected word 2"),
        ("conllu", conllu("1-3 ab _ _", "1 a X 0"), "line 1: the range"),
        ("conllu", "1 a _ X _ _ 0 _ _ _\n", "line 1: expected 10 columns"),
        ("conllu", conllu(*(f"{i + 1} a X {i}" for i in range(300))), "line 201: .*200 levels"),
        ("brackets", "(S (X a))\n(S (X b)\n(S (X c))\n", "line 2: .*never closes"),
        ("brackets", "( (S (X a))\n( (S (X b))))\n", "line 1: .*never closes"),
        ("brackets", "(ROOT (S (X a))\n(ROOT (S (X b))))\n", "line 1: .*never closes"),
        ("brackets", "(S (X a))\n(S (X b)))\n", r"line 2: '\)' stands outside"),
        ("brackets", "(S (X a) b)\n", "line 1: 'b' stands beside"),
        ("brackets", "(S " * 5000, "line 1: .*200 levels"),
        ("ontonotes", SAMPLES["ontonotes"].replace("(VP*)))", "(VP*)"), "line 2: .*never closes"),
        ("ontonotes", SAMPLES["ontonotes"].replace("(GPE*", "*"), "line 3: .*not open"),
        ("ontonotes", SAMPLES["ontonotes"].replace("New", "[WORD]"), "line 2: .*skeleton"),
    ],
    ids=lambda value: value[:25],
)
def test_broken_trees_are_refused_with_their_line(tmp_path, format, text, message):
    with pytest.raises(DataError, match=r"data\.txt, " + message):
        load(tmp_path, text, format=format)
