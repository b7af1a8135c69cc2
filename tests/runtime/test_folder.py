import json
import shutil
import subprocess
import sys

import pytest

import spanwise
from spanwise import ConfigError, MissingExtraError, ModelError


@pytest.fixture
def copy(trips_folder, tmp_path):
    return shutil.copytree(trips_folder, tmp_path / "copy")


def test_a_folder_holds_plain_data_and_a_card(trips_folder, trips_model, copy):
    names = {"spanwise.json", "model.safetensors", "vocabulary.json", "README.md", "logs"}
    assert {path.name for path in trips_folder.iterdir()} == names
    assert [path.name for path in trips_folder.parent.iterdir()] == ["model"]
    assert "`trips.jsonl`" in (trips_folder / "README.md").read_text(encoding="utf-8")
    assert spanwise.load(copy)("Get me to Oslo") == trips_model("Get me to Oslo")


def test_a_missing_model(tmp_path):
    with pytest.raises(ModelError, match="no model folder at"):
        spanwise.load(tmp_path / "nowhere")
    with pytest.raises(ModelError, match=r"has no spanwise\.json"):
        spanwise.load(tmp_path)
    (tmp_path / "run.partial").mkdir()
    with pytest.raises(ModelError, match="--resume"):
        spanwise.load(tmp_path / "run")


@pytest.mark.parametrize("name", ["model.safetensors", "vocabulary.json", "spanwise.json"])
@pytest.mark.parametrize("harm", [lambda data: data[:100], lambda data: b"\xff" * len(data)])
def test_a_damaged_file_is_named(copy, name, harm):
    (copy / name).write_bytes(harm((copy / name).read_bytes()))
    with pytest.raises(ModelError, match="damaged or half copied"):
        spanwise.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / "spanwise.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match=r"format 99.*Upgrade"):
        spanwise.load(copy)


def test_a_missing_device(trips_folder):
    with pytest.raises(ConfigError, match="no device 'cuda:99'"):
        spanwise.load(trips_folder, device="cuda:99")


def test_a_missing_extra_is_named(trips_folder, trips, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"needs torch.*\[train\]"):
        spanwise.load(trips_folder)
    with pytest.raises(MissingExtraError, match=r"needs torch.*\[train\]"):
        spanwise.train(trips, out=tmp_path / "model")


def test_only_the_torch_layers_import_torch():
    program = """
import importlib, pathlib, sys, spanwise
root = pathlib.Path(spanwise.__file__).parent
exempt = "torch_scorer", "classifiers", "__init__", "spacy"  # spaCy itself imports torch
for path in root.rglob("*.py"):
    parts = path.relative_to(root).with_suffix("").parts
    if parts[0] not in ("crf", "nn", "training") and parts[-1] not in exempt:
        importlib.import_module(".".join(["spanwise", *parts]))
spanwise.train, spanwise.load, spanwise.read
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
