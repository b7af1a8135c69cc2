"""The tables of the default model with MiniLM: from few examples, and beside two taggers."""

from collections.abc import Callable
from statistics import fmean

from figures import spread
from records import SEEDS, Record, Results, Table

_FEW = {
    "CrossNER `ai`": ("crossner-ai", 100),
    "CrossNER `science`": ("crossner-science", 200),
    "SNIPS": ("snips", 100),
    "MIT movie": ("mit-movie", 100),
}
_CORPORA = {
    "SNIPS": "snips",
    "ATIS": "atis",
    "WNUT-17": "wnut",
    "NCBI disease": "ncbi",
    "MIT movie": "mit-movie",
}
_HEADS = {"Spans": "span", "Token softmax": "softmax", "BIO-CRF": "bio-crf"}


def few_examples(results: Results) -> Table:
    rows = [["Corpus", "Sentences", "`tuned`", "`paper`", "Gain", "Calibration error of each"]]
    gains = []
    for task, (corpus, size) in _FEW.items():
        recipe = f"{corpus}/default"
        both = [
            results.runs(recipe, SEEDS, sample=size, **own) for own in ({}, {"preset": "paper"})
        ]
        tuned, paper = map(_f1, both)
        gains.append(_gains(tuned, paper))
        errors = [[run["calibration_error"] for run in runs] for runs in both]
        cells = spread(tuned, 1), spread(paper, 1), spread(gains[-1], 1, "+")
        rows.append([task, str(size), *cells, ", ".join(f"{fmean(e):.2f}" for e in errors if e)])
    return [*rows, ["Mean", "", "", "", spread(_means(gains), 1, "+"), ""]]


def starter(results: Results) -> Table:
    rows = [["Corpus", "From the starting model", "Gain"]]
    for task, (corpus, size) in _FEW.items():
        plain, started = (
            _f1(results.runs(f"{corpus}/default", SEEDS, sample=size, **own))
            for own in ({}, {"encoder": "models/starter"})
        )
        rows.append([task, spread(started, 1), spread(_gains(started, plain), 1, "+")])
    return rows


def heads(results: Results) -> Table:
    return _compared(
        lambda corpus, head: _f1(_of_head(results, corpus, head)),
        lambda scores, sign: spread(scores, 1, sign),
    )


def whole_corpora(results: Results) -> Table:
    """Of one seed, so dev F1 stands beside test F1 as a second measurement."""

    def scores_of(corpus: str, head: str) -> list[float]:
        runs = results.runs(f"{corpus}/default", epochs=3, head=head)
        return [run[split]["f1"] for run in runs for split in ("test", "dev")]

    return _compared(scores_of, _test_and_dev)


def _compared(
    scores_of: Callable[[str, str], list[float]], cell: Callable[[list[float], str], str]
) -> Table:
    """The heads side by side. ``scores_of`` takes a corpus and a head, and ``cell`` a sign too."""
    rows = [["Corpus", *_HEADS, "Gain over the softmax", "Over the BIO-CRF"]]
    scores = {
        task: [scores_of(corpus, head) for head in _HEADS.values()]
        for task, corpus in _CORPORA.items()
    }
    scores["Mean"] = [_means(list(column)) for column in zip(*scores.values(), strict=True)]
    for task, (ours, *others) in scores.items():
        gains = (cell(_gains(ours, each), "+") for each in others)
        rows.append([task, *(cell(each, "") for each in (ours, *others)), *gains])
    return rows


def _of_head(results: Results, corpus: str, head: str) -> list[Record]:
    return results.runs(f"{corpus}/default", SEEDS, sample=1000, epochs=5, head=head)


def _test_and_dev(scores: list[float], sign: str) -> str:
    if not scores:
        return "not run"
    test, dev = (f"{100 * score:{sign}.1f}" for score in scores)
    return f"{test} ({dev})"


def _f1(runs: list[Record]) -> list[float]:
    """Of every seed, or else of none."""
    return [run["test"]["f1"] for run in runs if len(runs) == SEEDS]


def _gains(ours: list[float], theirs: list[float]) -> list[float]:
    """Runs of one seed have the same sentences, so they are compared in pairs."""
    return [a - b for a, b in zip(ours, theirs, strict=False)]


def _means(corpora: list[list[float]]) -> list[float]:
    """Each seed's or each split's mean over the corpora."""
    return [fmean(column) for column in zip(*corpora, strict=False)]
