"""results.jsonl: a record for each run, with its settings, seed, commit, time and scores."""

import json
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
RESULTS = HERE / "results.jsonl"
SEEDS = 3
Record = dict[str, Any]
Table = list[list[str]]


def settings_of(recipe: str) -> dict[str, Any]:
    return tomllib.loads((HERE / f"{recipe}.toml").read_text(encoding="utf-8"))


def read(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def save(record: Record, path: Path) -> None:
    """Add a record, in place of any earlier one of the same recipe, changes and seed.

    If both are of one trained model, what was recorded first stands, and the rest is added.
    """
    records: dict[tuple[str, str, int], Record] = {}
    for each in [*(read(path) if path.exists() else []), record]:
        key = each["recipe"], json.dumps(each["changes"], sort_keys=True), each["seed"]
        earlier = records.get(key, {})
        same_model = all(earlier.get(name) == each.get(name) for name in ("dev", "seconds"))
        records[key] = each | earlier if same_model else each
    lines = [json.dumps(records[key], separators=(",", ":")) + "\n" for key in sorted(records)]
    path.write_text("".join(lines), encoding="utf-8")


class Results:
    """Hands out records, and lists in ``missing`` the arguments of run.py for those it lacks."""

    def __init__(self, path: Path) -> None:
        self._records = [record for record in read(path) if "test" in record]
        self.missing: list[str] = []

    def runs(self, recipe: str, seeds: int = 1, **changes: Any) -> list[Record]:
        """The first seeds' records that are of the recipe as it stands, and have test scores."""
        wanted = recipe, settings_of(recipe), changes
        found = {
            record["seed"]: record
            for record in self._records
            if (record["recipe"], record["settings"], record["changes"]) == wanted
        }
        flags = "".join(f" --set '{key}={json.dumps(value)}'" for key, value in changes.items())
        lacking = (f"{recipe}{flags} --seed {seed}" for seed in range(seeds) if seed not in found)
        self.missing += [line for line in lacking if line not in self.missing]
        return [found[seed] for seed in range(seeds) if seed in found]
