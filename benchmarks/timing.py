"""Time contenders turn by turn, so that a busy moment costs them alike."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from statistics import median


def race(contenders: Mapping[str, Callable[[], Iterable[object]]], rounds: int) -> dict[str, float]:
    """The median time in which each gives all its results."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, results in contenders.items():
            start = time.perf_counter()
            deque(results(), maxlen=0)
            times[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in times.items()}
