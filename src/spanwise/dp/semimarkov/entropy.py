"""The entropy, by the chain rule: that of each choice, plus the mean entropy of what it leads to.

No term is negative, so nothing cancels, as it would in the log partition less the mean score.
All is in float64, and so the chart is exact enough for `covariances` to give the gradient.
"""

from typing import Any

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.dp.semimarkov.steps import fill_row
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import FLOOR, NEVER, decay, log
from spanwise.jit.lanes import LANES, load, maximum, splat, store, total


def entropies(given: KernelArguments) -> tuple[Reals, Chart]:
    """[B] Each item's entropy, 0 where it has no path; and the chart of log-sums."""
    chart, result = given.empty_chart(), np.empty(len(given.lengths))
    given.run(_forward, chart, result)
    broken = np.isnan(result) | ~np.all(given.transitions < np.inf)
    result[broken] = chart.totals[broken] = np.nan
    return result, chart


@inline
def _choose(options: Reals, behind: Reals, count: int) -> tuple[Any, Any]:
    """In each lane, the log-sum of some options, and the entropy of a path through one of them."""
    top, mass, spread = splat(FLOOR), splat(0.0), splat(0.0)
    for i in range(count):
        top = maximum(top, load(options, (i, 0), NEVER))
    for i in range(count):
        gap = maximum(load(options, (i, 0), NEVER) - top, FLOOR)
        probability = decay(gap)
        mass, spread = mass + probability, spread + probability * (load(behind, (i, 0), 0.0) - gap)
    return top + log(mass), spread / maximum(mass, 1.0) + log(maximum(mass, 1.0))


@kernel
def _forward(first: int, last: int, given: KernelArguments, chart: Chart, result: Reals) -> None:
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, positions, widths, labels = scores.shape
    options = np.empty((max(widths, labels), LANES))
    behind = np.empty_like(options)
    ended, entered = np.empty(labels), np.zeros((positions + 1, labels))  # entropies of prefixes
    for b in range(first, last):
        item, ending, entering, length = scores[b], endings[b], enterings[b], lengths[b]
        fill_row(entering, 0, 0.0)
        check = splat(0.0)  # becomes NaN or +inf if any score is
        for t in range(1, length + 1):
            for c in range(0, labels, LANES):
                for w in range(min(widths, t)):
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    store(options, (w, 0), cell + load(entering, (t - 1 - w, c), NEVER))
                    store(behind, (w, 0), load(entered, (t - 1 - w, c), 0.0))
                    check += cell
                sums, entropy = _choose(options, behind, min(widths, t))
                store(ending, (t, c), sums)
                store(ended, (c,), entropy)
            linked = len(transitions) > 0 and t < length  # else every next label is alike
            for c in range(0, labels, LANES):
                if linked or c == 0:
                    for p in range(labels):
                        links = load(transitions, (p, c), NEVER) if linked else splat(0.0)
                        store(options, (p, 0), links + ending[t, p])
                        store(behind, (p, 0), ended[p])
                    sums, entropy = _choose(options, behind, labels)
                store(entering, (t, c), sums)
                store(entered, (t, c), entropy)
        totals[b] = entering[length, 0]
        result[b] = entered[length, 0] if total(check) < np.inf else np.nan
