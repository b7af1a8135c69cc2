"""Rebuild a bundled model from its corpora, score it, and put it in the package with its card.

    python recipes/bundle.py zh --corpora CORPORA --work WORK

A run that was stopped goes on when the same command is given again.
"""

import argparse
import json
import logging
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora import read_split
from records import HERE, RESULTS, save, settings_of
from run import headline, provenance, run_folder
from tables import markdown
from utterances import Varier

import spanwise
from spanwise.runtime.folder import BUNDLED, CARD, read_manifest

_TEACHER = "gsd-uner/bert"
_TEXTS = ("zh_wikipedia/cmrc2018.txt", "zh_wikipedia/drcd.txt")
_CLAUSES_EVERY = 16
_COPIES = 8
_TESTS = {
    "zh": {"GSD, traditional": "gsd-uner", "GSD, simplified": "gsdsimp-uner"},
    "assistant": {"SNIPS": "snips"},
}
_COLUMNS = {"words": "Word F1", "tagged_words": "Words with tags, F1", "entities": "Span F1"}


def splits(corpora: Path, corpus: str) -> tuple[list[spanwise.Doc], list[spanwise.Doc]]:
    return read_split(corpora, corpus, "train") or [], read_split(corpora, corpus, "dev") or []


def wikipedia(corpora: Path) -> Iterator[spanwise.Doc]:
    """Some paragraphs come as bare clauses, as titles and queries do."""
    lines = (line for name in _TEXTS for line in (corpora / name).read_text("utf-8").splitlines())
    for number, line in enumerate(lines):
        parts = [line] if number % _CLAUSES_EVERY else re.split("[，。；：！？]", line)
        yield from map(spanwise.Doc, parts)


def teach_zh(corpora: Path, work: Path, out: Path, **settings: Any) -> None:
    docs, dev = splits(corpora, "gsd-uner")
    teacher = run_folder(work, _TEACHER, 0, {})
    spanwise.train(docs, dev=dev, out=teacher, config=HERE / f"{_TEACHER}.toml", resume=True)
    if not (quick := Path(f"{teacher}-int8")).exists():
        spanwise.export(teacher, out=quick, int8=True, dev=dev)
    spanwise.distill(quick, wikipedia(corpora), data=docs, dev=dev, out=out, **settings)


def teach_assistant(corpora: Path, work: Path, out: Path, **settings: Any) -> None:
    docs, dev = splits(corpora, "snips")
    varier = Varier(docs, seed=0)
    varied = [doc for _ in range(_COPIES) for doc in varier.copy()]
    spanwise.train([*docs, *varied], dev=dev, out=out, **settings)


def table(tests: dict[str, dict[str, Any]]) -> str:
    rows = []
    for name, report in tests.items():
        scores = {title: report[key]["f1"] for key, title in _COLUMNS.items() if key in report}
        if "intent_accuracy" in report:
            scores["Intent accuracy"] = report["intent_accuracy"]
        rows.append([name, *(f"{100 * score:.1f}" for score in scores.values())])
    return markdown([["Test data", *scores], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=_TESTS)
    parser.add_argument("--corpora", type=Path, required=True, help="the corpora's folder")
    parser.add_argument("--work", type=Path, required=True, help="where models go")
    parser.add_argument("--dev-only", action="store_true", help="stop before test data is read")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    name, corpora, recipe = options.name, options.corpora, f"bundled/{options.name}"
    trained, config = run_folder(options.work, recipe, 0, {}), HERE / f"{recipe}.toml"
    teach = {"zh": teach_zh, "assistant": teach_assistant}[name]
    teach(corpora, options.work, trained, config=config, resume=True)
    dev, exported = splits(corpora, next(iter(_TESTS[name].values())))[1], Path(f"{trained}-int8")
    model = spanwise.export(trained, out=exported, int8=True, dev=dev, overwrite=True)
    if options.dev_only:
        return
    tests = {
        title: headline(model.evaluate(read_split(corpora, corpus, "test") or []))
        for title, corpus in _TESTS[name].items()
    }
    card = (HERE / f"{recipe}.md").read_text("utf-8").replace("{scores}", table(tests))
    (exported / CARD).write_text(card, "utf-8")
    shutil.rmtree(BUNDLED / name, ignore_errors=True)
    shutil.copytree(exported, BUNDLED / name)
    record = {"recipe": recipe, "changes": {}, "settings": settings_of(recipe)}
    record |= {"seed": 0} | provenance(read_manifest(trained).training) | {"tests": tests}
    save(record, RESULTS)
    print(json.dumps(record))


if __name__ == "__main__":
    main()
