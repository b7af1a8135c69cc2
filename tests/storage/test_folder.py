import json
import shutil
import subprocess
import sys

import pytest

import spanwise
from spanwise import ConfigError, MissingExtraError, ModelError
from spanwise.storage.folder import read_featurizer, read_manifest, write_description
from tests.data import ROOT

STORED = ROOT / "tests" / "stored" / "model-1-checkpoint-1" / "models"


@pytest.fixture
def copy(trips_folder, tmp_path):
    return shutil.copytree(trips_folder, tmp_path / "copy")


def test_a_folder_holds_plain_data_and_a_card(trips_folder, trips_model, copy):
    names = {"spanwise.json", "model.safetensors", "vocabulary.json", "README.md", "logs"}
    assert {path.name for path in trips_folder.iterdir()} == names
    assert [path.name for path in trips_folder.parent.glob("*model*")] == ["model"]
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


@pytest.mark.parametrize("exported", [False, True])
def test_weights_that_are_half_zeroed_are_refused(copy, exported):
    if exported:  # an export in the current format, without the time that exporting takes
        copy = shutil.copytree(STORED / "layered-exported", copy.with_name("exported"))
        write_description(copy, read_featurizer(copy, read_manifest(copy)), {})
    assert spanwise.load(copy).labels
    path = max(copy.glob("*.safetensors"), key=lambda path: path.stat().st_size)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(ModelError, match=f"{path.name} does not have the checksum"):
        spanwise.load(copy)


@pytest.mark.parametrize("edit", [list.pop, lambda items: items.append(items[-1]), list.clear])
@pytest.mark.parametrize(
    ("name", "key"),
    [
        (None, "labels"),
        (None, "intents"),
        ("compact", "labels"),
        ("joint", "labels"),
        ("joint-exported", "labels"),
        ("layered-exported", "labels"),
        ("transformer-exported", "labels"),
        ("transformer-exported", "intents"),
    ],
)
def test_a_manifest_with_other_labels_than_the_network_is_refused(copy, name, key, edit):
    folder = shutil.copytree(STORED / name, copy.with_name(name)) if name else copy
    manifest = json.loads((folder / "spanwise.json").read_bytes())
    edit(manifest["architecture"][key])
    (folder / "spanwise.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="damaged or half copied"):
        spanwise.load(folder)("Get me to Oslo")


def test_only_a_model_on_the_hub_has_a_revision(trips_folder):
    for name in "zh", trips_folder:
        with pytest.raises(ConfigError, match="has no revision 'v99'"):
            spanwise.load(name, revision="v99")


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


@pytest.mark.slow
def test_only_the_torch_layers_import_torch():
    program = """
import importlib, pathlib, sys, spanwise
root = pathlib.Path(spanwise.__file__).parent
exempt = "torch_scorer", "classifiers", "__init__", "spacy"  # spaCy itself imports torch
for path in root.rglob("*.py"):
    parts = path.relative_to(root).with_suffix("").parts
    if parts[0] not in ("crf", "nn", "training", "exporting") and parts[-1] not in exempt:
        importlib.import_module(".".join(["spanwise", *parts]))
spanwise.train, spanwise.load, spanwise.read
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
