"""The table of the span model's ablations: one recipe, with one setting changed at a time."""

from figures import pooled, spread
from records import SEEDS, Results, Table

RECIPE = "conll2000/compact"
VARIANTS = {
    "token softmax": {"head": "softmax"},
    "BIO-CRF": {"head": "bio-crf"},
    "spans: `softmax-margin`, label correlation": {},
    "without label correlation": {"label_correlation": False},
    "`likelihood`": {"loss": "likelihood"},
    "`margin`": {"loss": "margin"},
    "`perceptron`": {"loss": "perceptron"},
}
_LENGTHS = {"1 token": ["1"], "2 to 4": ["2", "3", "4"], "5 or more": ["5-10", "11+"]}


def ablations(results: Results) -> Table:
    rows = [["Model", "Dev F1", "Test F1", *_LENGTHS]]
    for name, changes in VARIANTS.items():
        runs = results.runs(RECIPE, SEEDS, **changes)
        columns = [[run[split]["f1"] for run in runs] for split in ("dev", "test")]
        columns += [[pooled(run["test"], keys).f1 for run in runs] for keys in _LENGTHS.values()]
        rows.append([name, *map(spread, columns)])
    return rows
