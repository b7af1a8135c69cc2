"""Kernels that sum or maximise over one sentence's hyperedges.

``inputs`` names the items that have ``scores``, ``one`` is the empty prefix, and the last of the
``items`` is the whole sentence.
"""

import math

import numpy as np
from numpy.typing import NDArray

from spanwise.dp.forest.pruning import put
from spanwise.jit.arrays import Doubles, Ids, Indices
from spanwise.jit.compiler import kernel

# An item's weight is kept as factor * exp(shift), where the shift is a multiple of _STEP and moves
# only when the factor nears the edge of float64. So a hyperedge costs a product, not an exp.
_STEP = 300.0
_HIGH = math.exp(_STEP)
_LOW = math.exp(-_STEP)


@kernel
def inside(edges: Ids, items: int, one: int, inputs: Ids, scores: Doubles) -> tuple[float, Doubles]:
    """The log partition function, and each item's (factor, shift)."""
    weight = np.zeros((items, 2))
    weight[one, 0] = 1.0
    for index in range(len(inputs)):
        score = scores[index]
        if score != -np.inf:
            shift = _STEP * np.trunc(score / _STEP) if abs(score) > _STEP else 0.0
            weight[inputs[index], 0], weight[inputs[index], 1] = math.exp(score - shift), shift
    for e in range(len(edges)):
        head, a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1]), np.uint32(edges[e, 2])
        factor, shift = weight[a, 0] * weight[b, 0], weight[a, 1] + weight[b, 1]
        if factor > _HIGH:
            factor, shift = factor * _LOW, shift + _STEP
        elif factor < _LOW:
            if factor == 0.0:
                continue
            factor, shift = factor * _HIGH, shift - _STEP
        held, held_shift = weight[head, 0], weight[head, 1]
        if shift == held_shift or held == 0.0:
            factor += held
        elif shift > held_shift:
            factor += held * math.exp(held_shift - shift)
        else:
            factor, shift = held + factor * math.exp(shift - held_shift), held_shift
        if factor > _HIGH:
            factor, shift = factor * _LOW, shift + _STEP
        weight[head, 0], weight[head, 1] = factor, shift
    return np.log(weight[items - 1, 0]) + weight[items - 1, 1], weight


@kernel
def outside(edges: Ids, weight: Doubles, inputs: Ids) -> Doubles:
    """The posterior of each input: an item hands its own down to its hyperedges, in proportion."""
    posterior = np.zeros(len(weight))
    posterior[-1] = 1.0
    for e in range(len(edges) - 1, -1, -1):
        head, a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1]), np.uint32(edges[e, 2])
        factor = weight[a, 0] * weight[b, 0]
        if factor == 0.0:
            continue
        shift = weight[a, 1] + weight[b, 1] - weight[head, 1]
        if shift == 0.0:
            fraction = factor / weight[head, 0]
        else:
            fraction = math.exp(math.log(factor) - math.log(weight[head, 0]) + shift)
        posterior[a] += fraction * posterior[head]
        posterior[b] += fraction * posterior[head]
    found = np.empty(len(inputs))
    for index in range(len(inputs)):
        found[index] = posterior[inputs[index]]
    return found


@kernel
def _list_offsets(edges: Ids, items: int, one: int, inputs: Ids, k: int) -> Indices:
    """Make room for each item's derivations, ``k`` at most."""
    room = np.zeros(items + 1, np.int64)
    room[one + 1] = 1
    for item in inputs:
        room[item + 1] = 1
    for e in range(len(edges)):
        head, a, b = edges[e, 0] + 1, edges[e, 1] + 1, edges[e, 2] + 1
        room[head] = min(k, room[head] + room[a] * room[b])
    for item in range(items):
        room[item + 1] += room[item]
    return room


@kernel
def best_derivations(
    edges: Ids,
    items: int,
    one: int,
    inputs: Ids,
    scores: Doubles,
    keys: NDArray[np.uint64],
    k: int,
) -> tuple[Doubles, Ids, int]:
    """The ``k`` best derivations of every item, and where those of the last item begin.

    A derivation has a score and a row (left part, right part, input, 0), with -1 for none. Of those
    whose inputs have the same sum of ``keys``, only the best is kept.
    """
    first = _list_offsets(edges, items, one, inputs, k)
    value = np.full(first[items], -np.inf)
    key = np.zeros(first[items], np.uint64)
    parts = np.full((first[items], 4), -1, np.int32)
    value[first[one]] = 0.0
    for index in range(len(inputs)):
        at = first[inputs[index]]
        value[at], key[at], parts[at, 2] = scores[index], keys[index], index
    for e in range(len(edges)):
        head, a, b = edges[e, 0], edges[e, 1], edges[e, 2]
        best, worst = first[head], first[head + 1] - 1
        for x in range(first[a], first[a + 1]):
            for y in range(first[b], first[b + 1]):
                score = value[x] + value[y]
                if not score > value[worst]:
                    break
                at = best
                while at < worst and key[at] != key[x] + key[y]:
                    at += 1
                if value[at] >= score:
                    continue
                while at > best and value[at - 1] < score:
                    value[at], key[at] = value[at - 1], key[at - 1]
                    put(parts, at, parts[at - 1, 0], parts[at - 1, 1], -1, 0)
                    at -= 1
                value[at], key[at] = score, key[x] + key[y]
                put(parts, at, x, y, -1, 0)
    return value, parts, first[items - 1]


@kernel
def used_inputs(parts: Ids, root: int, length: int) -> Ids:
    """The inputs of one derivation of a sentence: at most ``length`` atoms, and fewer branches."""
    found = np.empty(2 * length, np.int32)
    stack = np.empty(2 * length + 3, np.int32)
    stack[0], depth, size = root, 1, 0
    while depth:
        depth -= 1
        at = stack[depth]
        if parts[at, 2] >= 0:
            found[size], size = parts[at, 2], size + 1
        elif parts[at, 0] >= 0:
            stack[depth], stack[depth + 1] = parts[at, 0], parts[at, 1]
            depth += 2
    return found[:size]
