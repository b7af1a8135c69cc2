"""Convert between dependency trees and phrases. ``heads[i]`` is a word's index, or ``ROOT``."""

from collections.abc import Sequence

from spanwise.errors import DataError, Source
from spanwise.formats.tokens.sentences import Constituent
from spanwise.formats.trees.from_spans import MAX_DEPTH, too_deep

ROOT = -1


def depths(heads: Sequence[int], sources: Sequence[Source]) -> list[int]:
    """Each word's distance from the root. Refuses cycles and very deep trees."""
    found = {ROOT: 0}
    for word in range(len(heads)):
        path: dict[int, None] = {}
        while word not in found:
            if word in path:
                raise DataError(
                    f"word {word + 1} is its own ancestor; mend HEAD so that it leads to 0",
                    sources[word],
                )
            path[word] = None
            word = heads[word]
        for depth, member in enumerate(reversed(path), found[word] + 1):
            if depth > MAX_DEPTH:
                raise too_deep(sources[member])
            found[member] = depth
    return [found[word] for word in range(len(heads))]


def lift(heads: Sequence[int]) -> list[int]:
    """Attach each word whose arc is non-projective to its head's head, until none is left.

    Lifting never gives a head new descendants, so it mends no other arc, and a whole round of
    arcs can be lifted at once.
    """
    lifted = list(heads)
    while crossing := _non_projective(lifted):
        for word, head in [(word, lifted[lifted[word]]) for word in crossing]:
            lifted[word] = head
    return lifted


def constituents(heads: Sequence[int], labels: Sequence[str | None]) -> list[Constituent]:
    """One phrase for each word of a projective tree that has dependents, in pre-order."""
    found = [
        Constituent(min(words), max(words) + 1, f"{labels[head] or 'X'}P", head)
        for head, words in enumerate(_subtrees(heads))
        if len(words) > 1
    ]
    return sorted(found, key=lambda phrase: (phrase.start, -phrase.end))


def heads_of(phrases: Sequence[Constituent], length: int) -> list[int]:
    """Undo ``constituents``: a word depends on the head of the least phrase headed by another."""
    heads = [ROOT] * length
    for start, end, _, head in phrases:
        if head is not None:
            for word in range(start, end):
                if word != head:
                    heads[word] = head
    return heads


def _subtrees(heads: Sequence[int]) -> list[set[int]]:
    subtrees: list[set[int]] = [set() for _ in heads]
    for word in range(len(heads)):
        ancestor = word
        while ancestor != ROOT:
            subtrees[ancestor].add(word)
            ancestor = heads[ancestor]
    return subtrees


def _non_projective(heads: Sequence[int]) -> list[int]:
    """The words that lie outside the unbroken run of descendants around their head."""
    runs = []
    for head, words in enumerate(_subtrees(heads)):
        start = end = head
        while start - 1 in words:
            start -= 1
        while end in words:
            end += 1
        runs.append(range(start, end))
    return [word for word, head in enumerate(heads) if head != ROOT and word not in runs[head]]
