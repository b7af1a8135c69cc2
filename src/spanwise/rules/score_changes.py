"""A dictionary's matches as changes to a batch's candidates and to their scores [S, C].

Each match has a rule, and each rule has:

    weights      [R]        ``inf`` forces
    masks        [R, 3, C]  the columns that it is for; and if it forces, the others that stay open
                            on the span itself, and those that stay open inside it
    picks        [R]        whether it is for the best of those columns alone, as a new label is
    needs_words  [R]        whether it is for an entity, which must lie on the edges of words

In the columns of a nested layer, which ``nests`` [C] marks, a score of ``+inf`` forces. Spans may
lie inside and around such a match, and the structure keeps them from crossing it.
"""

import math

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Mask, Singles
from spanwise.jit.compiler import kernel

_TARGET, _EXACT, _INSIDE = range(3)


@kernel
def place(
    first: Indices,
    last: Indices,
    rule: Indices,
    weights: Doubles,
    origins: Indices,
    lows: Indices,
    highs: Indices,
    lengths: Indices,
    length: int,
) -> tuple[Indices, Indices, Indices, Singles, Indices]:
    """From matches in joined texts to those in a batch, whose items start at units ``origins``.

    Item ``b`` has the matches ``lows[b]:highs[b]``.
    A forced match that runs past its window is clipped. Also returned are the ``breaks`` [B, N] and
    the ``required`` spans [M, 2] of ``structures.candidates``.
    """
    most = sum(highs - lows)
    found, required = np.empty((3, most), np.int64), np.empty((3 * most, 2), np.int64)
    breaks, size, count = np.zeros((len(lengths), length), np.float32), 0, 0
    for item in range(len(lengths)):
        base, end = item * length, lengths[item]
        for match in range(lows[item], highs[item]):
            i, j, weight = (
                first[match] - origins[item],
                last[match] - origins[item],
                weights[rule[match]],
            )
            if j >= end and weight < math.inf:
                continue
            j, strength = min(j, end - 1), 1.0 if weight == math.inf else min(abs(weight), 0.5)
            found[0, size], found[1, size], found[2, size] = base + i, base + j, rule[match]
            size += 1
            for at in range(i, min(j + 2, end)):
                if (at == i or at == j + 1) == (weight > 0):
                    breaks[item, at] = max(breaks[item, at], strength)
            for way in range(3 if weight < 0 and i == j else 1):  # a lone unit must join another
                a, b = i - (way == 1), j + (way == 2)
                required[count, 0], required[count, 1] = base + a, base + b
                count += a >= 0 and b < end
    return found[0, :size], found[1, :size], found[2, :size], breaks, required[:count]


@kernel
def lift(
    scores: Singles,
    first: Indices,
    last: Indices,
    rows: Indices,
    unmasked: Singles,
    matches: Indices,
    weights: Doubles,
    targets: Mask,
    layer: Indices,
    is_word: Mask,
) -> None:
    """Put each of M ``matches`` ahead of every other path inside it, by at least its weight.

    ``targets`` [M, C] are raised alike, and ``layer`` [C] says which columns a path may use. Short
    matches go first, and a word of one unit gains nothing. The other arguments are ``apply``'s.
    """
    widest = max(last[rows] - first[rows]) + 1
    best = np.empty(widest + 1)
    for width in range(1, widest + 1):
        for number, match in enumerate(matches):
            row, own, column = rows[match], -math.inf, -1
            for c in range(scores.shape[1] if last[row] - first[row] == width - 1 else 0):
                if targets[number, c] and unmasked[match, c] > own:
                    own, column = unmasked[match, c], c
            if column < 0 or (width == 1 and is_word[column]):
                continue
            best[0], best[1:], inner = 0.0, -math.inf, row
            while inner and first[inner - 1] == first[row]:
                inner -= 1
            while inner < len(first) and first[inner] <= last[row]:
                start, end = first[inner] - first[row], last[inner] + 1 - first[row]
                for c in range(scores.shape[1] if end <= width else 0):
                    if layer[c] == layer[column] and not (inner == row and targets[number, c]):
                        best[end] = max(best[end], best[start] + scores[inner, c])
                inner += 1
            for c in range(scores.shape[1]):
                if targets[number, c]:
                    unmasked[match, c] += max(best[width] + weights[number] - own, 0.0)
                    scores[row, c] = unmasked[match, c]


@kernel
def apply(
    scores: Singles,
    first: Indices,
    last: Indices,
    positions: int,
    rows: Indices,
    unmasked: Singles,
    rule: Indices,
    weights: Doubles,
    masks: Mask,
    picks: Mask,
    needs_words: Mask,
    is_word: Mask,
    nests: Mask,
) -> Indices:
    """Change ``scores``, and return the column that was picked for each match, or -1.

    ``rows`` are the matches' spans, and ``unmasked`` their scores without any limit on width.
    """
    columns, picked = scores.shape[1], np.full(len(rows), -1)
    owner, edges = np.full(positions, -1), np.zeros(positions + 1, np.int64)
    bonuses = np.zeros((2, positions), np.float32)
    for match, row in enumerate(rows):
        own, weight, best = rule[match], weights[rule[match]], -math.inf
        is_nested = False
        for c in range(columns if picks[own] else 0):
            if masks[own, _TARGET, c] and scores[row, c] < math.inf and unmasked[match, c] > best:
                picked[match], best = c, unmasked[match, c]
        for c in range(columns):
            is_nested |= masks[own, _TARGET, c] and nests[c]
            if scores[row, c] == math.inf:
                continue
            if not masks[own, _TARGET, c]:
                if weight == math.inf and not masks[own, _EXACT, c]:
                    scores[row, c] = -math.inf
            elif picked[match] >= 0 and picked[match] != c:
                scores[row, c] = -math.inf
            else:
                if weight > 0 and scores[row, c] == -math.inf:
                    scores[row, c] = unmasked[match, c]
                scores[row, c] += weight if weight < math.inf or nests[c] else 0.0
        if weight == math.inf:
            edges[first[row]] = edges[last[row] + 1] = 1
            for at in range(first[row], first[row] if is_nested else last[row] + 1):
                owner[at] = match
        elif needs_words[own]:
            bonuses[0, first[row]] = max(bonuses[0, first[row]], weight / 2)
            bonuses[1, last[row]] = max(bonuses[1, last[row]], weight / 2)
    for at in range(positions):
        edges[at + 1] += edges[at]
    for row in range(len(scores)):
        match, bonus = owner[first[row]], bonuses[0, first[row]] + bonuses[1, last[row]]
        if edges[last[row]] != edges[first[row]]:
            for c in range(columns):
                scores[row, c] = scores[row, c] if nests[c] else -math.inf
        elif match >= 0 and rows[match] != row:
            for c in range(columns):
                scores[row, c] = scores[row, c] if masks[rule[match], _INSIDE, c] else -math.inf
        elif bonus > 0:
            for c in range(columns):
                scores[row, c] += bonus * is_word[c]
    return picked
