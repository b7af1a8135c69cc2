"""Learn from Few-NERD's two cuts, each of which leaves the other's entity types unmarked.

    python benchmarks/several_corpora.py FEWNERD_FOLDER --work FOLDER

One model is told that each cut is annotated for its own labels only, and one gets both simply
joined. Each is scored on unseen sentences of each cut, on that cut's labels.
"""

import argparse
import logging
import random
from dataclasses import replace
from pathlib import Path

import spanwise
from spanwise import Doc

DEV, TEST = 300, 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where the models go")
    parser.add_argument("--sentences", type=int, default=4000, help="to learn from, of each cut")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--encoder", default="compact")
    parser.add_argument("--test", type=int, default=TEST, help="sentences to score, of each cut")
    options = parser.parse_args()
    train, test, settings = {}, {}, {}
    options.work.mkdir(parents=True, exist_ok=True)
    for cut in "dev", "big_test":
        docs = spanwise.read(options.folder / f"{cut}.txt")
        random.Random(0).shuffle(docs)
        test[cut], train[cut] = (
            scoped(docs[:TEST][: options.test]),
            docs[TEST + DEV :][: options.sentences],
        )
        spanwise.write(docs[TEST : TEST + DEV], dev := options.work / f"{cut}.jsonl")
        settings[cut] = {"dev": dev}
    for name, partial in ("joined", False), ("partial", True):
        model = spanwise.train(
            train,
            corpora={cut: own | {"partial": partial} for cut, own in settings.items()},
            out=options.work / name,
            encoder=options.encoder,
            loss="likelihood",
            max_width=10,
            epochs=options.epochs,
            resume=True,
        )
        for cut, docs in test.items():
            found = model.evaluate(docs)
            scores = (
                f"precision {found.precision:.2%}  recall {found.recall:.2%}  F1 {found.f1:.2%}"
            )
            print(f"{name:8} {cut:9} {scores}")


def scoped(docs: list[Doc]) -> list[Doc]:
    """So that neither model loses by finding the types that these sentences leave unmarked."""
    labels = sorted({span.label for doc in docs for span in doc.spans})
    return [replace(doc, meta={"partial": {"labels": labels}}) for doc in docs]


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    main()
