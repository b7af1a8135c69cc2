"""Train ``en`` on varied copies of the teacher's answers, and export it. See README.md.

python -m recipes.en.train CORPORA WORK
"""

import sys
from pathlib import Path
from statistics import median

import spanwise
from recipes.bundled.stages import learn, settle
from recipes.en import scoring
from recipes.en.reconcile import names_alone, reconciled
from recipes.en.variation import Varier

_COPIES = 4
_TEMPERATURES = (1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
_ON_REQUEST = (
    "CARDINAL DATE EVENT LANGUAGE LAW MONEY ORDINAL PERCENT PRODUCT QUANTITY TIME WORK_OF_ART"
)
REDACTION = {"on_request": _ON_REQUEST.split(), "threshold": 0.3}


def calibrate(folder: Path, dev: dict[str, list[spanwise.Doc]]) -> None:
    """Store the temperature that suits people's labels, as agreeing with a teacher is easier."""
    errors = {}
    for temperature in _TEMPERATURES:
        settle(folder, temperature, boundaries="sentences", single_lines=True, redaction=REDACTION)
        model = spanwise.load(folder)
        own = [scoring.calibration(docs, scoring.tagged(model, docs)) for docs in dev.values()]
        errors[temperature] = median(own)
    settle(folder, min(errors, key=errors.__getitem__))


def main() -> None:
    corpora, work = map(Path, sys.argv[1:])
    answered = {doc.text: doc for doc in spanwise.read(work / "labelled.jsonl")}
    texts = spanwise.read(work / "texts.jsonl")
    taught = names_alone([reconciled(answered[doc.text]) for doc in texts])
    varier, dev = Varier(taught, seed=0), names_alone(spanwise.read(work / "held-out.jsonl"))[::2]
    docs = [doc for _ in range(_COPIES) for doc in varier.copy(taught)]
    options = {"dev": dev, "lexicon": work / "vectors.txt", "prelabelled": True}
    calibrate(learn("en", docs, work, "en_core_web_trf", **options), scoring.read(corpora, "dev"))


if __name__ == "__main__":
    main()
