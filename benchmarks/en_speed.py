"""The bundled English model beside en_core_web_sm's recogniser alone, on one core.

    python benchmarks/en_speed.py DATA [--spacy MODEL] [--model MODEL]

DATA is a labelled corpus, of which only the texts are used. MODEL is a name or a folder. For AVX2
alone, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy
from timing import race

import spanwise

WORDS = 15_000
OTHER_COMPONENTS = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
FIRST_RESULT = {
    "spaCy": "import spacy; print(spacy.load({peer!r}, exclude={others})('Nora left Oslo.').ents)",
    "en": "import spanwise; print(spanwise.load({model!r})('Nora left Oslo.').spans)",
    "redact": "import spanwise; print(spanwise.redact('Write to Nora Lind, nora@example.org.'))",
}


def show(times: dict[str, float], texts: list[str]) -> None:
    words, base = len(" ".join(texts).split()), next(iter(times.values()))
    for name, seconds in times.items():
        print(f"{name:26} {words / seconds:7,.0f} words a second  {base / seconds:4.1f} times")


def first_result(program: str, folder: str) -> float:
    """The seconds from starting Python, with the package and its kernels in a folder."""
    paths = os.pathsep.join([folder, *filter(None, [os.environ.get("PYTHONPATH")])])
    settings = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONPATH": paths}
    began = time.perf_counter()
    command = [sys.executable, "-u", "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=settings) as child:
        child.stdout.readline()
        return time.perf_counter() - began


def first_results(**names: object) -> None:
    for name, program in FIRST_RESULT.items():
        with TemporaryDirectory() as folder:
            package, uncompiled = Path(spanwise.__file__).parent, shutil.ignore_patterns("*.nbc")
            shutil.copytree(package, Path(folder, "spanwise"), ignore=uncompiled)
            cold, *warm = (first_result(program.format(**names), folder) for _ in range(4))
        print(
            f"{name:26} first result in {median(warm):.2f} s, or {cold:.2f} s with an empty cache"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--spacy", default="en_core_web_sm")
    parser.add_argument("--model", default="en")
    options = parser.parse_args()
    texts = [doc.text for doc in spanwise.read(options.data)]
    texts = texts[:: 1 + len(" ".join(texts).split()) // WORDS]
    nlp = spacy.load(options.spacy, exclude=OTHER_COMPONENTS)
    model, few = spanwise.load(options.model, threads=1), texts[::5]
    for warm in texts, few[:1]:  # compiles the kernels
        list(model.pipe(warm))
    streams = {
        "spaCy, pipe": partial(nlp.pipe, texts),
        "Spanwise, pipe": partial(model.pipe, texts),
    }
    show(race(streams, rounds=5), texts)
    calls = {"spaCy, a call a text": partial(map, nlp, few)}
    show(race(calls | {"Spanwise, a call a text": partial(map, model, few)}, rounds=3), few)
    first_results(peer=options.spacy, others=OTHER_COMPONENTS, model=options.model)


if __name__ == "__main__":
    main()
