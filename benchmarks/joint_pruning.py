"""What a trained joint model loses, and how fast it tags, at each pruning rate.

python benchmarks/joint_pruning.py MODEL DEV_TREEBANK --entities DEV_ENTITIES --plot pruning.png
"""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt

import spanwise
from spanwise.backends.torch_scorer import TorchScorer, read_network
from spanwise.storage.folder import read_featurizer, read_manifest

RATES = (0.0003, 0.0005, 0.001, 0.002, 0.004)


def measure(folder: Path, docs: list[spanwise.Doc], rate: float) -> tuple[float, float, float]:
    """The share of gold atoms lost, F1, and characters a second."""
    manifest = read_manifest(folder)
    head = manifest.architecture.head.model_copy(update={"pruning": rate})
    manifest.architecture = manifest.architecture.model_copy(update={"head": head})
    featurizer = read_featurizer(folder, manifest)
    model = spanwise.Model(featurizer, TorchScorer(read_network(folder, featurizer)))
    report = model.evaluate(docs)
    start = time.perf_counter()
    characters = sum(len(doc.text) for doc in model.pipe(docs))
    return report.pruning_loss, report.f1, characters / (time.perf_counter() - start)


def plot(rows: list[tuple[float, float, float]], path: Path) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(8, 2.8), layout="constrained")
    curves = {
        "Gold atoms lost (%)": [100 * row[0] for row in rows],
        "Characters a second": [row[2] for row in rows],
    }
    for each, (name, values) in zip(axes, curves.items(), strict=True):
        each.semilogx(RATES, values, marker="o")
        each.set(xlabel="Pruning rate", ylabel=name, ylim=(0, 1.1 * max(values)))
        each.set_xticks(RATES, map(str, RATES))
        each.minorticks_off()
        each.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data")
    parser.add_argument("--entities")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    docs = spanwise.read(options.data, entities=options.entities)
    rows = []
    for rate in RATES:
        lost, f1, speed = measure(options.model, docs, rate)
        print(f"rate {rate:<7} lost {lost:6.2%}  F1 {f1:6.2%}  {speed:7,.0f} characters a second")
        rows.append((lost, f1, speed))
    if options.plot:
        plot(rows, options.plot)


if __name__ == "__main__":
    main()
