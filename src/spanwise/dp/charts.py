"""Between a chart [B, N, W, C] and the list of its spans that have a legal label."""

import numpy as np
from numpy.typing import NDArray

from spanwise.dp.jit import kernel

Mask = NDArray[np.bool_]
Places = NDArray[np.int64]
Floats = NDArray[np.float32]


@kernel
def legal_spans(allowed: Mask) -> tuple[Places, Places]:
    """The places of the spans' first and last units, in the flattened [B * N]."""
    items, length, widths, labels = allowed.shape
    cells = allowed.reshape(items * length, widths, labels)
    first, last = np.empty(len(cells) * widths, np.int64), np.empty(len(cells) * widths, np.int64)
    size = 0
    for place in range(len(cells)):
        for w in range(widths):
            for c in range(labels):
                if cells[place, w, c]:
                    first[size], last[size] = place, place + w
                    size += 1
                    break
    return first[:size], last[:size]


@kernel
def fill_chart(scores: Floats, first: Places, last: Places, allowed: Mask) -> Floats:
    """Spread the spans' scores over a chart, with ``-inf`` wherever it is not allowed.

    ``scores`` may have several adjacent columns for each label.
    """
    items, length, widths, labels = allowed.shape
    columns = scores.shape[1]
    cells = allowed.reshape(items * length, widths, labels)
    chart = np.full((len(cells), widths, columns), -np.inf, np.float32)
    label = np.arange(columns) // (columns // labels)
    for span in range(len(scores)):
        place, w = first[span], last[span] - first[span]
        for c in range(columns):
            if cells[place, w, label[c]]:
                chart[place, w, c] = scores[span, c]
    return chart.reshape(items, length, widths, columns)
