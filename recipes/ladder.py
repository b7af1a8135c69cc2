"""Print the joint model's ladder, from the test scores in results.jsonl, as Markdown tables.

python recipes/ladder.py            the tables
python recipes/ladder.py --missing  the arguments of run.py for the runs that they still lack
"""

import argparse
import json
import tomllib
from pathlib import Path
from statistics import mean
from typing import Any

from spanwise.metrics.bootstrap import Interval, intervals

HERE = Path(__file__).parent
RUNGS = {
    "uner/bio-crf": "BIO-CRF",
    "uner/lattice-bio-crf": "Lattice BIO-CRF",
    "uner/semi-rnn": "Semi-CRF, span RNN",
    "uner/semi-subtraction": "Semi-CRF, subtraction",
    "uner/semi-attention": "Semi-CRF, attention",
    "gsd-uner/height-0": "plus words and tags (height 0)",
    "gsd-uner/height-1": "plus trees of height 1",
    "gsd-uner/height-2": "plus trees of height 2",
    "gsd-uner/height-3": "plus trees of height 3 (unified)",
}
GAINS = [("gsd-uner/height-3", "gsd-uner/height-0"), ("gsd-uner/height-3", "uner/lattice-bio-crf")]
SEEDS = 3
_TOO_LONG_TO_REPEAT = 600
Runs = dict[str, list[dict[str, Any]]]


def read_runs(path: Path) -> Runs:
    """Each rung's records that are of the recipe as it stands, and have test scores."""
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    tested = [record for record in records if "test" in record and not record["changes"]]
    runs = {}
    for rung in RUNGS:
        settings = tomllib.loads((HERE / f"{rung}.toml").read_text(encoding="utf-8"))
        runs[rung] = [r for r in tested if r["recipe"] == rung and r["settings"] == settings]
    return runs


def missing(runs: Runs) -> list[str]:
    """A rung takes three seeds, or one if a run lasts over ten minutes."""
    return [
        f"{rung} --seed {seed}"
        for seed in range(SEEDS)
        for rung, done in runs.items()
        if all(run["seed"] != seed for run in done)
        and not (seed and any(run["seconds"] > _TOO_LONG_TO_REPEAT for run in done))
    ]


def cell(interval: Interval, sign: str = "") -> str:
    value, low, high = (f"{100 * share:{sign}.1f}" for share in interval)
    return f"{value} ({low} to {high})"


def other(done: list[dict[str, Any]], key: str) -> str:
    scores = [run["test"][key]["f1"] for run in done if key in run["test"]]
    return f"{100 * mean(scores):.1f}" if scores else ""


def tables(runs: Runs) -> list[list[str]]:
    counts = {rung: [run["sentences"] for run in done] for rung, done in runs.items()}
    others = {"words": "Words", "tagged_words": "Words with tags", "brackets": "Brackets"}
    rows = [["Rung", "Seeds", "Entity F1", "Unseen recall", *others.values()], ["---"] * 7]
    for rung, done in runs.items():
        scores = map(cell, intervals(counts[rung])) if done else ["not run", ""]
        rows.append([RUNGS[rung], str(len(done)), *scores, *(other(done, key) for key in others)])
    rows += [[], ["Gain of the unified model over", "Entity F1", "Unseen recall"], ["---"] * 3]
    for rung, baseline in GAINS:
        if counts[rung] and counts[baseline]:
            gains = intervals(counts[rung], counts[baseline])
            rows.append([RUNGS[baseline], *(cell(gain, "+") for gain in gains)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    parser.add_argument("--missing", action="store_true")
    options = parser.parse_args()
    runs = read_runs(options.results)
    if options.missing:
        print("\n".join(missing(runs)))
    else:
        print("\n".join(f"| {' | '.join(row)} |" if row else "" for row in tables(runs)))


if __name__ == "__main__":
    main()
