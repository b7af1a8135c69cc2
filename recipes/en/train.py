"""Train ``en`` on varied copies of the teacher's answers, and export it. See README.md.

python recipes/en/train.py CORPORA WORK
"""

import logging
import sys
from pathlib import Path

import scoring
import torch
from calibrate import calibrate
from reconcile import reconciled
from variation import Varier

import spanwise

SETTINGS = Path(__file__).parents[1] / "bundled/en.toml"
_COPIES = 6


def main() -> None:
    corpora, work = map(Path, sys.argv[1:])
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    torch.set_flush_denormal(True)
    answered = {doc.text: doc for doc in spanwise.read(work / "labelled.jsonl")}
    taught = [reconciled(answered[doc.text]) for doc in spanwise.read(work / "texts.jsonl")]
    varier, dev = Varier(taught, seed=0), spanwise.read(work / "held-out.jsonl")[::8]
    docs = [doc for _ in range(_COPIES) for doc in varier.copy(taught)]
    options = {"dev": dev, "config": SETTINGS, "lexicon": work / "vectors.txt", "resume": True}
    spanwise.distill("en_core_web_trf", docs, out=work / "student", prelabelled=True, **options)
    spanwise.export(work / "student", out=work / "exported", int8=True, overwrite=True)
    calibrate(work / "exported", scoring.read(corpora, "dev"))


if __name__ == "__main__":
    main()
