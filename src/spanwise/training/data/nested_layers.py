"""Divide nested gold entities into layers, so that no two spans of one layer cross."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, product

from spanwise.architecture import Architecture
from spanwise.labels import Label, Layer
from spanwise.text.align import Aligned, Changes, Segment

_log = logging.getLogger("spanwise")


def divide_entities(
    data: Sequence[Aligned], labels: Sequence[Label], earlier: Architecture | None, changes: Changes
) -> list[Layer]:
    """Replace each document's last layer, which has all its entities, by nested layers.

    The layers that are returned start with one of words, if the documents have one. Labels that an
    ``earlier`` model keeps apart stay apart.
    """
    numbers = {label.name: at for at, label in enumerate(labels) if label.kind == "entity"}
    conflicts: dict[int, set[int]] = {number: set() for number in numbers.values()}
    for each in data:
        each.layers[-1] = _without_self_crossings(each, changes)
        for one, other in _crossings(each.layers[-1]):
            conflicts[numbers[one.name]].add(numbers[other.name])
            conflicts[numbers[other.name]].add(numbers[one.name])
    before = [layer.labels for layer in earlier.layers if layer.nests] if earlier else []
    for number, rival in (pair for two in permutations(before, 2) for pair in product(*two)):
        conflicts[number].add(rival)
    groups = _colour(conflicts)
    for each in data:
        entities = each.layers.pop()
        each.layers += [[s for s in entities if numbers[s.name] in group] for group in groups]
    if len(groups) > 1:
        listed = "; ".join(", ".join(str(labels[at].name) for at in group) for group in groups)
        _log.info(
            f"Some labels' spans cross, so the entities are in {len(groups)} layers: {listed}."
        )
    words = [at for at, label in enumerate(labels) if label.kind == "word"]
    layers = [Layer(name="words", labels=words)] if len(data[0].layers) > len(groups) else []
    aligned_to = 0 if layers else None
    for place, group in enumerate(groups, 1):
        name = "entities" if len(groups) == 1 else f"entities {place}"
        layers.append(Layer(name=name, labels=group, structure="nested", aligned_to=aligned_to))
    return layers


def _crossings(segments: Sequence[Segment]) -> Iterator[tuple[Segment, Segment]]:
    """The pairs that overlap while neither holds the other. ``segments`` are in order of start."""
    unclosed: list[Segment] = []
    for segment in segments:
        unclosed = [other for other in unclosed if other.end > segment.start]
        for other in unclosed:
            if other.start < segment.start and other.end < segment.end:
                yield other, segment
        unclosed.append(segment)


def _without_self_crossings(each: Aligned, changes: Changes) -> list[Segment]:
    """Of two spans of one label that cross, no layer could hold both, and the first is kept."""
    lost: set[Segment] = set()
    for kept, other in _crossings(each.layers[-1]):
        if kept.name == other.name and lost.isdisjoint((kept, other)):
            lost.add(other)
            case = f"{each.quote(other)} crosses {each.quote(kept)}, which was kept"
            changes.note("Spans left out for crossing another of their label", each.doc, case)
    return [segment for segment in each.layers[-1] if segment not in lost]


def _colour(conflicts: dict[int, set[int]]) -> list[list[int]]:
    """Groups without conflicts, by greedy colouring in order of degree (Welsh and Powell, 1967)."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for label in sorted(conflicts, key=lambda label: -len(conflicts[label])):
        free = (at for at, group in groups.items() if conflicts[label].isdisjoint(group))
        groups[next(free, len(groups))].append(label)
    return sorted(map(sorted, groups.values()))
