"""Runs each contender in a process of its own, under limits of memory and time. Linux only."""

import ctypes
import gc
import multiprocessing
import re
import resource
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import torch
from crf_contenders import CONTENDERS, Shape

TURN_SECONDS = 0.03


class Limits(NamedTuple):
    threads: int
    gigabytes: float  # beyond what the process holds once it has loaded its library
    seconds: float  # for one call


class Result(NamedTuple):
    seconds: float  # the median call
    peak: int  # bytes of resident memory, the input included


def _status(field: str) -> int:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kilobytes)


def _clock() -> float:
    """One thread is timed by its CPU time, which leaves out any wait for a core."""
    return time.thread_time() if torch.get_num_threads() == 1 else time.perf_counter()


def _turn(job: Callable[[], Any]) -> float:
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = _clock()
        job()
        times.append(_clock() - start)
    return statistics.median(times)


def _forget_memory() -> int:
    """Hand freed memory back, start a new peak, and say how much is resident."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _status("VmRSS")


def _serve(pipe: Connection, name: str, limits: Limits) -> None:
    """Answer a shape and a job's name with a first call's `Result`, and None with another turn."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(limits.threads)
    torch.manual_seed(0)
    for job in CONTENDERS[name](Shape(2, 8, 4, 2)).values():  # import and compile
        job()
    gc.freeze()  # or a collection would walk all of torch in the middle of a call
    cap = _status("VmData") + int(limits.gigabytes * 1e9)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    pipe.send("ready")
    while True:
        try:
            if request := pipe.recv():
                job = None
                gc.collect()
                before, job = _forget_memory(), CONTENDERS[name](request[0])[request[1]]
                start = _clock()
                job()
                pipe.send(Result(_clock() - start, _status("VmHWM") - before))
            else:
                pipe.send(_turn(job))
        except EOFError:
            return
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "alloc" not in str(error):
                raise
            pipe.send(f"over {limits.gigabytes:g} GB")


class Worker:
    """One contender's process, started when first needed and again after it runs out of time."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.name, self._limits = name, limits
        self._pipe: Connection | None = None

    def ask(self, request: tuple[Shape, str] | None) -> Any:
        """The process's answer, which is a string if it ran into a limit."""
        pipe = self._pipe = self._pipe or self._start()
        pipe.send(request)
        if pipe.poll(self._limits.seconds):
            return pipe.recv()
        self._process.kill()
        self._pipe = None
        return f"over {self._limits.seconds:g} s"

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        pipe, other = context.Pipe()
        arguments = other, self.name, self._limits
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        other.close()
        pipe.recv()
        return pipe


def race(
    workers: Sequence[Worker], shape: Shape, job: str, *, turns: int, seconds: float
) -> dict[str, Result | str]:
    """Time the workers in turns, so that a spell of noise falls on all of them alike.

    Each sits out once it has used its `seconds`. A first call counts only if it is the only one.
    """
    results = {worker.name: worker.ask((shape, job)) for worker in workers}
    times: dict[str, list[float]] = {name: [] for name in results}
    for _ in range(turns):
        for worker in workers:
            first, own = results[worker.name], times[worker.name]
            if isinstance(first, Result) and first.seconds + sum(own) < seconds:
                if isinstance(answer := worker.ask(None), str):
                    results[worker.name] = answer
                else:
                    own.append(answer)
    for name, result in results.items():
        if isinstance(result, Result) and times[name]:
            results[name] = result._replace(seconds=statistics.median(times[name]))
    return results
