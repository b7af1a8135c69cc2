"""How many threads a model takes, and what becomes of them in a forked child."""

import os
import subprocess
import sys

import pytest
import torch

from spanwise.backends import cores
from spanwise.backends.onnx_session import Session
from spanwise.backends.torch_scorer import choose_device
from tests.data import ROOT

STORED = ROOT / "tests" / "stored" / "model-1-checkpoint-1" / "models"
FORKING = """
import os, signal, sys, spanwise
texts = ["Get me to Oslo tomorrow " * 20] * 20
def tag(models):
    return [[span.text for span in list(model.pipe(texts))[-1].spans] for model in models]
def load():
    return [spanwise.load(folder, threads=2) for folder in sys.argv[1:]]
expected = tag(models := load())
if os.fork() == 0:
    signal.alarm(150)
    assert tag(models) == expected == tag(load())
    del models
else:
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine of 64 cores. Call it with the process's control groups and their files."""
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)

    def describe(membership, files):
        for name, content in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return describe


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {}, None),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/abc", version_1(400000), 4),
        ("2:cpu,cpuacct:/", version_1(-1), None),
    ],
)
def test_a_containers_quota_limits_the_cores(machine, membership, files, limit):
    machine(membership, files)
    assert (cores.core_limit(), cores.usable_cores()) == (limit, limit or 64)


@pytest.mark.parametrize(("quota", "onnx_runtime", "set_in_torch"), [("max", 0, []), (2, 2, [2])])
def test_libraries_keep_their_own_counts_unless_there_is_a_quota(
    machine, monkeypatch, quota, onnx_runtime, set_in_torch
):
    machine("0::/", {"cpu.max": f"{quota} 1"})
    session = Session(STORED / "joint-exported" / "spans.onnx", None)
    assert session._session.get_session_options().intra_op_num_threads == onnx_runtime
    counts = []
    monkeypatch.setattr(torch, "get_num_threads", lambda: 32)
    monkeypatch.setattr(torch, "set_num_threads", counts.append)
    choose_device("cpu", None)
    assert counts == set_in_torch


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_a_forked_child_tags_and_exits_after_its_parent_used_two_threads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    folders = [STORED / "compact", STORED / "transformer-exported"]
    assert subprocess.run([sys.executable, "-c", FORKING, *folders], check=False).returncode == 0
