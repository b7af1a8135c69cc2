"""Rebuild the tables of docs/results.md from results.jsonl.

python recipes/tables.py            rewrite the page
python recipes/tables.py --missing  print the arguments of run.py for the runs that it lacks
"""

import argparse
import re
from pathlib import Path

import ablations
import accuracy
import defaults
import ladder
from records import HERE, RESULTS, Results, Table

PAGE = HERE.parent / "docs" / "results.md"
_TABLES = {
    "published": accuracy.published,
    "few examples": defaults.few_examples,
    "starter": defaults.starter,
    "heads": defaults.heads,
    "whole corpora": defaults.whole_corpora,
    "nested": accuracy.nested,
    "licensed": accuracy.licensed,
    "ablations": ablations.ablations,
    "rungs": ladder.rungs,
    "gains": ladder.gains,
    "trees": ladder.trees,
}
_MARKED = re.compile(r"(<!-- table: (.+) -->\n)(?:\|.*\n)*")


def markdown(table: Table) -> str:
    head, *body = table
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def rebuilt(page: str, results: Results) -> str:
    """A page in which each ``<!-- table: NAME -->`` is followed by that table."""
    return _MARKED.sub(lambda mark: f"{mark[1]}{markdown(_TABLES[mark[2]](results))}\n", page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--missing", action="store_true")
    options = parser.parse_args()
    results = Results(options.results)
    page = rebuilt(PAGE.read_text(encoding="utf-8"), results)
    if options.missing:
        print("\n".join(results.missing))
    else:
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
