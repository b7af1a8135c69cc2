"""A run survives being killed, and never harms an earlier result."""

import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import spanwise
from spanwise import ConfigError, ModelError
from spanwise.training.fingerprints import fingerprint, matches
from spanwise.training.step import TrainingStep
from spanwise.training.workspace import Workspace
from tests.data import TRIPS, chinese

SETTINGS = {"encoder": "compact", "epochs": 3, "threads": 1, "checkpoint_minutes": 0.0}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

KILLED_WHILE_SAVING = """
import os, signal, sys, spanwise
from spanwise.training import workspace
save, calls = workspace.save_file, []
def save_half(tensors, path, metadata):
    save(tensors, path, metadata)
    calls.append(path)
    if len(calls) == 18:
        os.truncate(path, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
workspace.save_file = save_half
spanwise.train(sys.argv[1], out=sys.argv[2], **{settings})
"""


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def interrupt(monkeypatch, docs, out, **settings):
    step, calls = TrainingStep.__call__, []

    def failing(*arguments):
        calls.append(None)
        if len(calls) > 3:
            raise KeyboardInterrupt
        return step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(TrainingStep, "__call__", failing)
        with pytest.raises(KeyboardInterrupt):
            spanwise.train(docs, out=out, **SETTINGS | settings)


@posix
@pytest.mark.slow
def test_a_run_killed_and_resumed_ends_with_the_same_weights(tmp_path, caplog):
    program = KILLED_WHILE_SAVING.format(settings=SETTINGS)
    killed = subprocess.run([sys.executable, "-c", program, TRIPS, tmp_path / "a"], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert not (tmp_path / "a").exists()
    with caplog.at_level("INFO", "spanwise"):
        spanwise.train(TRIPS, out=tmp_path / "a", resume=True, **SETTINGS)
    assert "Resuming after step 15 of 36." in caplog.messages
    spanwise.train(TRIPS, out=tmp_path / "b", **SETTINGS)
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


@pytest.mark.parametrize("head", ["span", "joint"])
@pytest.mark.slow
def test_a_transformer_resumes_exactly(tmp_path, monkeypatch, treebank, transformer, head):
    docs = spanwise.read(treebank)
    settings = {"encoder": transformer, "head": head, "batch_size": 2, "dev": docs, "threads": 2}
    interrupt(monkeypatch, docs, tmp_path / "a", **settings)
    spanwise.train(docs, out=tmp_path / "a", resume=True, **SETTINGS | settings)
    spanwise.train(docs, out=tmp_path / "b", **SETTINGS | settings)
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


def test_an_unfinished_run_is_resumed_only_as_it_began(tmp_path, monkeypatch, trips):
    out = tmp_path / "model"
    interrupt(monkeypatch, trips, out)
    with pytest.raises(ModelError, match=r"unfinished run.*--resume"):
        spanwise.train(trips, out=out, **SETTINGS)
    with pytest.raises(ConfigError, match="had seed = 0"):
        spanwise.train(trips, out=out, resume=True, seed=1, **SETTINGS)
    with pytest.raises(ConfigError, match="had other data"):
        spanwise.train(trips[::-1], out=out, resume=True, **SETTINGS)
    with Workspace(out).claimed(), pytest.raises(ModelError, match="Another process"):
        spanwise.train(trips, out=out, resume=True, **SETTINGS)
    assert Workspace(out).resumable


def test_a_model_is_replaced_only_when_asked_and_only_by_a_whole_one(
    tmp_path, monkeypatch, trips, trips_folder
):
    out = shutil.copytree(trips_folder, tmp_path / "model")
    with pytest.raises(ModelError, match=r"holds a model.*--overwrite"):
        spanwise.train(trips, out=out, **SETTINGS)
    spanwise.train(trips, out=out, resume=True, encoder="compact", epochs=8)
    with pytest.raises(ModelError, match="other data or settings"):
        spanwise.train(trips, out=out, resume=True, encoder="compact", epochs=9)
    with pytest.raises(ModelError, match="other data or settings"):
        spanwise.train(trips[1:], out=out, resume=True, encoder="compact", epochs=8)
    interrupt(monkeypatch, trips, out, overwrite=True)
    assert weights(out) == weights(trips_folder)
    spanwise.train(trips[:30], out=out, overwrite=True, **SETTINGS)
    assert weights(out) != weights(trips_folder)


@pytest.mark.parametrize(
    ("folder", "message"),
    [("new", "is not a model"), ("new.partial", "in the way"), ("model", "would delete notes.txt")],
)
def test_a_users_own_files_are_never_removed(tmp_path, trips, trips_folder, folder, message):
    shutil.copytree(trips_folder, tmp_path / "model")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match=message):
        spanwise.train(trips, out=(tmp_path / folder).with_suffix(""), overwrite=True, **SETTINGS)
    assert (tmp_path / folder / "notes.txt").read_text() == "mine"


def test_a_model_that_arrives_during_the_run_is_kept_and_so_is_the_new_one(
    tmp_path, monkeypatch, trips, trips_folder
):
    out = tmp_path / "model"
    monkeypatch.setattr(Workspace, "save_checkpoint", lambda *_: shutil.copytree(trips_folder, out))
    with pytest.raises(ModelError, match=r"stays in .*model\.partial"):
        spanwise.train(trips[:3], dev=trips[:3], out=out, **SETTINGS | {"epochs": 1})
    assert weights(out) == weights(trips_folder)
    assert spanwise.load(tmp_path / "model.partial" / "model").labels


@posix
@pytest.mark.parametrize("room", [120, 50_000], ids=["in the logs", "in the weights"])
@pytest.mark.slow
def test_a_full_disk_gives_one_message_and_leaves_the_earlier_model(tmp_path, trips_folder, room):
    out = shutil.copytree(trips_folder, tmp_path / "model")
    program = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "from spanwise.cli import main; main()"
    )
    options = ["train", TRIPS, "--out", out, "--encoder", "compact", "--epochs", "1", "--overwrite"]
    command = [sys.executable, "-B", "-c", program, *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    assert "Traceback" not in result.stderr
    assert (result.returncode, result.stderr.count("\nerror:")) == (2, 1)
    assert "model.partial" in result.stderr.splitlines()[-1]
    assert weights(out) == weights(trips_folder)


def test_tensorboard_reads_the_logs(trips_folder):
    events = EventAccumulator(str(trips_folder / "logs")).Reload()
    scores = [event.value for event in events.Scalars("dev/f1")]
    assert len(scores) == 8
    assert scores[0] < max(scores) <= 1


@pytest.mark.slow
def test_words_that_became_entities_are_other_data(tmp_path, monkeypatch):
    words, settings = chinese(), SETTINGS | {"out": tmp_path / "run", "resume": True}
    entities = [replace(d, spans=[replace(s, is_word=False) for s in d.spans]) for d in words]
    interrupt(monkeypatch, words, settings["out"], dev=words, batch_size=2)
    with pytest.raises(ConfigError, match="other data"):
        spanwise.train(entities, dev=entities, batch_size=2, **settings)
    spanwise.train(words, dev=words, batch_size=2, **settings)
    with pytest.raises(ModelError, match="other data"):
        spanwise.train(entities, dev=entities, batch_size=2, **settings)


def test_a_run_over_words_in_format_1_is_still_recognised():
    stored = "8eb53ff63b80cc84ccdb80ef34bbc70a489370878896cc88cf01d69d39a1e17d"
    assert matches(stored, fingerprint(chinese(entities=True), None))
    assert not matches(stored, fingerprint(chinese(), None))
