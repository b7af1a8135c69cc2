"""The bundled English model beside en_core_web_sm's recogniser alone, on one core.

    python benchmarks/en_speed.py DATA [--spacy MODEL]

DATA is a labelled corpus, of which only the texts are used. MODEL is a name or a folder.
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from statistics import median

import spacy
from timing import race

import spanwise

WORDS = 15_000
OTHER_COMPONENTS = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
FIRST_RESULT = {
    "spaCy": "import spacy; print(spacy.load({peer!r}, exclude={others})('Nora left Oslo.').ents)",
    "Spanwise": "import spanwise; print(spanwise.load('en')('Nora left Oslo.').spans)",
}


def show(times: dict[str, float], texts: list[str]) -> None:
    words, base = len(" ".join(texts).split()), next(iter(times.values()))
    for name, seconds in times.items():
        print(f"{name:26} {words / seconds:7,.0f} words a second  {base / seconds:4.1f} times")


def first_result(peer: str) -> None:
    """From starting Python, with caches on disk."""
    times: dict[str, list[float]] = {name: [] for name in FIRST_RESULT}
    for name, program in [*FIRST_RESULT.items()] * 3:
        command = [sys.executable, "-u", "-c", program.format(peer=peer, others=OTHER_COMPONENTS)]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            times[name].append(time.perf_counter() - began)
    for name, each in times.items():
        print(f"{name:26} {median(each):7.2f} s to the first result")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--spacy", default="en_core_web_sm")
    options = parser.parse_args()
    texts = [doc.text for doc in spanwise.read(options.data)]
    texts = texts[:: 1 + len(" ".join(texts).split()) // WORDS]
    nlp = spacy.load(options.spacy, exclude=OTHER_COMPONENTS)
    model, few = spanwise.load("en", threads=1), texts[::5]
    streams = {
        "spaCy, pipe": partial(nlp.pipe, texts),
        "Spanwise, pipe": partial(model.pipe, texts),
    }
    show(race(streams, rounds=5), texts)
    calls = {"spaCy, a call a text": partial(map, nlp, few)}
    show(race(calls | {"Spanwise, a call a text": partial(map, model, few)}, rounds=3), few)
    first_result(options.spacy)


if __name__ == "__main__":
    main()
