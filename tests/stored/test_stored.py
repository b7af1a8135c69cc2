"""What users stored with any release opens whole, and gives the same answers.

The folders here are never rewritten. If a test fails, the code needs a migration.
"""

import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest

import spanwise
from spanwise.storage.folder import FORMAT_VERSION
from spanwise.training.workspace import CHECKPOINT_VERSION, Workspace

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/models"))
MODELS = [model for release in RELEASES for model in sorted((release / "models").iterdir())]
RECORDS = [file for release in RELEASES for file in sorted(release.glob("*/*.jsonl"))]


def name_of(path):
    return path.relative_to(Path(__file__).parent).as_posix()


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def assert_holds(found, stored, tolerance):
    """A later version may add keys, and its arithmetic may round otherwise."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value, tolerance)
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_holds(*pair, tolerance)
    else:
        assert found == (pytest.approx(stored, abs=tolerance) if type(stored) is float else stored)


def assert_answers(model, answers, tmp_path, tolerance=1e-3):
    *docs, last = spanwise.read(answers)
    tagged = [*model.pipe(docs, top_k=2), model.tag_tokens(last.text.split())]
    spanwise.write(tagged, tmp_path / "now.jsonl")
    assert_holds(records(tmp_path / "now.jsonl"), records(answers), tolerance)


@pytest.mark.parametrize("folder", MODELS, ids=name_of)
def test_a_model_gives_the_same_answers(folder, tmp_path):
    answers = folder.parents[1] / "answers" / f"{folder.name}.jsonl"
    rounds_to_int8 = folder.name in (
        "transformer-exported",
        "compounds-exported",
        "layout-exported",
    )
    assert_answers(spanwise.load(folder), answers, tmp_path, 0.03 if rounds_to_int8 else 1e-3)


@pytest.mark.parametrize("path", RECORDS, ids=name_of)
def test_records_are_read_whole(path, tmp_path):
    spanwise.write(spanwise.read(path), tmp_path / "again.jsonl")
    assert_holds(records(tmp_path / "again.jsonl"), records(path), 0)


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_checkpoint_resumes_to_the_same_model(release, tmp_path, caplog):
    shutil.copytree(release / "run.partial", tmp_path / "run.partial")
    data, config = release / "data" / "trips.jsonl", release / "data" / "run.toml"
    with caplog.at_level(logging.INFO, "spanwise"):
        model = spanwise.train(data, dev=data, config=config, out=tmp_path / "run", resume=True)
    assert "Resuming after step" in caplog.text
    assert_answers(model, release / "answers" / "run.jsonl", tmp_path)


def test_an_old_run_keeps_its_defaults_in_the_checkpoints_that_follow(tmp_path):
    shutil.copytree(RELEASES[0] / "run.partial", tmp_path / "run.partial")
    data, config = RELEASES[0] / "data" / "trips.jsonl", RELEASES[0] / "data" / "run.toml"
    workspace, save = Workspace(tmp_path / "run"), Workspace.save_checkpoint
    before = workspace.stored_state()

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    options = {"dev": data, "config": config, "resume": True, "checkpoint_minutes": 0.0}
    with patch.object(Workspace, "save_checkpoint", save_and_stop), suppress(KeyboardInterrupt):
        spanwise.train(data, out=workspace.out, **options)
    after = workspace.stored_state()
    assert after["step"] == before["step"] + 1
    assert after["defaults"] == before["defaults"]
    assert before["defaults"].keys() == {"loss", "splits_symbols", "preset"}


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_finished_run_is_still_known_as_finished(release, tmp_path):
    out = shutil.copytree(release / "models" / "run", tmp_path / "run")
    data, config = release / "data" / "trips.jsonl", release / "data" / "run.toml"
    before = (out / "spanwise.json").read_bytes()
    spanwise.train(data, dev=data, config=config, out=out, resume=True)
    assert (out / "spanwise.json").read_bytes() == before


def test_the_current_formats_are_stored():
    assert f"model-{FORMAT_VERSION}-checkpoint-{CHECKPOINT_VERSION}" in map(name_of, RELEASES)
