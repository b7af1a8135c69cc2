import json
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from spanwise.cli import app
from tests.data import TRIPS


def run(line, **options):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, **options)


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture(autouse=True)
def _beside_a_model(tmp_path, monkeypatch, trips_folder):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trips_folder, "model")
    shutil.copy(TRIPS, "trips.jsonl")
    (tmp_path / "bad.conll").write_text("to O\nOslo\nnow O\n")
    (tmp_path / "empty.conll").write_text("")
    (tmp_path / "latin.conll").write_text("to O\nZürich B-city\n", encoding="latin-1")


def test_train_then_tag_then_score():
    assert run("convert trips.jsonl --to conll --output trips.conll").exit_code == 0
    trained = run("train trips.conll --encoder compact --epochs 6 --threads 1 --out new")
    assert (trained.exit_code, trained.stdout) == (0, "")
    assert "gold spans are unreachable" in trained.stderr
    assert "Epoch 6/6" in trained.stderr
    assert run("tag trips.conll --format conll --model new --output tagged.jsonl").exit_code == 0
    direct = json.loads(run("eval trips.conll --model new --json").stdout)
    assert direct == json.loads(run("eval trips.conll --predicted tagged.jsonl --json").stdout)
    assert direct["f1"] > 0.9


@pytest.mark.slow
def test_distil_then_export_then_tag_with_options(tmp_path):
    (tmp_path / "texts.txt").write_text("Get me to Oslo tomorrow\nWill it rain in Lima?\n" * 8)
    line = "distill --teacher model --text texts.txt --data trips.jsonl --epochs 5 --out student"
    assert run(line + " --threads 1").exit_code == 0
    assert "F1 goes from" in run("export student --out small --int8 --dev trips.jsonl").stderr
    (tmp_path / "words.txt").write_text("get ME\tverb\n")
    options = "--dictionary words.txt --ignore-case --top-k 2 --threshold 0.5"
    first = records(run(f"tag texts.txt --model small {options}").stdout)[0]
    assert [span["label"] for span in first["spans"]] == ["verb", "destination", "date"]
    assert [each["spans"][0]["text"] for each in first["alternatives"]] == ["Get me"] * 2


def test_joint_training_gives_trees(treebank):
    shutil.copy(treebank, "trees.ptb")
    line = "train trees.ptb --dev trees.ptb --joint --encoder compact --epochs 60 --out new"
    assert run(line + " --threads 1").exit_code == 0
    tree = run("tag --model new --text 'the cat saw a bird' --to brackets").stdout
    assert "(NP (DT the) (NN cat)) (VP (VBD saw) (NP (DT a) (NN bird)))" in tree
    assert json.loads(run("eval trees.ptb --model new --json").stdout)["brackets"]["f1"] > 0.8


def test_tag_answers_each_line_of_standard_input():
    result = run("tag --model model", input="Get me to Oslo\r\n\r\nWill it rain in Lima?")
    first, empty, last = records(result.stdout)
    assert first["spans"][0] | {"score": 1} == {
        "start": 10, "end": 14, "label": "destination", "text": "Oslo", "score": 1
    }  # fmt: skip
    assert (empty["text"], empty["spans"], last["intent"]) == ("", [], "weather")


def test_tag_passes_a_records_other_keys_through(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": 7, "text": "Get me to Oslo"}\n')
    assert records(run("tag in.jsonl --model model").stdout)[0]["meta"] == {"id": 7}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train bad.conll --out new", "bad.conll, line 2"),
        ("train empty.conll --out new", "empty.conll"),
        ("train latin.conll --out new", "--encoding"),
        ("train missing.conll --out new", "missing.conll"),
        ("train trips.jsonl --out new --config missing.toml", "missing.toml"),
        ("train trips.jsonl --out new --units letters", "'words' or 'characters'"),
        ("train trips.jsonl --out new --init nowhere", "no model folder at nowhere"),
        ("train trips.jsonl --out new --encoder model", "use --init"),
        ("train trips.jsonl --out model", "--overwrite"),
        ("tag --model nowhere --text Oslo", "no model folder at nowhere"),
        ("tag --model model Oslo", "use --text"),
        ("tag --model model latin.conll", "--encoding"),
        ("tag --model model --text Oslo --to xml", "xml"),
        ("tag --model model --text Oslo --output page.xml", ".xml is no format"),
        ("tag --model model trips.jsonl --output trips.jsonl", "belongs to the input"),
        ("tag --model model --text a --dictionary bad.conll -o bad.conll", "belongs to the input"),
        ("eval trips.jsonl --model nowhere", "no model folder at nowhere"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(tmp_path, line, message):
    before = sorted(tmp_path.rglob("*"))
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("error:")) == (2, "", 1)
    assert message in result.stderr.splitlines()[-1]
    assert sorted(tmp_path.rglob("*")) == before
