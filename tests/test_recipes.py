import json
import subprocess
import sys
import tomllib

import pytest

from recipes.ladder import RUNGS, missing, read_runs, tables
from spanwise import Doc
from spanwise.config import load_config
from spanwise.training.defaults import settle_shape
from tests.data import ROOT

RECIPES = ROOT / "recipes"


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*/*.toml")), ids=lambda path: path.stem)
def test_a_recipe_has_a_corpus_valid_settings_and_credit(path):
    corpora = tomllib.loads((RECIPES / "corpora.toml").read_text("utf-8"))
    assert path.parent.name in {*corpora, "bundled"}
    student = {"encoder": "compact"} if path.parent.name == "bundled" else {}
    assert settle_shape(load_config(path, student), [Doc("text")], None).data_credit


def test_a_rung_runs_from_data_to_the_ladders_table(tmp_path):
    (tmp_path / "uner_zh_gsd").mkdir()
    for split in ("train", "dev", "test"):
        rows = "1\t去\tO\t-\t-\n2\t南京\tB-LOC\t-\t-\n\n" * 40
        (tmp_path / f"uner_zh_gsd/zh_gsd-ud-{split}.iob2").write_text(rows, encoding="utf-8")
    results = tmp_path / "results.jsonl"
    results.write_text('{"recipe": "uner/bio-crf", "changes": {}, "seed": 0}\n')
    places = ["--corpora", tmp_path, "--work", tmp_path / "work", "--results", results]
    subprocess.run([sys.executable, RECIPES / "run.py", "uner/bio-crf", *places], check=True)
    assert json.loads(results.read_text())["test"]["f1"] == 1
    runs = read_runs(results)
    assert tables(runs)[2][:3] == ["BIO-CRF", "1", "100.0 (100.0 to 100.0)"]
    assert len(missing(runs)) == 3 * len(RUNGS) - 1
