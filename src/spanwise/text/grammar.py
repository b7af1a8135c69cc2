"""The symbols and binary rules that a joint model may use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from spanwise.jit.arrays import Ids
from spanwise.text.trees import STAR, Node

Segment = tuple[int, int, int]


class GoldAnalysis(NamedTuple):
    """One layer of one sentence, with positions counted in units. Only trees have branches."""

    segments: Ids  # [M, 3]: start, end, label, in order
    branches: Ids = np.empty((0, 4), np.int32)  # [nodes, 4]: start, split, end, rule


class Grammar:
    """Symbols are the leaf labels, numbered as in the chart, and then the phrase symbols.

    A phrase symbol is distinct from a leaf label of the same name. Any symbol may stand at the top
    level, starred ones too, since cutting a gold tree at a height leaves them there.
    """

    def __init__(
        self, labels: Sequence[str | None], phrases: Sequence[str], rules: Iterable[Sequence[int]]
    ) -> None:
        self.labels = list(labels)
        self.phrases = list(phrases)
        self.names = [*self.labels, *self.phrases]
        self.starred = np.array([False] * len(labels) + [name.endswith(STAR) for name in phrases])
        ordered = sorted({(left, right, parent) for parent, left, right in rules})
        # [rules, 3]: parent, left, right. Rules with the same children are adjacent.
        self.rules = np.array([(a, b, c) for b, c, a in ordered], np.int32).reshape(-1, 3)
        if (self.rules < (len(labels), 0, 0)).any() or (self.rules >= len(self.names)).any():
            raise ValueError("a rule names an unknown symbol, or has a leaf label as its parent")
        self._rule_ids = {(a, b, c): index for index, (b, c, a) in enumerate(ordered)}
        self._phrase_ids = {name: index for index, name in enumerate(phrases, len(labels))}

    @classmethod
    def from_trees(cls, labels: Sequence[str | None], trees: Iterable[Sequence[Node]]) -> Self:
        """The grammar of prepared training trees, whose leaves are named by ``labels``."""
        leaf_ids = {name: index for index, name in enumerate(labels)}
        if len(leaf_ids) < len(labels):
            raise ValueError("each leaf label needs a name of its own")
        nodes = [node for tree in trees for node in tree]
        phrases = sorted({node.symbol for node in nodes})
        ids: dict[str | None, int] = {name: i for i, name in enumerate(phrases, len(labels))}
        rules = (
            (
                ids[node.symbol],
                (leaf_ids if node.split - node.first == 1 else ids)[node.left],
                (leaf_ids if node.end - node.split == 1 else ids)[node.right],
            )
            for node in nodes
        )
        return cls(labels, phrases, rules)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of ``to_json``."""
        return cls(data["labels"], data["phrases"], data["rules"])

    def to_json(self) -> dict[str, list[Any]]:
        """The grammar as plain lists."""
        return {"labels": self.labels, "phrases": self.phrases, "rules": self.rules.tolist()}

    def after(self, earlier: "Grammar") -> "Grammar":
        """Both grammars' rules. The earlier one's labels and phrases must come, and stay, first."""
        phrases = list(dict.fromkeys([*earlier.phrases, *self.phrases]))
        symbols = Grammar(self.labels, phrases, [])
        return Grammar(self.labels, phrases, symbols._restated(earlier) + symbols._restated(self))

    def places_of(self, earlier: "Grammar") -> list[int]:
        """The number here of each rule of a grammar that this one came ``after``."""
        return [
            self._rule_ids[parent, left, right] for parent, left, right in self._restated(earlier)
        ]

    def _restated(self, other: "Grammar") -> list[list[int]]:
        numbers = [*range(len(other.labels)), *(self._phrase_ids[name] for name in other.phrases)]
        return np.array(numbers)[other.rules].tolist()

    def encode(self, segments: Sequence[Segment], nodes: Sequence[Node]) -> GoldAnalysis:
        """Join a sentence's prepared nodes with its leaves, given in units and label ids.

        In a sentence that the grammar was not built from, a node whose rule is unknown is left
        out, along with the nodes above it.
        """
        symbols = {(i, i + 1): label for i, (_, _, label) in enumerate(segments)}
        branches = []
        for first, split, end, name, _, _ in nodes:
            parent = self._phrase_ids.get(name, -1)
            left, right = symbols.get((first, split), -1), symbols.get((split, end), -1)
            rule = self._rule_ids.get((parent, left, right))
            if rule is not None:
                symbols[first, end] = parent
                branches.append(
                    (segments[first][0], segments[split][0], segments[end - 1][1], rule)
                )
        return GoldAnalysis(
            np.array(segments, np.int32), np.array(branches, np.int32).reshape(-1, 4)
        )
