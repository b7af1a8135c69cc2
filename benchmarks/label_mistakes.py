"""How many planted labelling mistakes ``spanwise check --model`` ranks in its top tenth.

python benchmarks/label_mistakes.py MODEL snips/valid

The model should not have learnt from the data. With --retrain in place of a model, a compact one
learns from the damaged data itself, as it does for a user who has nothing else.
"""

import argparse
import json
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

from typer.testing import CliRunner

import spanwise
from spanwise import Doc, Span
from spanwise.cli import app

DAMAGED, TOP = 0.05, 0.1
MISTAKES = ("label", "edge", "missing", "spurious", "intent")


def versions(doc: Doc, mistake: str, labels: list[str], intents: list[str]) -> list[Doc]:
    """Every way to make one mistake of a kind in a document, which must have tokens."""
    if mistake == "intent":
        return [replace(doc, intent=name) for name in intents if name != doc.intent]
    free = [(a, b) for a, b in doc.tokens if not any(s.start <= a < s.end for s in doc.spans)]
    if mistake == "spurious":
        return [swapped(doc, None, (a, b, label)) for a, b in free for label in labels]
    found = []
    for span in doc.spans:
        if mistake == "missing":
            changes = [None]
        elif mistake == "label":
            changes = [(span.start, span.end, label) for label in labels if label != span.label]
        else:
            changes = [(a, b, span.label) for a, b in moved(span, doc.tokens, free)]
        found += [swapped(doc, span, change) for change in changes]
    return found


def moved(span: Span, tokens: list, free: list) -> list[tuple[int, int]]:
    """The span with a token more or less at either end."""
    inside = [at for at, (start, _) in enumerate(tokens) if span.start <= start < span.end]
    first, last = inside[0], inside[-1]
    ends = [(first + 1, last), (first, last - 1)] if first < last else []
    ends += [(first - 1, last)] if first and tokens[first - 1] in free else []
    ends += [(first, last + 1)] if last + 1 < len(tokens) and tokens[last + 1] in free else []
    return [(tokens[a][0], tokens[b][1]) for a, b in ends]


def swapped(doc: Doc, old: Span | None, new: tuple[int, int, str] | None) -> Doc:
    spans = [span for span in doc.spans if span is not old]
    spans += [] if new is None else [Span(*new, doc.text[new[0] : new[1]])]
    return replace(doc, spans=sorted(spans, key=lambda span: span.start))


def damage(docs: list[Doc], mistake: str, seed: int) -> tuple[list[Doc], set[int]]:
    """The documents with one mistake in 5% of them, and those ones' positions."""
    generator = random.Random(seed)
    labels = sorted({span.label for doc in docs for span in doc.spans})
    intents = sorted({doc.intent for doc in docs} - {None})
    damaged, planted = list(docs), set()
    for index in generator.sample(range(len(docs)), len(docs)):
        if choices := versions(docs[index], mistake, labels, intents):
            damaged[index] = generator.choice(choices)
            planted.add(index)
        if len(planted) >= DAMAGED * len(docs):
            return damaged, planted
    raise SystemExit(f"Too few documents can take the mistake {mistake!r}.")


def found_share(docs: list[Doc], planted: set[int], model: str | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "damaged.jsonl"
        spanwise.write(docs, path)
        if model is None:
            model = str(Path(folder) / "model")
            spanwise.train(path, out=model, encoder="compact", epochs=4)
        result = CliRunner().invoke(app, ["check", str(path), "--model", model, "--json"])
    if result.exit_code:
        raise SystemExit(result.stderr or result.exception)
    report = json.loads(result.stdout)
    top = {suspect["index"] for suspect in report["suspects"][: round(TOP * len(docs))]}
    return len(top & planted) / len(planted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("data")
    parser.add_argument("--retrain", action="store_true")
    parser.add_argument("--mistakes", nargs="+", choices=MISTAKES, default=MISTAKES)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    if options.retrain == (options.model is not None):
        parser.error("give either a model or --retrain")
    docs = spanwise.read(options.data)
    print("| Mistake | In the top tenth, mean | Worst seed |\n|---|---|---|")
    for mistake in options.mistakes:
        trials = (damage(docs, mistake, seed) for seed in range(options.seeds))
        shares = [found_share(*trial, options.model) for trial in trials]
        print(f"| {mistake} | {mean(shares):.0%} | {min(shares):.0%} |", flush=True)


if __name__ == "__main__":
    main()
