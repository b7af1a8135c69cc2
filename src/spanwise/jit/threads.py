"""Spreads a batch over threads. Kernels release the GIL, so ordinary threads run them in parallel.

Numba's own parallel layers are not used: without TBB, they are safe either after a fork or from
several threads, but not both.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from spanwise.jit.arrays import Indices

# Waking a thread costs about as much as this many chart cells.
_CELLS_PER_THREAD = 200_000


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, because a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="spanwise")


def over_batch(
    run: Callable[..., None], arguments: tuple[Any, ...], cells: Indices, threads: int
) -> None:
    """Call `run(first, last, *arguments)` on ranges of items with like totals of `cells`."""
    items = len(cells)
    parts = min(threads, items, int(cells.sum()) // _CELLS_PER_THREAD)
    if parts <= 1:
        run(0, items, *arguments)
        return
    middles = np.cumsum(cells) - cells / 2
    cuts = np.searchsorted(middles, np.arange(1, parts) * (cells.sum() / parts)).tolist()
    own, *others = pairwise([0, *cuts, items])
    jobs = [(_submit(run, *part, *arguments), part) for part in others]
    run(*own, *arguments)
    for job, part in jobs:
        if job.cancel():  # no worker has got to it
            run(*part, *arguments)
        else:
            job.result()


def _submit(run: Callable[..., None], *arguments: Any) -> Future[None]:
    try:
        return _pool(os.getpid()).submit(run, *arguments)
    except RuntimeError as error:  # pools close with the main thread, though other threads go on
        if "shutdown" not in str(error):
            raise
        return Future()
