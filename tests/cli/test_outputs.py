"""No output destroys what the user did not mean to replace."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spanwise import ConfigError, Doc, write
from spanwise.cli import app
from spanwise.cli.output import spare_inputs

RECORD = '{"text": "Oslo", "spans": []}\n'
on_unix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd and signals")


@pytest.fixture(autouse=True)
def _beside_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.jsonl").write_text(RECORD)


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("line", ["tag --model zh -o r.jsonl", "convert - --to conll -o link"])
def test_the_file_behind_standard_input_is_an_input(monkeypatch, capsys, line):
    os.link("r.jsonl", "link")
    with Path("r.jsonl").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert app(line.split(), standalone_mode=False) == 2
    assert "belongs to the input" in capsys.readouterr().err
    assert Path("r.jsonl").read_text() == Path("link").read_text() == RECORD


def test_an_input_is_not_read_while_standard_output_grows_it(monkeypatch):
    with Path("r.jsonl").open("a") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        with pytest.raises(ConfigError, match="standard output goes to"):
            spare_inputs(None, [Path("r.jsonl")], "--output")


def test_a_models_own_files_are_spared(trips_folder):
    shutil.copytree(trips_folder, "model")
    Path("link.json").symlink_to("model/vocabulary.json")
    Path("other").mkdir()
    Path("other/config.json").write_text('{"architectures": ["BertForTokenClassification"]}')
    for name in ("model/spanwise.json", "link.json", "other/config.json", "other/spanwise.json"):
        for command in ("tag r.jsonl --model model", "convert r.jsonl"):
            assert "belongs to a model" in run(f"{command} -o {name}").stderr
    for _ in range(2):
        assert run("tag r.jsonl --model model -o model/tagged.jsonl").exit_code == 0


@pytest.mark.parametrize("intent", [None, "greet"])
@pytest.mark.parametrize("has_data", [False, True])
def test_a_file_that_is_only_named_label_is_spared(intent, has_data):
    write([Doc("a")], "out", format="seq") if has_data else Path("out").mkdir()
    Path("out/label").write_text("my\nnotes\n")
    with pytest.raises(ConfigError, match="not part of seq data"):
        write([Doc("a", intent=intent)], "out", format="seq")
    assert Path("out/label").read_text() == "my\nnotes\n"


@on_unix
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_descriptor_that_is_open_for_appending_keeps_what_it_has(format):
    with Path("r.jsonl").open("a") as log:
        Path("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        write([Doc("b")], "stdout", format=format)
        log.write("the end")
    assert Path("r.jsonl").read_text().startswith(RECORD)
    assert Path("r.jsonl").read_text().splitlines()[2:] == ["the end"]


@pytest.mark.parametrize("name", ["old.jsonl", "old.csv", "old.parquet"])
def test_a_read_only_file_is_not_replaced(name):
    Path(name).write_text("old")
    Path(name).chmod(0o444)
    result = run(f"convert r.jsonl -o {name}")
    assert (result.exit_code, Path(name).read_text()) == (2, "old")
    assert f"{name}: The file is read-only" in result.stderr


@on_unix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_process_that_is_told_to_end_leaves_no_draft(name):
    program = f"""
import signal
from pathlib import Path
from spanwise.atomic_write import replacing
signal.signal(signal.{name}, signal.SIG_DFL)
with replacing(Path("r.jsonl")):
    signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -getattr(signal, name)
    assert [path.read_text() for path in Path().iterdir()] == [RECORD]
