"""A Hugging Face token classifier through its pipeline and through Spanwise: accuracy and speed.

    python benchmarks/classifier.py WNUT_DEV WNUT_TEST --work FOLDER

The model knows CoNLL's labels, so only people and places are scored. All get raw text.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from timing import race
from transformers import pipeline

import spanwise
from spanwise import Doc, Span

LABELS = {"person": "PER", "location": "LOC"}
AGGREGATIONS = ("simple", "first", "average", "max")


def read(path: str) -> list[Doc]:
    return [
        Doc(doc.text, [replace(s, label=LABELS[s.label]) for s in doc.spans if s.label in LABELS])
        for doc in spanwise.read(path)
    ]


def f1(gold: Sequence[Doc], found: Iterable[list[Span]]) -> float:
    kept = ([span for span in spans if span.label in LABELS.values()] for spans in found)
    return 100 * spanwise.evaluate(gold, map(Doc, (doc.text for doc in gold), kept)).f1


def spans(text: str, groups: list[dict]) -> list[Span]:
    places = ((group["start"], group["end"], group["entity_group"]) for group in groups)
    return [Span(start, end, label, text[start:end]) for start, end, label in places]


def accuracy(gold: list[Doc], theirs: object, ours: dict[str, spanwise.Model]) -> None:
    """The pipeline's network runs once, and each aggregation reads its output."""
    from transformers.pipelines.token_classification import AggregationStrategy

    texts = [doc.text for doc in gold]
    with torch.inference_mode():
        inputs = (theirs.preprocess(text, **theirs._preprocess_params) for text in texts)
        outputs = [list(map(theirs.forward, parts)) for parts in inputs]
    for name in AGGREGATIONS:
        groups = (theirs.postprocess(each, AggregationStrategy(name)) for each in outputs)
        print(f"  pipeline, {name:14} F1 {f1(gold, map(spans, texts, groups)):.3f}")
    for name, model in ours.items():
        print(f"  {name:24} F1 {f1(gold, (doc.spans for doc in model.pipe(texts))):.3f}")


def speed(texts: list[str], theirs: object, ours: dict[str, spanwise.Model]) -> None:
    contenders = {
        "pipeline": partial(theirs, texts),
        "pipeline, batches of 16": partial(theirs, texts, batch_size=16),
    } | {name: partial(model.pipe, texts) for name, model in ours.items()}
    times = race(contenders, rounds=3)
    peer = min(times["pipeline"], times["pipeline, batches of 16"])
    for name, seconds in times.items():
        print(
            f"  {name:24} {len(texts) / seconds:6.1f} texts a second  {peer / seconds:5.2f} times"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev")
    parser.add_argument("test")
    parser.add_argument("--work", type=Path, required=True, help="where the exports go")
    parser.add_argument("--model", default="dslim/bert-base-NER")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    options = parser.parse_args()
    gold, load = read(options.test), partial(spanwise.load, threads=options.threads, device="cpu")
    ours = {"Spanwise, torch": load(options.model)}
    for name in ("float32", "int8"):
        if not (out := options.work / name).exists():
            dev = read(options.dev) if name == "int8" else None
            spanwise.export(options.model, out=out, int8=name == "int8", dev=dev)
        ours[f"Spanwise, {name}"] = load(out)
    theirs = pipeline("ner", options.model, aggregation_strategy="first", device="cpu")
    if options.only != "speed":
        accuracy(gold, theirs, ours)
    if options.only != "accuracy":
        speed([doc.text for doc in gold[::10]], theirs, ours)


if __name__ == "__main__":
    main()
