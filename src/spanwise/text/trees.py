"""Gold trees for the joint model: fitted to its leaves, binarised, and cut at a height."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from spanwise.doc import Doc, Phrase, Span, is_plain_word, outermost
from spanwise.errors import DataError
from spanwise.text.head_rules import head_child

STAR = "*"
"""Ends the name of a node that binarisation made."""

Leaf = tuple[int, int, str | None]


class Node(NamedTuple):
    """A binary node over the leaves ``[first, end)``, whose right child starts at leaf ``split``.

    A child that covers one leaf is that leaf, and is named by the leaf's label.
    """

    first: int
    split: int
    end: int
    symbol: str
    left: str | None
    right: str | None


@dataclass(slots=True)
class TreeCounts:
    """What became of the phrases of a treebank. Each phrase is counted once."""

    kept: int = 0
    merged: int = 0
    dissolved: int = 0
    collapsed: int = 0
    cut: int = 0

    def describe(self) -> str:
        """The counts as one sentence."""
        total = self.kept + self.merged + self.dissolved + self.collapsed + self.cut
        return (
            f"Kept {self.kept:,} of {total:,} phrases: {self.merged:,} lay inside an entity, "
            f"{self.dissolved:,} crossed an entity or another phrase and were dissolved, "
            f"{self.collapsed:,} had a single child and were collapsed, "
            f"and {self.cut:,} were cut for their height."
        )


class _Tree(NamedTuple):
    """A leaf or a binarised subtree. Head rules see ``category``; ``head`` is a text offset."""

    first: int
    end: int
    symbol: str | None
    category: str | None
    height: int
    head: int


@dataclass(slots=True)
class _Bracket:
    """The unary chain of phrases over the leaves ``[first, end)``, outermost first."""

    first: int
    end: int
    chain: list[Phrase] = field(default_factory=list)


def prepare(
    leaves: Sequence[Leaf], phrases: Sequence[Phrase], height: int, counts: TreeCounts
) -> list[Node]:
    """The binary nodes of at most ``height`` over the leaves, children before their parents."""
    return [node for node, _ in _limited(leaves, phrases, height, counts)]


def limit_height(docs: Iterable[Doc], height: int) -> list[Doc]:
    """Copies of the documents with the phrases that a perfect model of this height would give."""
    limited = []
    for doc in docs:
        leaves = [(span.start, span.end, span.label) for span in _leaf_spans(doc)]
        phrases = []
        for node, tree in _limited(leaves, doc.phrases, height, TreeCounts()):
            if not node.symbol.endswith(STAR):
                start, end = leaves[node.first][0], leaves[node.end - 1][1]
                phrases.append(Phrase(start, end, node.symbol, doc.text[start:end], head=tree.head))
        phrases.sort(key=lambda phrase: (phrase.start, -phrase.end))
        limited.append(replace(doc, phrases=phrases))
    return limited


def entity_coverage(docs: Iterable[Doc], heights: Iterable[int]) -> dict[int, float]:
    """For each height, the share of outermost entities whose parent node is no higher."""
    total = 0
    parent_heights: list[int] = []
    for doc in docs:
        spans = _leaf_spans(doc)
        entities = {index for index, span in enumerate(spans) if not is_plain_word(span)}
        total += len(entities)
        leaves = [(span.start, span.end, span.label) for span in spans]
        for node, tree in _binarised(leaves, doc.phrases, TreeCounts()):
            for first, end in ((node.first, node.split), (node.split, node.end)):
                if end - first == 1 and first in entities:
                    parent_heights.append(tree.height)
    return {h: sum(found <= h for found in parent_heights) / max(total, 1) for h in heights}


def _leaf_spans(doc: Doc) -> list[Span]:
    """Entities, the words outside them, and the tokens that neither covers."""
    tokens = [Span(start, end, None, doc.text[start:end]) for start, end in doc.tokens or ()]
    spans = outermost(doc.spans)[0]
    starts, ends = [span.start for span in spans], [span.end for span in spans]
    free = [t for t in tokens if bisect_right(ends, t.start) == bisect_left(starts, t.end)]
    return outermost(spans + free)[0]


def _limited(
    leaves: Sequence[Leaf], phrases: Sequence[Phrase], height: int, counts: TreeCounts
) -> list[tuple[Node, _Tree]]:
    nodes = _binarised(leaves, phrases, counts)
    heights = [tree.height for node, tree in nodes if not node.symbol.endswith(STAR)]
    counts.kept += sum(found <= height for found in heights)
    counts.cut += sum(found > height for found in heights)
    return [(node, tree) for node, tree in nodes if tree.height <= height]


def _binarised(
    leaves: Sequence[Leaf], phrases: Sequence[Phrase], counts: TreeCounts
) -> list[tuple[Node, _Tree]]:
    # tops[i] is the highest tree so far that starts at leaf i.
    tops = [_Tree(i, i + 1, label, label, 0, start) for i, (start, _, label) in enumerate(leaves)]
    nodes: list[tuple[Node, _Tree]] = []
    for bracket in reversed(_nested(_brackets(leaves, phrases, counts), counts)):
        children = [tops[bracket.first]]
        while children[-1].end < bracket.end:
            children.append(tops[children[-1].end])
        if len(children) == 1:
            counts.collapsed += len(bracket.chain)
            tops[bracket.first] = children[0]._replace(category=bracket.chain[0].label)
            continue
        counts.collapsed += len(bracket.chain) - 1
        lowest = bracket.chain[-1]
        if lowest.head is None:
            head = head_child(lowest.label, [child.category for child in children])
        else:
            head = sum(leaves[child.first][0] <= lowest.head for child in children[1:])
        nodes += _attach(children, head, bracket.chain[0].label)
        tops[bracket.first] = nodes[-1][1]
    return nodes


def _attach(children: list[_Tree], head: int, label: str) -> list[tuple[Node, _Tree]]:
    """The head takes its right siblings, nearest first, then its left ones."""
    siblings = children[head + 1 :] + children[:head][::-1]
    tree = children[head]
    nodes = []
    for sibling in siblings:
        left, right = (tree, sibling) if tree.first < sibling.first else (sibling, tree)
        symbol = label if sibling is siblings[-1] else label + STAR
        height = 1 + max(left.height, right.height)
        tree = _Tree(left.first, right.end, symbol, label, height, tree.head)
        node = Node(left.first, right.first, right.end, symbol, left.symbol, right.symbol)
        nodes.append((node, tree))
    return nodes


def _brackets(
    leaves: Sequence[Leaf], phrases: Sequence[Phrase], counts: TreeCounts
) -> list[_Bracket]:
    """The phrases that cut no leaf, grouped by the leaves that they cover, in pre-order."""
    starts, ends = [leaf[0] for leaf in leaves], [leaf[1] for leaf in leaves]
    brackets: dict[tuple[int, int], _Bracket] = {}
    for phrase in phrases:
        if phrase.label.endswith(STAR):
            raise DataError(
                f"the phrase label {phrase.label!r} ends in {STAR!r}, which marks the nodes that "
                "binarisation adds; rename the label"
            )
        first, end = bisect_right(ends, phrase.start), bisect_left(starts, phrase.end)
        if first < end and phrase.start <= starts[first] and ends[end - 1] <= phrase.end:
            brackets.setdefault((first, -end), _Bracket(first, end)).chain.append(phrase)
        elif end - first == 1 and starts[first] <= phrase.start and phrase.end <= ends[first]:
            counts.merged += 1
        else:
            counts.dissolved += 1
    return [brackets[key] for key in sorted(brackets)]


def _nested(brackets: list[_Bracket], counts: TreeCounts) -> list[_Bracket]:
    """The brackets that cross no earlier one."""
    kept = []
    open_ends: list[int] = []
    for bracket in brackets:
        while open_ends and open_ends[-1] <= bracket.first:
            open_ends.pop()
        if open_ends and open_ends[-1] < bracket.end:
            counts.dissolved += len(bracket.chain)
        else:
            kept.append(bracket)
            open_ends.append(bracket.end)
    return kept
