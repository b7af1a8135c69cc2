"""Data-parallel training: two processes under torchrun, against one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import spanwise
from spanwise import ConfigError
from spanwise.storage.folder import read_manifest
from tests.data import TRIPS, chinese
from tests.training.launched import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface"),
]
COMMON = {"encoder": "compact", "threads": 1, "device": "cpu", "precision": "float32", "epochs": 2}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory, trips, treebank, transformer):
    """Batches of three leave unequal shards, and a last batch of one leaves none."""
    folder = tmp_path_factory.mktemp("data")
    spanwise.write(trips[:22], few := folder / "trips.jsonl")
    spanwise.write(chinese(entities=True), words := folder / "words.jsonl")
    (lexicon := folder / "lexicon.txt").write_text("南京\n大橋\n", encoding="utf-8")
    plain = COMMON | {"batch_size": 3, "dropout": 0.0}
    return {
        "compact": plain | {"data": few},
        "transformer": plain | {"data": few, "encoder": transformer},
        "lattice": plain | {"data": words, "encoder": "lattice", "lexicon": lexicon},
        "joint": plain | {"data": treebank, "head": "joint"},
        "dropout": COMMON | {"data": few, "batch_size": 3, "checkpoint_minutes": 0.0},
    }


@pytest.fixture(scope="module")
def launch(tmp_path_factory, jobs):
    """The folder that two processes trained into, and what they said."""
    root = tmp_path_factory.mktemp("launched")
    stopping = {"stop_after": 11, "checkpoint_minutes": 0.0}
    queue = [
        *jobs.items(),
        ("resumed", jobs["dropout"] | stopping),
        ("resumed", jobs["dropout"] | {"resume": True}),
        ("resumed", jobs["dropout"] | {"resume": True}),
        ("unfinished", jobs["compact"] | stopping),
        ("unlike", jobs["compact"] | {"reverse": True}),
    ]
    listed = [job | {"out": root / name} for name, job in queue]
    (root / "jobs.json").write_text(json.dumps(listed, default=str))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, *local, Path(__file__).with_name("launched.py"), root / "jobs.json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    assert done.returncode == 0, done.stderr
    return root, done.stderr


def assert_alike(first, second):
    weights = [load_file(folder / "model.safetensors") for folder in (first, second)]
    gaps = torch.cat([(value - weights[1][key]).abs().ravel() for key, value in weights[0].items()])
    assert gaps.mean() < 1e-6
    assert gaps.max() < 1e-3  # Adam magnifies the rounding of a gradient that is nearly zero
    histories = [read_manifest(folder).training["history"] for folder in (first, second)]
    assert histories[0] == [pytest.approx(epoch, rel=1e-4) for epoch in histories[1]]


@pytest.mark.parametrize("name", ["compact", "transformer", "lattice", "joint"])
def test_two_processes_learn_what_one_does(name, jobs, launch, tmp_path):
    run(**jobs[name], out=tmp_path / name)
    assert_alike(launch[0] / name, tmp_path / name)


def test_two_processes_resume_exactly(launch):
    root, said = launch
    weights = [(root / name / "model.safetensors").read_bytes() for name in ("dropout", "resumed")]
    assert weights[0] == weights[1]
    assert said.count("Resuming after step 11 of 16.") == 1
    assert said.count("is finished already") == 1


def test_one_process_finishes_what_two_began(jobs, launch):
    root, _ = launch
    assert (root / "unfinished.partial" / "checkpoint.safetensors").exists()
    run(**jobs["compact"], out=root / "unfinished", resume=True)
    assert_alike(root / "unfinished", root / "compact")


def test_only_the_main_process_writes_and_logs(launch):
    root, said = launch
    assert len(list((root / "compact" / "logs").iterdir())) == 1
    assert said.count("Saved epoch") == 6
    assert "on cpu, in 2 processes." in said


def test_processes_with_other_data_are_refused(launch):
    root, said = launch
    assert said.count("unlike: ConfigError('The processes have different data") == 2
    assert not list(root.glob("unlike*"))


def test_distilling_refuses_a_launcher(monkeypatch, trips_folder, tmp_path):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ConfigError, match="one process"):
        spanwise.distill(trips_folder, TRIPS, out=tmp_path / "student")
