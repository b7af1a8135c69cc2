"""A training step of the span head beside one of a token softmax, on the same encoder.

python benchmarks/training_step.py CORPORA/conll2000/train.txt
"""

import argparse

from stepping import Trainee, compare

import spanwise

HEADS = {
    "token softmax": {"head": "softmax"},
    "spans": {"label_correlation": False},
    "spans with label correlation": {"label_correlation": True},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    parser.add_argument("--steps", type=int, default=8)
    options = parser.parse_args()
    docs = spanwise.read(options.data)
    trainees = {name: Trainee(docs, encoder=options.encoder, **it) for name, it in HEADS.items()}
    compare(trainees, options.steps)


if __name__ == "__main__":
    main()
