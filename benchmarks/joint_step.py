"""A training step of the joint model beside one of a BIO-CRF, and its cost by sentence length.

python benchmarks/joint_step.py TREEBANK ENTITIES --encoder lattice
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stepping import Trainee, compare

import spanwise
from spanwise import Doc

LENGTHS = (64, 128, 256, 448)
_JOINED = 8


def joined(docs: Sequence[Doc], length: int) -> Iterator[Doc]:
    """Sentences run together, into texts of about this many characters."""
    whole = Doc("")
    for doc in docs:
        shift = len(whole.text)
        if shift + len(doc.text) > 1.1 * length:
            continue
        whole.text += doc.text
        whole.spans += [replace(s, start=s.start + shift, end=s.end + shift) for s in doc.spans]
        whole.phrases += [
            replace(p, start=p.start + shift, end=p.end + shift, head=(p.head or p.start) + shift)
            for p in doc.phrases
        ]
        if len(whole.text) >= 0.9 * length:
            yield whole
            whole = Doc("")


def by_length(docs: Sequence[Doc], encoder: str) -> None:
    """The same sentences' grammar and labels, with longer and longer texts in a batch."""
    long = [doc for length in LENGTHS for doc in list(joined(docs, length))[:_JOINED]]
    trainee = Trainee([*long, *docs], encoder=encoder, head="joint")
    groups = [range(at * _JOINED, (at + 1) * _JOINED) for at in range(len(LENGTHS))]
    trainee.seconds(groups[-1])
    print(f"The joint model, on batches of {_JOINED} texts")
    for group in groups:
        units = sum(len(trainee.examples[index].sentence) for index in group)
        seconds = min(trainee.seconds(group) for _ in range(2))
        print(f"  {units / _JOINED:4.0f} units a text  {1e3 * seconds / units:6.3f} ms a unit")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("entities")
    parser.add_argument("--encoder", default="lattice")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--by-length", action="store_true")
    options = parser.parse_args()
    docs = spanwise.read(options.treebank, entities=options.entities)
    if options.by_length:
        return by_length(docs, options.encoder)
    entities_alone = [Doc(doc.text, doc.entities) for doc in docs]
    trainees = {
        "BIO-CRF, entities": Trainee(entities_alone, encoder=options.encoder, head="bio-crf"),
        "joint, height 3": Trainee(docs, encoder=options.encoder, head="joint"),
    }
    return compare(trainees, options.steps)


if __name__ == "__main__":
    main()
