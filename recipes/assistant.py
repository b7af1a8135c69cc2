"""Rebuild the bundled ``assistant`` from SNIPS, score it, and put it in the package with its card.

    python recipes/assistant.py --corpora CORPORA --work WORK

A run that was stopped goes on when the same command is given again.
"""

import argparse
import json
import logging
from pathlib import Path

from bundled.stages import publish
from corpora import read_split
from records import HERE, RESULTS, save, settings_of
from run import headline, provenance, run_folder
from tables import markdown
from utterances import Varier

import spanwise
from spanwise.storage.folder import read_manifest

_RECIPE = "bundled/assistant"
_COPIES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, required=True, help="the corpora's folder")
    parser.add_argument("--work", type=Path, required=True, help="where models go")
    parser.add_argument("--dev-only", action="store_true", help="stop before test data is read")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    docs, dev = (read_split(options.corpora, "snips", split) or [] for split in ("train", "dev"))
    trained, varier = run_folder(options.work, _RECIPE, 0, {}), Varier(docs, seed=0)
    docs += [doc for _ in range(_COPIES) for doc in varier.copy()]
    spanwise.train(docs, dev=dev, out=trained, config=HERE / f"{_RECIPE}.toml", resume=True)
    exported = Path(f"{trained}-int8")
    model = spanwise.export(trained, out=exported, int8=True, dev=dev, overwrite=True)
    if options.dev_only:
        return
    report = model.evaluate(read_split(options.corpora, "snips", "test") or [])
    scores = [f"{100 * score:.1f}" for score in (report.f1, report.intent_accuracy)]
    table = markdown([["Test data", "Span F1", "Intent accuracy"], ["SNIPS", *scores]])
    publish("assistant", exported, {"scores": table})
    record = {"recipe": _RECIPE, "changes": {}, "settings": settings_of(_RECIPE), "seed": 0}
    record |= provenance(read_manifest(trained).training) | {"tests": {"SNIPS": headline(report)}}
    save(record, RESULTS)
    print(json.dumps(record))


if __name__ == "__main__":
    main()
