"""spaCy's entity recogniser beside `compact`, each trained from nothing with its own defaults.

    python benchmarks/beside_spacy.py TRAIN DEV TEST --work FOLDER

Both learn the spans alone, choose their weights on dev data, and get raw text, on one thread.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.tokens import DocBin
from timing import race

import spanwise
from spanwise import Doc, Span


def read(path: str) -> list[Doc]:
    return [replace(doc, intent=None) for doc in spanwise.read(path)]


def store(docs: Sequence[Doc], path: Path) -> str:
    """In spaCy's form. A span that ends inside one of its tokens would be lost, so it stops us."""
    blank, stored = spacy.blank("en"), DocBin()
    for doc in docs:
        theirs = blank(doc.text)
        spans = [theirs.char_span(span.start, span.end, span.label) for span in doc.spans]
        if any(span is None for span in spans):
            raise SystemExit(f"{doc.source}: a span ends inside one of spaCy's tokens")
        theirs.ents = spans
        stored.add(theirs)
    stored.to_disk(path)
    return str(path)


def trained_spacy(docs: list[Doc], dev: list[Doc], out: Path, steps: int) -> spacy.Language:
    """As by `spacy init config --pipeline ner` and `spacy train`. Only a whole run is kept."""
    if not out.exists():
        (work := out.with_suffix(".partial")).mkdir(parents=True, exist_ok=True)
        init_config(pipeline=["ner"]).to_disk(config := work / "config.cfg", interpolate=False)
        splits = {"train": docs, "dev": dev}
        paths = {f"paths.{k}": store(each, work / f"{k}.spacy") for k, each in splits.items()}
        train(config, work, overrides=paths | {"training.max_steps": steps})
        (work / "model-best").rename(out)
    return spacy.load(out)


def trained_spanwise(docs: list[Doc], dev: list[Doc], out: Path) -> spanwise.Model:
    if not out.exists():
        work = out.with_suffix(".trained")
        spanwise.train(docs, dev=dev, out=work, encoder="compact", threads=1, resume=True)
        spanwise.export(work, out=out)
    return spanwise.load(out, threads=1)


def tagged(nlp: spacy.Language, texts: Sequence[str]) -> Iterator[Doc]:
    for doc in nlp.pipe(texts):
        yield Doc(doc.text, [Span(e.start_char, e.end_char, e.label_, e.text) for e in doc.ents])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs=3)
    parser.add_argument("--work", type=Path, required=True, help="where the models go")
    parser.add_argument("--spacy-steps", type=int, default=20_000, help="by default its own limit")
    options = parser.parse_args()
    docs, dev, test = map(read, options.splits)
    ours = trained_spanwise(docs, dev, options.work / "spanwise")
    theirs = trained_spacy(docs, dev, options.work / "spacy", options.spacy_steps)
    for name, pipe in ("spaCy", partial(tagged, theirs)), ("Spanwise", ours.pipe):
        scores = (spanwise.evaluate(each, pipe([d.text for d in each])).f1 for each in (dev, test))
        print("{:9} dev F1 {:.2%}  test F1 {:.2%}".format(name, *scores))
    texts = [doc.text for doc in test]
    for way, contenders in {
        "pipe": {"spaCy": partial(theirs.pipe, texts), "Spanwise": partial(ours.pipe, texts)},
        "a call a text": {
            "spaCy": partial(map, theirs, texts),
            "Spanwise": partial(map, ours, texts),
        },
    }.items():
        times = race(contenders, rounds=7)
        rates = ", ".join(f"{name} {len(texts) / each:,.0f}" for name, each in times.items())
        print(f"{way}: {rates} texts a second, {times['spaCy'] / times['Spanwise']:.2f} times")


if __name__ == "__main__":
    main()
