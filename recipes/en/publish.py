"""Score the exported ``en`` beside spaCy's models, and put it in the package with its card.

    python -m recipes.en.publish CORPORA WORK texts dev|test    # what spaCy's models must label
    python -m recipes.en.publish CORPORA WORK score dev|test

Scoring on ``dev`` only prints. See README.md.
"""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import spanwise
from recipes.bundled.stages import publish, table
from recipes.en import scoring
from spanwise import Doc

TEACHER_SAMPLE = 400
"""How many texts of each corpus the teacher is scored on."""
Tagger = Callable[[Sequence[Doc]], list[Doc]]
Corpora = dict[str, list[Doc]]


def sampled(sets: Corpora) -> Corpora:
    return {name: random.Random(0).sample(docs, TEACHER_SAMPLE) for name, docs in sets.items()}


def lowered(sets: Corpora) -> Corpora:
    return {name: list(map(scoring.lowered, docs)) for name, docs in sets.items()}


def write_texts(sets: Corpora, held: list[Doc], work: Path, split: str) -> None:
    lists = {
        "sample": sampled(sets).values(),
        "texts": [*sets.values(), *lowered(sets).values(), held, map(scoring.lowered, held)],
    }
    for name, parts in lists.items():
        texts = dict.fromkeys(doc.text for docs in parts for doc in docs)
        lines = (json.dumps({"text": text}) + "\n" for text in texts)
        (work / f"{split}-{name}.jsonl").write_text("".join(lines), "utf-8")


def stored(path: Path) -> Tagger:
    answers = {doc.text: doc for doc in spanwise.read(path)}
    return lambda docs: [answers[doc.text] for doc in docs]


def names_table(taggers: dict[str, Tagger], sets: Corpora, *, lower: bool) -> str:
    rows = {}
    for name, tag in taggers.items():
        pairs = [(docs, tag(docs)) for docs in sets.values()]
        scores = [scoring.f1(*pair) for pair in pairs]
        more = [mean(scoring.f1(*pair, mentions=False) for pair in pairs)]
        if lower:
            more.append(mean(scoring.f1(docs, tag(docs)) for docs in lowered(sets).values()))
        rows[name] = [*scores, mean(scores), *more]
    header = ["", *sets, "Mean", "Mean without @mentions", *["Mean in lower case"] * lower]
    return table(header, rows)


def agreement_table(taggers: dict[str, Tagger], held: list[Doc]) -> str:
    rows, forms = {}, (held, list(map(scoring.lowered, held)))
    for name, tag in taggers.items():
        scores = [scoring.f1_of_all_labels(docs, tag(docs)) for docs in forms]
        rows[name] = [*scores, *(scoring.f1(docs, tag(docs)) for docs in forms)]
    header = ["", "18 labels", "In lower case", "People, places, organisations", "In lower case"]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=["texts", "score"])
    parser.add_argument("split", choices=["dev", "test"])
    options = parser.parse_args()
    work, split = options.work, options.split
    sets, held = scoring.read(options.corpora, split), spanwise.read(work / "held-out.jsonl")
    if options.step == "texts":
        return write_texts(sets, held, work, split)
    taggers: dict[str, Tagger] = {"`en`": partial(scoring.tagged, spanwise.load(work / "exported"))}
    for size in ("md", "sm"):
        if (path := work / f"{split}-{size}.jsonl").exists():
            taggers[f"en_core_web_{size}"] = stored(path)
    errors = {name: scoring.calibration(docs, taggers["`en`"](docs)) for name, docs in sets.items()}
    parts = {
        "names": names_table(taggers, sets, lower=True),
        "agreement": agreement_table(taggers, held),
        "calibration": ", ".join(f"{error:.3f} on {name}" for name, error in errors.items()),
    }
    if split == "test":
        pair = {"`en`": taggers["`en`"], "en_core_web_trf": stored(work / "test-trf.jsonl")}
        parts["teacher"] = names_table(pair, sampled(sets), lower=False)
        publish("en", work / "exported", parts)
    print(*parts.values(), sep="\n\n")
    return None


if __name__ == "__main__":
    main()
