"""The tables of the joint model's ladder, each rung of which adds one idea."""

from statistics import mean

from bootstrap import intervals
from figures import bounded, counts
from records import SEEDS, Record, Results, Table

_UNIFIED = "gsd-uner/height-3"
RUNGS = {
    "uner/bio-crf": "BIO-CRF",
    "uner/lattice-bio-crf": "Lattice BIO-CRF",
    "uner/semi-rnn": "Semi-CRF, span RNN",
    "uner/semi-subtraction": "Semi-CRF, subtraction",
    "uner/semi-attention": "Semi-CRF, attention",
    "gsd-uner/height-0": "plus words and tags (height 0)",
    "gsd-uner/height-1": "plus trees of height 1",
    "gsd-uner/height-2": "plus trees of height 2",
    _UNIFIED: "plus trees of height 3 (unified)",
}
_CONDITIONS: dict[tuple[str, str], tuple[str, int, dict[str, int]]] = {
    ("`lattice`", "1,000"): ("gsd-uner/height", SEEDS, {"sample": 1000}),
    ("`bert-base-chinese`", "all"): ("gsd-uner/bert-height", 1, {}),
}
_OTHERS = {"words": "Words", "tagged_words": "Words with tags", "brackets": "Brackets"}


def rungs(results: Results) -> Table:
    rows = [["Rung", "Seeds", "Entity F1", "Unseen recall", *_OTHERS.values()]]
    for rung, name in RUNGS.items():
        runs = results.runs(rung, SEEDS)
        scores = map(bounded, intervals(counts(runs))) if runs else ["not run", ""]
        rows.append([name, str(len(runs)), *scores, *(_other(runs, key) for key in _OTHERS)])
    return rows


def gains(results: Results) -> Table:
    rows = [["Gain of the unified model over", "Entity F1", "Unseen recall"]]
    for rung in ("gsd-uner/height-0", "uner/lattice-bio-crf"):
        unified, baseline = (counts(results.runs(each, SEEDS)) for each in (_UNIFIED, rung))
        if unified and baseline:
            rows.append([RUNGS[rung], *(bounded(it, "+") for it in intervals(unified, baseline))])
    return rows


def trees(results: Results) -> Table:
    """What trees add to entity F1, with less data and with a pre-trained encoder."""
    rows = [["Encoder", "Sentences", "Seeds", "Height 0", "Height 3", "Gain", "Brackets"]]
    for names, (stem, seeds, changes) in _CONDITIONS.items():
        flat, tall = (results.runs(f"{stem}-{height}", seeds, **changes) for height in (0, 3))
        if len(flat) == len(tall) == seeds:
            scores = (_other(runs, "entities") for runs in (flat, tall))
            gain = bounded(intervals(counts(tall), counts(flat))[0], "+")
            rows.append([*names, str(seeds), *scores, gain, _other(tall, "brackets")])
    return rows


def _other(runs: list[Record], key: str) -> str:
    scores = [run["test"][key]["f1"] for run in runs if key in run["test"]]
    return f"{100 * mean(scores):.1f}" if scores else ""
