"""Train a starting model for few examples: MiniLM, after it has learnt 86 types of entity.

    python recipes/starter.py CORPORA models/starter
    spanwise train mine.jsonl --encoder models/starter --out models/mine

CORPORA has Few-NERD's two cuts in fewnerd/, and MultiCoNER II's English in multiconer2_en/.
"""

import logging
import random
import sys
from pathlib import Path

import spanwise

_SAMPLES = {
    "Few-NERD, 36 types": (["fewnerd/dev*", "fewnerd/test*"], 8000),
    "Few-NERD, 17 types": (["fewnerd/big_test*"], 4000),
    "MultiCoNER II": (["multiconer2_en/*train*"], 8000),
}
_SETTINGS = {
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "epochs": 1,
    "batch_size": 24,
    "learning_rate": 3e-4,
    "max_width": 12,
    "dev_share": 0.02,
    "data_credit": "Few-NERD, by Ding et al. 2021, and MultiCoNER II, by Fetahu et al. 2023",
    "licence": "CC BY-SA 4.0",
}


def main() -> None:
    corpora, out = map(Path, sys.argv[1:])
    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    shuffler, data = random.Random(0), {}
    for name, (patterns, size) in _SAMPLES.items():
        files = [file for pattern in patterns for file in sorted(corpora.glob(pattern))]
        if not files:
            sys.exit(f"{corpora} has no {patterns[0]}.")
        data[name] = shuffler.sample([doc for file in files for doc in spanwise.read(file)], size)
    spanwise.train(data, out=out, resume=True, **_SETTINGS)


if __name__ == "__main__":
    main()
