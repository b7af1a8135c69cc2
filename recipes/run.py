"""Run a recipe from data to scores, and record the result in results.jsonl.

    python recipes/run.py snips/minilm --corpora CORPORA --work WORK

A run that was stopped goes on from its checkpoint when the same command is given again.
With --set sample=N it has only N training sentences, drawn by the seed, and no dev split.
"""

import argparse
import hashlib
import json
import logging
import random
import subprocess
import tomllib
from datetime import date
from pathlib import Path
from typing import Any

import torch
from bootstrap import sentence_counts
from corpora import CORPORA, read_split
from records import HERE, RESULTS, save, settings_of

import spanwise
from spanwise.metrics.calibration import calibration_error, guesses, reliability
from spanwise.storage.card import dev_scores
from spanwise.storage.folder import read_manifest


def run_folder(work: Path, recipe: str, seed: int, changes: dict[str, Any]) -> Path:
    """Where a run's model goes. An edited recipe gets another folder."""
    version = hashlib.sha256((HERE / f"{recipe}.toml").read_bytes()).hexdigest()[:6]
    parts = [
        *recipe.split("/"),
        version,
        *(f"{key}={value}" for key, value in changes.items()),
        str(seed),
    ]
    return work / "-".join(parts).replace("/", "_")


def headline(report: spanwise.Report) -> dict[str, Any]:
    """A report without its breakdown by label."""
    return {key: value for key, value in report.to_dict().items() if key != "labels"}


def provenance(training: dict[str, Any]) -> dict[str, Any]:
    """When and how a model was trained, and its dev scores."""
    git = ["git", "-C", str(HERE), "rev-parse", "--short", "HEAD"]
    return {
        "commit": subprocess.run(git, capture_output=True, text=True, check=False).stdout.strip(),
        "date": date.today().isoformat(),
        "threads": torch.get_num_threads(),
        "seconds": training["seconds"],
        "dev": dev_scores(training),
    }


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Train, and score on the test split unless the run is only for choosing on dev data."""
    corpus = options.recipe.split("/")[0]
    changes = tomllib.loads("\n".join(options.set))
    out = run_folder(options.work, options.recipe, options.seed, changes)
    docs, dev = (read_split(options.corpora, corpus, split) for split in ("train", "dev"))
    config, settings = HERE / f"{options.recipe}.toml", dict(changes)
    if size := settings.pop("sample", None):
        docs, dev = random.Random(options.seed).sample(docs or [], size), None
    model = spanwise.train(
        docs or [], dev=dev, out=out, config=config, seed=options.seed, resume=True, **settings
    )
    record = {
        "recipe": options.recipe,
        "changes": changes,
        "settings": settings_of(options.recipe),
        "seed": options.seed,
        **provenance(read_manifest(out).training),
    }
    if not options.dev_only:
        test = read_split(options.corpora, corpus, "test") or []
        report, tagged = model._compare(test, raw=False, training=docs)
        record["test"] = headline(report)
        record["calibration_error"] = calibration_error(reliability(guesses(test, tagged)))
        if CORPORA[corpus].get("bootstrap"):
            record["sentences"] = sentence_counts(test, tagged, docs)
    return record


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="CORPUS/NAME, for recipes/CORPUS/NAME.toml")
    parser.add_argument("--corpora", type=Path, required=True, help="the corpora's folder")
    parser.add_argument("--work", type=Path, required=True, help="where models go")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=TOML_VALUE")
    parser.add_argument("--dev-only", action="store_true", help="leave the test split unread")
    parser.add_argument("--results", type=Path, default=RESULTS)
    options = parser.parse_args(arguments)
    if not (HERE / f"{options.recipe}.toml").is_file() or "/" not in options.recipe:
        parser.error(f"there is no recipe {options.recipe}; look in {HERE}")
    try:
        record = run(options)
    except spanwise.SpanwiseError as error:
        parser.exit(2, f"{error}\n")
    save(record, options.results)
    print(json.dumps({key: value for key, value in record.items() if key != "sentences"}))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    main()
