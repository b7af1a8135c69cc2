import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.doc import Doc, Phrase, Span, in_order, outermost
from spanwise.errors import DataError
from spanwise.text.grammar import Grammar
from spanwise.text.head_rules import head_child
from spanwise.text.trees import Node, TreeCounts, entity_coverage, limit_height, prepare


def doc_of(tree, entities=()):
    """A document of one character a word. In "(NP JJ ^NN)", the caret marks the head word."""
    words, phrases, opened = [], [], []
    for token in re.findall(r"\([^\s()]+|\)|[^\s()]+", tree):
        at = len(words)
        if token[0] == "(":
            opened.append(Phrase(at, at, token[1:], ""))
            phrases.append(opened[-1])
        elif token == ")":
            opened.pop().end = at
        else:
            words.append(Span(at, at + 1, token.lstrip("^"), "x", is_word=True))
            if token[0] == "^":
                opened[-1].head = at
    spans = words + [Span(a, b, label, "x" * (b - a)) for a, b, label in entities]
    return Doc("x" * len(words), in_order(spans), phrases=phrases)


def prepared(doc, height=9):
    counts = TreeCounts()
    leaves = [(span.start, span.end, span.label) for span in outermost(doc.spans)[0]]
    return prepare(leaves, doc.phrases, height, counts), counts


def test_the_head_takes_right_siblings_then_left_ones():
    assert prepared(doc_of("(P a b ^c d e)"))[0] == [
        Node(2, 3, 4, "P*", "c", "d"),
        Node(2, 4, 5, "P*", "P*", "e"),
        Node(1, 2, 5, "P*", "b", "P*"),
        Node(0, 1, 5, "P", "a", "P*"),
    ]


def test_high_nodes_are_cut_and_starred_ones_stay():
    nodes, counts = prepared(doc_of("(P (Q a b) ^c d)"), height=1)
    assert sorted(nodes) == [Node(0, 1, 2, "Q", "a", "b"), Node(2, 3, 4, "P*", "c", "d")]
    assert counts == TreeCounts(kept=1, cut=1)
    assert prepared(doc_of("(P a b)"), height=0) == ([], TreeCounts(cut=1))


def test_a_unary_chain_keeps_its_top_label_or_its_leaf():
    nodes, counts = prepared(doc_of("(ROOT (S (NP PRP) (VP VBD) .))"))
    assert nodes == [Node(1, 2, 3, "ROOT*", "VBD", "."), Node(0, 1, 3, "ROOT", "PRP", "ROOT*")]
    assert counts == TreeCounts(kept=1, collapsed=3)


def test_an_entity_is_one_leaf():
    doc = doc_of("(S (A a (B b c)) (C d ^e) f)", [(1, 4, "ORG")])
    nodes, counts = prepared(doc)
    assert [(node.left, node.right) for node in nodes] == [("e", "f"), ("ORG", "S*"), ("a", "S*")]
    assert counts == TreeCounts(kept=1, merged=1, dissolved=2)
    assert counts.describe().startswith("Kept 1 of 4 phrases: 1 lay inside an entity, 2 crossed")


def test_crossing_phrases_are_dissolved_and_fillers_are_leaves():
    phrases, counts = [Phrase(0, 3, "A", ""), Phrase(2, 5, "B", "")], TreeCounts()
    nodes = prepare([(0, 1, None), (2, 3, "N"), (4, 5, None)], phrases, 3, counts)
    assert (nodes, counts) == ([Node(0, 1, 2, "A", None, "N")], TreeCounts(kept=1, dissolved=1))


def test_a_starred_label_is_refused():
    with pytest.raises(DataError, match="rename the label"):
        prepared(doc_of("(NP* a b)"))


@pytest.mark.parametrize(
    ("phrase", "head"),
    [
        ("NP DT JJ NN NNS", 3),
        ("NP DT PERSON", 1),
        ("VP ADVP VBD NP PP", 1),
        ("S NP VP .", 1),
        ("PP IN NP", 0),
        ("IP NP VP PU", 1),
        ("LCP NP LC", 1),
        ("CP IP DEC", 1),
        ("ZP a ZP b", 1),
        ("ZP a b PU", 1),
        ("ZP PU PU", 1),
    ],
)
def test_head_rules(phrase, head):
    label, *children = phrase.split()
    assert head_child(label, children) == head


def test_limited_documents_are_copies_without_starred_nodes():
    doc = doc_of("(S (NP DT JJ NN) (VP VBD (NP DT NN) RB) .)")
    found = [
        [(p.start, p.end, p.label) for p in limit_height([doc], height)[0].phrases]
        for height in (0, 1, 3)
    ]
    assert found == [[], [(4, 6, "NP")], [(0, 3, "NP"), (3, 7, "VP"), (4, 6, "NP")]]
    assert len(doc.phrases) == 4


trees = st.recursive(
    st.sampled_from(["NN", "VBD", "IN", "."]),
    lambda below: st.builds(
        lambda label, children: f"({label} {' '.join(children)})",
        st.sampled_from(["NP", "VP", "S", "PP"]),
        st.lists(below, min_size=1, max_size=4),
    ),
    max_leaves=15,
)


@settings(derandomize=True, deadline=None)
@given(trees, st.integers(0, 4), st.integers(0, 5))
def test_limiting_is_idempotent_and_counts_every_phrase(tree, height, at):
    doc = doc_of(f"(S {tree} NN NN)")
    doc = doc_of(f"(S {tree} NN NN)", [(at, at + 2, "ORG")] if at + 2 <= len(doc.text) else [])
    once = limit_height([doc], height)
    assert limit_height(once, height) == once
    counts = prepared(doc, height)[1]
    assert counts.kept == len(once[0].phrases)
    assert f" of {len(doc.phrases)} phrases" in counts.describe()


def test_entity_coverage():
    docs = [doc_of("(S a (P b c) ^d)", [(0, 1, "X"), (1, 2, "X")]), doc_of("a", [(0, 1, "X")])]
    assert entity_coverage(docs, range(4)) == {0: 0, 1: 1 / 3, 2: 1 / 3, 3: 2 / 3}
    assert entity_coverage([], [1]) == {1: 0}


def test_a_grammar_keeps_leaves_and_phrases_of_one_name_apart():
    nodes = prepared(doc_of("(N V ^N V)"))[0] + prepared(doc_of("(N (N N V) V)"))[0]
    grammar = Grammar.from_trees([None, "N", "V"], [nodes])
    assert grammar.names == [None, "N", "V", "N", "N*"]
    assert grammar.starred.tolist() == [False, False, False, False, True]
    assert grammar.rules.tolist() == [[3, 1, 2], [4, 1, 2], [3, 2, 4], [3, 3, 2]]
    assert (
        Grammar.from_json(json.loads(json.dumps(grammar.to_json()))).to_json() == grammar.to_json()
    )


def test_encoding_leaves_out_what_the_grammar_cannot_build():
    nodes = prepared(doc_of("(P V ^N V)"))[0]
    grammar = Grammar.from_trees(["N", "V"], [nodes])
    gold = grammar.encode([(0, 2, 1), (2, 3, 0), (3, 6, 1)], nodes)
    assert gold.branches.tolist() == [[2, 3, 6, 0], [0, 2, 6, 1]]
    assert grammar.encode([(0, 2, 0), (2, 3, 0), (3, 6, 1)], nodes).branches.shape == (1, 4)
    assert grammar.encode([(0, 2, 1), (2, 3, 0), (3, 6, 0)], nodes).branches.shape == (0, 4)
