"""Train ``pii`` on rounds of the mixture, and export it. See README.md.

python -m recipes.pii.train CORPORA WORK LABELLED.jsonl [--rounds N]
"""

import argparse
from collections import deque
from pathlib import Path

import numpy as np

from recipes.bundled.stages import arrays_of, learn, settle
from recipes.pii import sources
from recipes.pii.mixture import Mixture, real_text
from spanwise.text.hashing import hashes

_DROPPED_WORDS = 10_000
DEFAULTS = {"on_request": ["DATE", "ORG", "PLACE"], "threshold": 0.25, "scripts": ["Han", "Latin"]}


def drop_rarest_words(folder: Path, vectors: Path) -> None:
    """Take the last words of the list out of the export, which is then under 25 MB."""
    with vectors.open(encoding="utf-8") as file:
        rarest = hashes([line.partition(" ")[0] for line in deque(file, _DROPPED_WORDS)])
    with arrays_of(folder, "lexicon") as index:
        is_kept = ~np.isin(index["keys"], rarest)
        index["keys"] = index["keys"][is_kept]
    with arrays_of(folder, "network") as network:
        for name in "encoder.words.table", "encoder.words.table/steps":
            network[name] = network[name][np.append(True, is_kept)]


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
    drop_rarest_words(exported, work / "vectors.txt")
    settle(exported, 1.0, boundaries="paragraphs", redaction=DEFAULTS)


if __name__ == "__main__":
    main()
