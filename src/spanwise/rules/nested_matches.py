"""Which of a dictionary's matches stand together in a model whose entities may nest."""

import numpy as np

from spanwise.jit.arrays import Indices, Mask
from spanwise.jit.compiler import kernel


@kernel
def settle(
    found: Indices, forced: Indices, layers: Indices, units: int, first_kept: int, longest: int
) -> Mask:
    """As ``occurrences.settle``, given the nested layer of each match, or -1 for a word.

    An entity gives way to a forced one of its layer that it crosses or coincides with, and words
    and entities give way where an entity would cut a word. The matches from ``first_kept`` on may
    coincide. One of over ``longest`` units will be forced in pieces, so it holds no other.
    """
    shape = max(max(layers), 0) + 1, units + 1
    earliest, latest = np.zeros(shape, np.int64), np.full(shape, units)
    closed, heads, links = np.zeros(shape, np.bool_), np.full(shape, -1), np.empty_like(layers)
    in_word, cuts_word, is_edge = np.zeros((3, units + 1), np.bool_)
    standing = np.zeros(len(found), np.bool_)
    for turn in range(len(forced) + len(found)):
        takes = turn < len(forced)
        match = forced[turn] if takes else turn - len(forced)
        first, last, layer, free = found[match, 0], found[match, 1], layers[match], True
        if layer < 0:
            for unit in range(first, last + 1):
                free &= not (in_word[unit] or (unit > first and is_edge[unit]))
            for unit in range(first, last + 1 if free and takes else 0):
                in_word[unit], cuts_word[unit] = True, unit > first
        else:
            free = earliest[layer, last] <= first and last <= latest[layer, first]
            free &= not (cuts_word[first] or cuts_word[last + 1] or closed[layer, first])
            other = heads[layer, first] if match < first_kept else -1
            while other >= 0:
                free, other = free and found[other, 1] != last, links[other]
            if free and takes:
                links[match], heads[layer, first] = heads[layer, first], match
                is_edge[first] = is_edge[last + 1] = True
                for unit in range(first, last):
                    earliest[layer, unit] = max(earliest[layer, unit], first)
                    latest[layer, unit + 1] = min(latest[layer, unit + 1], last)
                for unit in range(first, last + 1 if last - first >= longest else 0):
                    closed[layer, unit] = True
        standing[match] |= free
    return standing
