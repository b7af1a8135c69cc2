"""Threads, forks and the cache of compiled kernels."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import spanwise
from spanwise.crf import SemiCRF
from spanwise.jit.threads import over_batch
from tests.crf.oracle import Case, make_case

pytestmark = pytest.mark.slow

# Prints the score of the one path over three positions, and whether the kernel came from the cache.
PROGRAM = """
import numpy as np
from spanwise.dp.semimarkov import log_partition
from spanwise.dp.semimarkov import single_label
score = log_partition(np.ones((1, 3, 1, 1)), None, [3])[0]
print(score, not single_label.forward.stats.cache_misses)
"""


def large_case(seed):
    """Large enough to be spread over threads."""
    scores, transitions, lengths = make_case((6, 256, 8, 24), [256, 0, 200, 256, 1, 99], seed=seed)
    return Case(scores.float(), transitions.float(), lengths)


def solve(case):
    case = case.leaves()
    dist = SemiCRF(*case)
    return [dist.log_partition.detach(), *case.gradients(dist.log_partition.sum())], dist.mode


def assert_same(actual, expected):
    torch.testing.assert_close(actual[0], expected[0], atol=0, rtol=0)
    assert actual[1] == expected[1]


@pytest.fixture
def use_threads(monkeypatch):
    monkeypatch.setattr("spanwise.jit.threads._CELLS_PER_THREAD", 1)
    return lambda count: monkeypatch.setattr(torch, "get_num_threads", lambda: count)


def test_parts_of_a_batch_run_at_the_same_time():
    barrier, parts = threading.Barrier(2, timeout=60), []

    def run(first, last):
        barrier.wait()
        parts.append((first, last))

    over_batch(run, (), np.array([3, 1, 1, 1]) * 10**6, threads=2)
    assert sorted(parts) == [(0, 1), (1, 4)]


def test_callers_in_several_threads_get_the_answers_of_one(use_threads):
    cases = [large_case(seed) for seed in range(4)]
    use_threads(1)
    expected = [solve(case) for case in cases]
    use_threads(3)
    with ThreadPoolExecutor(4) as pool:
        for actual, wanted in zip(pool.map(solve, cases * 4), expected * 4, strict=True):
            assert_same(actual, wanted)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*multi-threaded")
def test_forked_loader_workers_after_the_parent_used_its_threads(use_threads):
    use_threads(2)
    cases = [large_case(seed) for seed in range(2)]
    expected = [solve(case) for case in cases]
    options = {"num_workers": 2, "multiprocessing_context": "fork", "timeout": 120}
    loader = DataLoader(cases, batch_size=None, collate_fn=solve, **options)
    for actual, wanted in zip(loader, expected, strict=True):
        assert_same(actual, wanted)


def run_python(program, **environment):
    command = [sys.executable, "-W", "error", "-c", program]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def test_a_thread_that_outlives_the_main_one():
    program = """
import threading, numpy as np
from spanwise.jit.threads import over_batch
def late(parts=[]):
    threading.main_thread().join()
    over_batch(lambda *part: parts.append(part), (), np.full(2, 10**6), 2)
    print(parts)
threading.Thread(target=late).start()
"""
    assert run_python(program) == "[(0, 1), (1, 2)]"


@pytest.fixture
def installed(tmp_path):
    """A copy of the package, which has compiled nothing."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(spanwise.__file__).parent, tmp_path / "spanwise", ignore=ignore)


def test_a_second_process_compiles_nothing_until_a_helper_changes(installed):
    environment = {"PYTHONPATH": str(installed.parent), "NUMBA_CACHE_DIR": ""}
    assert run_python(PROGRAM, **environment) == "3.0 False"
    assert run_python(PROGRAM, **environment) == "3.0 True"
    with (installed / "jit" / "fastexp.py").open("a") as helper:
        helper.write("# A new release.\n")
    assert run_python(PROGRAM, **environment) == "3.0 False"


@pytest.mark.skipif(os.name != "posix", reason="sets the cache folders of POSIX")
def test_no_folder_is_writable(installed):
    # Root ignores permissions, but nobody can make a folder where a file is.
    blocked = installed / "dp" / "semimarkov" / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_python(PROGRAM, PYTHONPATH=str(installed.parent), **folders) == "3.0 False"
    assert not list(installed.parent.rglob("*.nbc"))


# Root ignores permissions, so the process itself refuses every write, as a read-only mount does.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull:
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
"""


@pytest.mark.parametrize("folder", ["", "cache"])
def test_a_cache_that_was_built_into_an_image_is_used_when_read_only(installed, folder):
    cache = folder and str(installed.parent / folder)
    environment = {"PYTHONPATH": str(installed.parent), "NUMBA_CACHE_DIR": cache}
    assert run_python(PROGRAM, **environment) == "3.0 False"
    assert run_python(READ_ONLY + PROGRAM, **environment) == "3.0 True"
