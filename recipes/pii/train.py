"""Train ``pii`` on rounds of the mixture, and export it. See README.md.

python -m recipes.pii.train CORPORA WORK LABELLED.jsonl [--rounds N]
"""

import argparse
from pathlib import Path

from recipes.bundled.stages import learn, settle
from recipes.pii import sources
from recipes.pii.mixture import Mixture, real_text

DEFAULTS = {"on_request": ["DATE", "ORG", "PLACE"], "threshold": 0.2, "scripts": ["Han", "Latin"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("labelled", type=Path, help="the answers of the English teacher")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    corpora, work = options.corpora, options.work
    mixture = Mixture(corpora, real_text(corpora, options.labelled, work / "real.pickle"), seed=0)
    docs = [doc for _ in range(options.rounds) for doc in mixture.round()]
    cases = [*sources.judgments(corpora, "dev"), *sources.clinical_cases(corpora, "dev")]
    dev = [part for doc in cases for part in sources.passages(doc)]
    exported = learn("pii", docs, work, dev=dev, lexicon=work / "vectors.txt")
    settle(exported, 1.0, boundaries="paragraphs", redaction=DEFAULTS)


if __name__ == "__main__":
    main()
