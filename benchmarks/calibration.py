"""How well span scores match how often the spans are right, with and without the temperature.

python benchmarks/calibration.py --panel TITLE DATA NAME=MODEL ... [--panel ...] --plot FILE
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

import spanwise
from spanwise.metrics.calibration import Bin, calibration_error, guesses, reliability
from spanwise.storage.folder import find_folder
from spanwise.tagging import open_folder

_FEWEST_TO_DRAW = 10


def measure(name: str, gold: list[spanwise.Doc], *, fitted: bool) -> list[Bin]:
    """Of the kinds of span that the data has: words, entities or both."""
    featurizer, scorer = open_folder(find_folder(name), None, "cpu")
    if not fitted:
        featurizer = featurizer.with_temperatures([1.0] * len(featurizer.architecture.layers))
    has_entities = any(doc.entities for doc in gold)
    found = guesses(gold, spanwise.Model(featurizer, scorer).pipe(gold))
    return reliability(guess for guess in found if guess.is_word or has_entities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panel", nargs="+", action="append", required=True)
    parser.add_argument("--plot", type=Path, required=True)
    options = parser.parse_args()
    count = len(options.panel)
    figure, axes = plt.subplots(
        1, count, figsize=(4 * count, 4), layout="constrained", squeeze=False
    )
    for panel, (title, data, *models) in zip(axes[0], options.panel, strict=True):
        gold = spanwise.read(data)
        panel.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
        for name, model in (each.split("=", 1) for each in models):
            raw, bins = (measure(model, gold, fitted=fitted) for fitted in (False, True))
            errors = calibration_error(bins), calibration_error(raw)
            print(
                f"{title}, {name}: error {errors[0]:.4f}; without the temperature {errors[1]:.4f}"
            )
            points = [each[1:] for each in bins if each.size >= _FEWEST_TO_DRAW]
            panel.plot(*zip(*points, strict=True), marker="o", label=name)
        panel.set(title=title, xlabel="Span score", ylabel="Share that is right")
        panel.legend()
    figure.savefig(options.plot, dpi=100)


if __name__ == "__main__":
    main()
