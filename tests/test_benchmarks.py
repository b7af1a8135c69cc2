"""Each benchmark runs once on a tiny input, so that none rots. No time is judged here."""

import importlib.util
import logging
import os
import re
import shlex
import sys
from ast import literal_eval
from unittest.mock import patch

import pytest

import spanwise
from tests.data import ROOT, chinese

FOLDER = ROOT / "benchmarks"

# The arguments of each script's main(), which runs among the files that `inputs` makes.
# NAME=VALUE gives one of the script's constants a smaller value.
RUNS = {
    "beside_spacy": "few.jsonl few.jsonl few.jsonl --work work --spacy-steps 1",
    "calibration": "--panel Trips few.jsonl compact=trips --plot plot.png",
    "classifier": "short.jsonl short.jsonl --work work --model classifier",
    "crf_drop_in": "SIZES=[(1,5,3)] TURNS=1 SECONDS_A_TURN=0.01",
    "crf_gpu": "--device cpu --small --parts training tagging --encoder bert --model classifier",
    "crf_speed": "--parts tables --only Spanwise --seconds 300",
    "en_speed": "few.jsonl --spacy blank:en FIRST_RESULT={}",
    "joint_pruning": "joint examples/trees.ptb --plot plot.png RATES=0.001,0.002",
    "joint_step": "examples/zh-train.conllu examples/zh-train.iob2 --encoder bert --steps 1",
    "label_mistakes": "trips examples/dev.conll --seeds 1 --mistakes label edge missing spurious",
    "nested_speed": "step examples/nested.jsonl --encoder compact --steps 1",
    "partial_annotation": "examples/trips.jsonl few.jsonl few.jsonl --work work",
    "redaction": "few.jsonl --peers",
    "redaction_threshold": "--model trips few.jsonl",
    "sentences": "few.jsonl --model trips --mark .",
    "serving": "zh chinese.jsonl --requests 8 --rounds 1 CLIENTS=2 OVERLOAD_CLIENTS=2",
    "several_corpora": "cuts --work work DEV=3 TEST=3",
    "suggestions": "examples/dev.conll few.jsonl --work work --encoder compact --seeds 1 FIRST=4",
    "sweep": "few.jsonl chinese.txt --sentences 1 --only 'pipe|convert|marks' LEAST_SECONDS=0",
    "tables": "tag chinese.txt --rows 10",
    "training_step": "few.jsonl --encoder compact --steps 1 --all",
    "windows": "chinese.txt",
    "zh_speed": "chinese.txt --only modes stream dictionary ENTRIES=10 ROUNDS=1",
}
LINES = [*RUNS.items(), ("tables", "redact --megabytes 0.002 -- --labels none")]
# A benchmark is skipped without these peers, which the dev extra lacks.
PEERS = ["flash_semicrf", "presidio_analyzer", "rjieba", "torchcrf"]


def test_every_benchmark_has_a_run():
    scripts = [path for path in FOLDER.glob("*.py") if "__main__" in path.read_text("utf-8")]
    assert {path.stem for path in scripts} == set(RUNS), "Add a line to RUNS."


@pytest.fixture
def inputs(tmp_path, monkeypatch, trips, trips_folder, transformer, classifier_folder):
    monkeypatch.chdir(tmp_path)
    links = {
        "examples": ROOT / "examples",
        "trips": trips_folder,
        "bert": transformer,
        "classifier": classifier_folder,
        "joint": ROOT / "tests" / "stored" / "model-2-checkpoint-2" / "models" / "joint",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    spanwise.write(trips[:10], "few.jsonl")
    spanwise.write(sorted(trips, key=lambda doc: len(doc.text))[:4], "short.jsonl")
    spanwise.write(chinese(), "chinese.jsonl")
    (tmp_path / "chinese.txt").write_text("".join(f"{d.text}\n" for d in chinese()), "utf-8")
    (tmp_path / "cuts").mkdir()
    for cut in "dev", "big_test":
        (tmp_path / "cuts" / f"{cut}.txt").symlink_to(ROOT / "examples" / "dev.conll")


@pytest.fixture
def one_round(monkeypatch):
    """Races have one round, and training one epoch."""
    monkeypatch.syspath_prepend(FOLDER)
    timing = importlib.import_module("timing")
    race, train, brief = timing.race, spanwise.train, {"epochs": 1, "threads": 1}
    monkeypatch.setattr(timing, "race", lambda each, rounds, **rest: race(each, 1, **rest))
    monkeypatch.setattr(spanwise, "train", lambda data, **rest: train(data, **rest | brief))


@pytest.fixture
def own_settings(monkeypatch):
    """A script may set the environment and the logging of its process, which later tests share."""
    logger = logging.getLogger("spanwise")
    level = logger.level
    monkeypatch.setattr(logging.root, "handlers", [*logging.root.handlers])
    with patch.dict(os.environ):
        yield
    logging.disable(logging.NOTSET)
    logger.setLevel(level)


def load(name):
    """Import a script by its path, as some have the name of a recipe's module."""
    spec = importlib.util.spec_from_file_location(f"benchmark_{name}", FOLDER / f"{name}.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    return script


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="several benchmarks read /proc")
@pytest.mark.usefixtures("inputs", "one_round", "own_settings")
@pytest.mark.parametrize(("name", "line"), LINES, ids=[name for name, _ in LINES])
def test_a_benchmark_runs_and_prints_figures(name, line, monkeypatch, capfd):
    words = shlex.split(line)
    constants = [word for word in words if re.match(r"[A-Z_]+=", word)]
    monkeypatch.setattr(sys, "argv", [name, *(word for word in words if word not in constants)])
    try:
        script = load(name)
        for constant, value in (word.split("=") for word in constants):
            monkeypatch.setattr(script, constant, literal_eval(value))
        script.main()
    except ModuleNotFoundError as error:
        if error.name not in PEERS:
            raise
        pytest.skip(f"needs {error.name}")
    except SystemExit as error:
        if error.code:
            raise
    assert re.search(r"\d", capfd.readouterr().out)
