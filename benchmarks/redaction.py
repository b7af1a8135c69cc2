"""Default redaction beside Presidio and openai/privacy-filter: what each exposes, and how fast.

    PYTHONPATH=. python benchmarks/redaction.py CORPORA [--split test] [--cache FOLDER]

``recipes/pii/scoring.py`` has the sets and the measures. Each tool runs with its defaults, on one
thread. Presidio needs ``en_core_web_lg``, and reads the English sets alone. The filter takes some
minutes, so the peers' answers are kept in ``--cache``. Speed is timed on the English sets.
"""

import argparse
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean

from timing import race

import spanwise
from recipes.bundled.stages import table
from recipes.pii.scoring import Hidden, Outcome, Set, outcome, plain_sets, sets

Tool = Callable[[Sequence[str]], Iterable[Hidden]]
SAMPLE_FOR_THE_FILTER = 20
"""The filter is timed on one text in so many."""


def ours(texts: Sequence[str]) -> list[Hidden]:
    return [[(e.start, e.end) for e in each.edits] for each in spanwise.Redactor().pipe(texts)]


@cache
def _presidio() -> object:
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine

    # The recogniser of e-mail addresses would download a list of which tldextract has a copy.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
    return BatchAnalyzerEngine(AnalyzerEngine())


def presidio(texts: Sequence[str]) -> list[Hidden]:
    found = _presidio().analyze_iterator(texts, language="en", batch_size=64)
    return [[(each.start, each.end) for each in own] for own in found]


def presidio_singly(texts: Sequence[str]) -> Iterable[object]:
    return map(partial(_presidio().analyzer_engine.analyze, language="en"), texts)


@cache
def _filter() -> spanwise.Model:
    return spanwise.load("openai/privacy-filter", threads=1, boundaries="paragraphs")


def privacy_filter(texts: Sequence[str]) -> list[Hidden]:
    return [[(span.start, span.end) for span in doc.spans] for doc in _filter().pipe(texts)]


PEERS: dict[str, Tool] = {"Presidio": presidio, "Filter": privacy_filter}


def scored(name: str, each: Set, split: str, folder: Path) -> Outcome | None:
    texts = [doc.text for doc in each.docs]
    if name not in PEERS:
        return outcome(each.docs, ours(texts))
    if name == "Presidio" and each.language != "en":
        return None
    if not (path := folder / f"{name}-{split}-{each.name[:5]}-{each.language}.json").exists():
        path.write_text(json.dumps(PEERS[name](texts)))
    return outcome(each.docs, json.loads(path.read_text()))


def accuracy(chosen: Sequence[Set], tools: Sequence[str], split: str, folder: Path) -> str:
    """A row for each set, and the means over the English sets and over all."""
    results = [[scored(name, each, split, folder) for name in tools] for each in chosen]
    rows: dict[str, list[float | str]] = {}
    for each, own in zip(chosen, results, strict=True):
        shares = [result.exposed() if result else "" for result in own]
        rows[f"{each.name}, {each.language}"] = [
            f"{len(own[0].identifiers):,}",
            *shares,
            each.relatives,
        ]
    english = [own for each, own in zip(chosen, results, strict=True) if each.language == "en"]
    measures = {"Exposed": Outcome.exposed, "Other text hidden": lambda result: result.other_text}
    measures["Texts with nothing marked changed"] = lambda result: result.plain_texts
    for title, measure in measures.items():
        for scope, part in ("English sets", english), ("all sets", results):
            means = [
                mean([v for v in map(measure, own) if v is not None] or [0]) if all(own) else ""
                for own in zip(*part, strict=True)
            ]
            rows[f"**{title}**, {scope}"] = ["", *means, ""]
    return table(["Exposed, %", "Identifiers", *tools, "`pii` has learnt from"], rows)


def changes(chosen: Sequence[Set], tools: Sequence[str], split: str, folder: Path) -> str:
    rows = {
        each.name: [scored(name, each, split, folder).plain_texts for name in tools]
        for each in chosen
    }
    return table(["Plain texts changed, %", *tools], rows)


def speed(chosen: Sequence[Set], peers: Sequence[str]) -> str:
    texts = [doc.text for each in chosen if each.language == "en" for doc in each.docs]
    few = texts[::SAMPLE_FOR_THE_FILTER]
    calls = {
        "Spanwise": (ours, texts),
        "Spanwise, a call for each": (partial(map, spanwise.redact), texts),
    }
    if "Presidio" in peers:
        calls |= {
            "Presidio": (presidio, texts),
            "Presidio, a call for each": (presidio_singly, texts),
        }
    if "Filter" in peers:
        calls["Filter"] = privacy_filter, few
    for call, own in calls.values():
        list(call(own[:: 1 + len(own) // 5]))
    seconds = race({name: partial(*call) for name, call in calls.items()}, rounds=3)
    rates = {name: len(" ".join(own).split()) / seconds[name] for name, (_, own) in calls.items()}
    rows = {name: [f"{rate:,.0f}", rates["Spanwise"] / rate] for name, rate in rates.items()}
    return table(["", "Words a second", "Times Spanwise's time"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="their folder, or one labelled file of English")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--cache", type=Path, default=Path("models/redaction"))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--only", choices=["accuracy", "speed"])
    options = parser.parse_args()
    if options.corpora.is_file():
        chosen, plain = [Set(options.corpora.stem, "en", "", spanwise.read(options.corpora))], []
    else:
        chosen, plain = (each(options.corpora, options.split) for each in (sets, plain_sets))
    if options.only != "speed":
        options.cache.mkdir(parents=True, exist_ok=True)
        settings = ["Spanwise", *options.peers], options.split, options.cache
        print(accuracy(chosen, *settings), changes(plain, *settings), "", sep="\n\n")
    if options.only != "accuracy":
        print(speed(chosen, options.peers))


if __name__ == "__main__":
    main()
