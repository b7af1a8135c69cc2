"""A training step of each head and loss beside one of a token softmax, on the same encoder.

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
_OTHERS = {
    "the same, likelihood": {"loss": "likelihood"},
    "the same, margin": {"loss": "margin"},
    "the same, perceptron": {"loss": "perceptron"},
    "BIO-CRF": {"head": "bio-crf"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--all", action="store_true", help="the other losses and the BIO-CRF too")
    options = parser.parse_args()
    docs = spanwise.read(options.data)
    common = {"encoder": options.encoder, "batch_size": options.batch_size}
    chosen = HEADS | _OTHERS if options.all else HEADS
    trainees = {name: Trainee(docs, **common, **own) for name, own in chosen.items()}
    compare(trainees, options.steps)


if __name__ == "__main__":
    main()
