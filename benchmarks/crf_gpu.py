"""Every GPU measurement in one command. Needs the bench extra, Triton and a CUDA GPU.

    python benchmarks/crf_gpu.py

It runs the CUDA tests, times the CRF beside pytorch-crf and flash-semicrf, trains a model with
and without SPANWISE_FAST_CUDA, and times tagging beside the transformers pipeline in bf16.
`TRITON_INTERPRET=1 python benchmarks/crf_gpu.py --device cpu --small` rehearses it without a GPU.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from crf_contenders import BEST, CONTENDERS, GRADIENT, Shape, spanwise_layer
from crf_contenders import spanwise as dense
from timing import race

import spanwise

ROOT = Path(__file__).parents[1]
PARTS = ["tests", "crf", "training", "tagging"]
SHAPES = [Shape(16, 128, 16, 32), Shape(128, 512, 16, 32), Shape(1, 10_000, 100, 32)]
SWITCHES = {"Spanwise": "0", "Spanwise, SPANWISE_FAST_CUDA=1": "1"}


def compare(title: str, jobs: Mapping[str, Callable[[], Any]], rounds: int) -> None:
    """Print each job's time, and how many times as fast as the first it is."""

    def finish(job: Callable[[], Any]) -> list[object]:
        job()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        return []

    contenders = {name: partial(finish, job) for name, job in jobs.items()}
    race(contenders, rounds=1)  # compile and allocate
    times = race(contenders, rounds)
    print(f"\n{title}")
    for name, seconds in times.items():
        print(f"  {name:34}{seconds * 1e3:11.2f} ms {next(iter(times.values())) / seconds:8.2f} x")


def switched(switch: str, job: Callable[[], Any]) -> Any:
    os.environ["SPANWISE_FAST_CUDA"] = switch
    return job()


def crf(options: argparse.Namespace) -> None:
    makers = {name: CONTENDERS[name] for name in ("pytorch-crf", "flash-semicrf")}
    for backend in ("numba", "triton"):
        makers[f"SemiCRF, {backend}"] = partial(dense, backend=backend)
        makers[f"SemiCRFLayer, {backend}"] = partial(spanwise_layer, backend=backend)
    for shape in [Shape(2, 6, 3, 2)] if options.small else SHAPES:
        with torch.device(options.device):
            jobs = {name: make(shape) for name, make in makers.items()}
        for job in (GRADIENT, BEST):
            compare(f"{job}: {shape}", {name: jobs[name][job] for name in jobs}, options.rounds)


def training(options: argparse.Namespace) -> None:
    docs = list(spanwise.read(options.data))[: 2 if options.small else None]

    def train() -> None:
        with tempfile.TemporaryDirectory() as folder:
            settings = {"encoder": options.encoder, "epochs": 1, "device": options.device}
            spanwise.train(docs, dev=docs[:100], out=Path(folder, "model"), **settings)

    jobs = {name: partial(switched, switch, train) for name, switch in SWITCHES.items()}
    compare(f"an epoch of {len(docs)} documents with {options.encoder}", jobs, rounds=1)


def tagging(options: argparse.Namespace) -> None:
    from transformers import pipeline

    texts = [doc.text for doc in spanwise.read(options.data)]
    texts = texts[:2] if options.small else texts * (1 + 2000 // len(texts))
    settings = {"aggregation_strategy": "first", "device": options.device, "dtype": torch.bfloat16}
    theirs = pipeline("ner", options.model, **settings)
    ours = spanwise.load(options.model, device=options.device)
    jobs = {f"pipeline, batches of {n}": partial(theirs, texts, batch_size=n) for n in (32, 256)}
    for name, switch in SWITCHES.items():
        jobs[name] = partial(switched, switch, lambda: [doc.spans for doc in ours.pipe(texts)])
    if options.export:
        exported = spanwise.load(options.export, device=options.device)
        jobs["Spanwise, ONNX Runtime"] = lambda: list(exported.pipe(texts))
    compare(f"tagging {len(texts)} texts with {options.model}", jobs, options.rounds)
    both = ([[(s.start, s.end, s.label) for s in each] for each in jobs[n]()] for n in SWITCHES)
    print(f"  bf16 changes {sum(a != b for a, b in zip(*both, strict=True))} texts' spans")


def tests(_: argparse.Namespace) -> None:
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "tests/crf/test_devices.py",
        "tests/crf/test_linear_chain.py",
        "-k",
        "cuda",
    ]
    subprocess.run(command, cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--data", default=ROOT / "examples" / "trips.jsonl", help="labelled text")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased", help="to train")
    parser.add_argument("--model", default="dslim/bert-base-NER", help="a token classifier")
    parser.add_argument("--export", help="an export of it, to time with onnxruntime-gpu")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--small", action="store_true", help="tiny inputs, for a rehearsal")
    options = parser.parse_args()
    if options.device != "cpu":
        if not torch.cuda.is_available():
            parser.error("torch finds no CUDA GPU")
        print(torch.cuda.get_device_name(options.device))
    for part in options.parts:
        {"tests": tests, "crf": crf, "training": training, "tagging": tagging}[part](options)


if __name__ == "__main__":
    main()
