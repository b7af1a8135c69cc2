"""Hide half of the training spans, and learn from the rest as partial annotation or as if whole.

    python benchmarks/partial_annotation.py TRAIN DEV TEST --work FOLDER

Each sentence is annotated for a random half of the labels, and so is the dev data.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import spanwise
from spanwise import Doc

RECIPE = Path(__file__).parents[1] / "recipes" / "snips" / "compact.toml"


def halved(docs: list[Doc], labels: list[str], *, declared: bool) -> list[Doc]:
    draw, result = random.Random(0), []
    for doc in docs:
        known = [label for label in labels if draw.random() < 0.5]
        meta = {"partial": {"labels": known}} if declared else {}
        result.append(replace(doc, spans=[s for s in doc.spans if s.label in known], meta=meta))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs=3)
    parser.add_argument("--work", type=Path, required=True, help="where the models go")
    options = parser.parse_args()
    train, dev, test = map(spanwise.read, options.splits)
    labels = sorted({span.label for doc in train for span in doc.spans})
    for name, declared in ("hidden spans as outside text", False), ("partial annotation", True):
        docs, held = (halved(split, labels, declared=declared) for split in (train, dev))
        kept = sum(len(doc.spans) for doc in docs) / sum(len(doc.spans) for doc in train)
        out = options.work / name.replace(" ", "-")
        model = spanwise.train(
            docs, dev=held, out=out, config=RECIPE, loss="likelihood", resume=True
        )
        report = model.evaluate(test)
        scores = f"precision {report.precision:.2%}  recall {report.recall:.2%}  F1 {report.f1:.2%}"
        print(f"{name:30} {kept:.0%} of the spans  {scores}")


if __name__ == "__main__":
    main()
