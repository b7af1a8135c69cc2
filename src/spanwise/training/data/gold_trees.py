"""The training data's trees as a joint model learns them, and the grammar that they use."""

import logging
from collections.abc import Sequence

from spanwise.architecture import Architecture, JointSpec
from spanwise.errors import DataError
from spanwise.labels import Label
from spanwise.text.align import Aligned, label_numbers, numbered
from spanwise.text.grammar import GoldAnalysis, Grammar
from spanwise.text.trees import TreeCounts, prepare

_log = logging.getLogger("spanwise")


def gold_trees(
    data: Sequence[Aligned], labels: Sequence[Label], height: int, earlier: Architecture | None
) -> tuple[Grammar, list[GoldAnalysis]]:
    """Binarise each sentence's trees and cut them at a height. An earlier model's rules stay."""
    if height and not any(each.doc.phrases for each in data):
        message = "The data has no trees. Train on a treebank, or use --height 0."
        raise DataError(message, data[0].doc.source)
    names: list[str | None] = []
    for label in labels:  # an entity label may be a word's tag as well
        names.append(f"{label.name} {label.kind}" if label.name in names else label.name)
    numbers, counts, trees = label_numbers(labels), TreeCounts(), []
    paths = [numbered(each.layers[0], numbers) for each in data]
    for each, path in zip(data, paths, strict=True):
        leaves = [(each.units[a][0], each.units[b - 1][1], names[label]) for a, b, label in path]
        trees.append(prepare(leaves, each.doc.phrases, height, counts) if height else [])
    grammar = Grammar.from_trees(names, trees)
    if earlier is not None and isinstance(earlier.head, JointSpec):
        grammar = grammar.after(Grammar.from_json(earlier.head.grammar))
    if height:
        _log.info(f"{counts.describe()} The grammar has {len(grammar.rules):,} rules.")
    return grammar, list(map(grammar.encode, paths, trees))
