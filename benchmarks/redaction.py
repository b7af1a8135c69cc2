"""How many people's names redaction leaves exposed, for how many characters hidden.

    python benchmarks/redaction.py --model INT8_EXPORT --cache FOLDER
        [--dev TITLE=FILE ...] [--test TITLE=FILE ... --presidio PYTHON --plot FILE] [--speed FILE]

A name is exposed if any of its letters or digits shows. Each sentence is a document. The threshold
is chosen on the dev sets: the lowest at which each hides at most ``BUDGET`` times the characters of
the best analysis. ``PYTHON`` has presidio-analyzer and en_core_web_lg. The cache keeps the
network's scores and Presidio's findings, so that each runs once.
"""

import argparse
import hashlib
import json
import pickle
import subprocess
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import race

import spanwise
from spanwise import Dictionary, Doc, Pattern
from spanwise.tagging import open_folder
from spanwise.text.batch import Batch

THRESHOLDS = [0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 5e-3, 3e-3, 2e-3, 1.5e-3, 1e-3, 7e-4, 5e-4, 3e-4]
BUDGET = 1.5
PEOPLE = ("PER", "person")
PRESIDIO_NAMES = ("PERSON", "LOCATION", "NRP", "ORGANIZATION")


class Point(NamedTuple):
    exposed: int
    names: int
    hidden: int
    characters: int

    def beside(self, best: "Point") -> str:
        return (
            f"{self.exposed:4} of {self.names} exposed ({self.exposed / best.exposed - 1:+4.0%}), "
            f"{self.hidden / self.characters:5.1%} hidden ({self.hidden / best.hidden:.2f} times)"
        )


class CachingScorer:
    on_gpu = False

    def __init__(self, scorer: object, folder: Path) -> None:
        self._scorer, self._folder = scorer, folder

    def score(self, batch: Batch) -> object:
        path = (
            self._folder / hashlib.sha256(batch.ids.tobytes() + batch.units.tobytes()).hexdigest()
        )
        if not path.exists():
            path.write_bytes(pickle.dumps(self._scorer.score(batch)))
        return pickle.loads(path.read_bytes())


def measure(gold: Sequence[Doc], found: Iterable[Iterable[Sequence]]) -> Point:
    """``found`` has each document's hidden stretches, which begin with a start and an end."""
    counts = np.zeros(4, int)
    for doc, stretches in zip(gold, found, strict=True):
        shown = list(doc.text)
        for start, end, *_ in stretches:
            shown[start:end] = " " * (end - start)
        names = [shown[span.start : span.end] for span in doc.spans if span.label in PEOPLE]
        visible, left = (len("".join(each.split())) for each in (doc.text, "".join(shown)))
        exposed = sum(any(map(str.isalnum, name)) for name in names)
        counts += exposed, len(names), visible - left, visible
    return Point(*counts.tolist())


def sweep(model: spanwise.Model, gold: list[Doc]) -> tuple[Point, dict[float, Point]]:
    """The best analysis, and each threshold. Both hide all the model's labels, and no pattern."""
    blocks = [[doc.text for doc in gold[at : at + 256]] for at in range(0, len(gold), 256)]
    tagged = chain.from_iterable(map(model.pipe, blocks))
    best = measure(gold, ([(span.start, span.end) for span in doc.spans] for doc in tagged))
    redactors = {each: spanwise.Redactor(model, None, each, builtin=False) for each in THRESHOLDS}
    return best, {
        threshold: measure(gold, (each.edits for each in redactor.pipe(chain(*blocks))))
        for threshold, redactor in redactors.items()
    }


def presidio(python: str, gold: list[Doc], saved: Path) -> dict[str, Point]:
    if not saved.exists():
        script, texts = Path(__file__).with_name("redaction_presidio.py"), [d.text for d in gold]
        found = subprocess.check_output([python, script], input=json.dumps(texts), text=True)
        saved.write_text(found)
    found = json.loads(saved.read_text())
    names = [[each for each in own if each[2] in PRESIDIO_NAMES] for own in found]
    return {"Presidio, names": measure(gold, names), "Presidio, all": measure(gold, found)}


def draw(panel: object, title: str, curve: dict, marks: dict[str, Point]) -> None:
    def place(point: Point) -> tuple[float, float]:
        return 100 * point.hidden / point.characters, 100 * point.exposed / point.names

    panel.plot(*zip(*map(place, curve.values()), strict=True), ".-", label="Summed probability")
    for (name, point), marker in zip(marks.items(), "so^v", strict=False):
        panel.plot(*place(point), marker, label=name, markersize=8)
    panel.set(title=title, xlabel="Characters hidden, %", ylabel="People's names exposed, %")
    panel.set_ylim(bottom=0)


def speed(model: spanwise.Model, texts: list[str]) -> None:
    runs = {kind: partial(model.redact_all, texts, builtin=kind) for kind in (False, True)}
    runs["alone"] = partial(model.redact_all, texts, labels=[])
    race(runs, rounds=1)
    times = race(runs, rounds=3)
    print(
        f"With built-in patterns: {times[True] / times[False]:.3f} times as long. "
        f"Alone they take {times['alone'] / times[False]:.1%} of the model's {times[False]:.2f} s."
    )
    nested = Dictionary([Pattern("(a+)+$", "A")])
    for name, text in ("no match", "a" * 10**6 + "!"), ("a match", "a" * 10**6):
        runs = {
            "redact without the model": partial(model.redact_all, [text], [], dictionary=nested),
            "tag": partial(model.pipe, [text], dictionary=nested),
            "tag without the pattern": partial(model.pipe, [text]),
        }
        for way, seconds in race(runs, rounds=3).items():
            print(f"(a+)+$ on a million characters, {name}, {way}: {seconds:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--dev", nargs="+", default=[])
    parser.add_argument("--test", nargs="+", default=[])
    parser.add_argument("--presidio")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--speed", help="labelled data, of which every tenth text is timed")
    options = parser.parse_args()
    if options.test and not options.dev:
        parser.error("--test needs --dev, to choose the threshold on")
    options.cache.mkdir(parents=True, exist_ok=True)
    featurizer, scorer = open_folder(options.model, 1, "cpu")
    if options.speed:
        texts = [doc.text for doc in spanwise.read(options.speed)[::10]]
        speed(spanwise.Model(featurizer, scorer), texts)
    model = spanwise.Model(featurizer, CachingScorer(scorer, options.cache))
    affordable, panels = set(THRESHOLDS), []
    for title, path in (each.split("=", 1) for each in options.dev):
        best, curve = sweep(model, spanwise.read(path))
        affordable &= {each for each in curve if curve[each].hidden <= BUDGET * best.hidden}
        print(f"{title}, dev\n  {'Best analysis':20}{best.beside(best)}")
        print(*(f"  {each:<20}{point.beside(best)}" for each, point in curve.items()), sep="\n")
    for title, path in (each.split("=", 1) for each in options.test):
        best, curve = sweep(model, gold := spanwise.read(path))
        marks = {"Best analysis": best, f"Threshold {min(affordable)}": curve[min(affordable)]}
        if options.presidio:
            saved = options.cache / f"{Path(path).name}.presidio.json"
            marks |= presidio(options.presidio, gold, saved)
        print(f"{title}, test", *(f"  {k:20}{v.beside(best)}" for k, v in marks.items()), sep="\n")
        panels.append((title, curve, marks))
    if options.plot:
        import matplotlib.pyplot as plt

        size = 4.5 * len(panels), 3.6
        figure, axes = plt.subplots(
            1, len(panels), figsize=size, layout="constrained", squeeze=False
        )
        for panel, contents in zip(axes[0], panels, strict=True):
            draw(panel, *contents)
        axes[0, 0].legend()
        figure.savefig(options.plot, dpi=100)


if __name__ == "__main__":
    main()
