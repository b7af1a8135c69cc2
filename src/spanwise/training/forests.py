"""The training data's trees, as a joint model learns them."""

import logging
from collections.abc import Sequence

from spanwise.architecture import Architecture
from spanwise.errors import DataError
from spanwise.text.align import Aligned
from spanwise.text.grammar import Grammar
from spanwise.text.trees import TreeCounts, prepare
from spanwise.training.examples import Example

_log = logging.getLogger("spanwise")


class GoldTrees:
    """Each sentence's binarised nodes up to the model's height, and the grammar that they use."""

    def __init__(
        self, data: Sequence[Aligned], architecture: Architecture, earlier: Architecture | None
    ) -> None:
        height, columns, counts = architecture.height or 0, architecture.columns, TreeCounts()
        if height and not any(each.doc.phrases for each in data):
            raise DataError(
                "The data has no trees. Train on a treebank, or use --height 0.", data[0].doc.source
            )
        names: list[str | None] = []
        for label in architecture.labels:  # an entity label may be a word's tag as well
            names.append(f"{label.name} {label.kind}" if label.name in names else label.name)
        self._nodes = []
        for each in data:
            leaves = [
                (each.units[start][0], each.units[end - 1][1], names[column])
                for start, end, column in each.path(columns)
            ]
            self._nodes.append(prepare(leaves, each.doc.phrases, height, counts) if height else [])
        self.grammar = Grammar.from_trees(names, self._nodes)
        if earlier is not None and earlier.grammar is not None:
            self.grammar = self.grammar.after(Grammar.from_json(earlier.grammar))
        if height:
            _log.info(f"{counts.describe()} The grammar has {len(self.grammar.rules):,} rules.")

    def attach(self, examples: Sequence[Example]) -> None:
        """Put each sentence's trees over the gold path of its example."""
        for example, nodes in zip(examples, self._nodes, strict=True):
            example.gold = self.grammar.encode(example.gold, nodes)
