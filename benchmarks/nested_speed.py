"""What nesting costs: with length, in a training step, and in tagging.

python benchmarks/nested_speed.py length
python benchmarks/nested_speed.py step CORPORA/genia/dev.jsonlines
python benchmarks/nested_speed.py tag CORPORA/genia/test.jsonlines --flat MODEL --nested MODEL

The two models are exports.
"""

import argparse
from functools import partial

from timing import race

import spanwise


def with_length() -> None:
    import torch

    from spanwise.crf import NestedCRF

    def gradient(scores: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return torch.autograd.grad(NestedCRF(scores).log_partition.sum(), scores)

    def mode(scores: torch.Tensor) -> list[list[tuple[int, int, int]]]:
        return NestedCRF(scores).mode

    torch.manual_seed(0)
    sizes = {n: (2 * torch.randn(4, n, 16, 8) - 6).requires_grad_() for n in (200, 2000, 20000)}
    for task in gradient, mode:
        times = race({str(n): partial(task, scores) for n, scores in sizes.items()}, rounds=5)
        print(task.__name__, ", ".join(f"N = {n}: {1000 * t:.1f} ms" for n, t in times.items()))


def in_a_step(data: str, encoder: str, steps: int) -> None:
    from stepping import Trainee, compare

    docs = spanwise.read(data)
    kinds = {"flat": False, "nested": True}
    compare({name: Trainee(docs, encoder=encoder, nested=kinds[name]) for name in kinds}, steps)


def in_tagging(data: str, flat: str, nested: str) -> None:
    texts = [doc.text for doc in spanwise.read(data)]
    models = {"flat": spanwise.load(flat, threads=1), "nested": spanwise.load(nested, threads=1)}
    for way, contenders in {
        "pipe": {name: partial(model.pipe, texts) for name, model in models.items()},
        "a call a text": {name: partial(map, model, texts) for name, model in models.items()},
    }.items():
        times = race(contenders, rounds=5)
        rates = ", ".join(f"{name} {len(texts) / each:,.0f}" for name, each in times.items())
        print(f"{way}: {rates} texts a second, {times['nested'] / times['flat']:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["length", "step", "tag"])
    parser.add_argument("data", nargs="?")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--flat")
    parser.add_argument("--nested")
    options = parser.parse_args()
    if options.what == "length":
        with_length()
    elif options.what == "step":
        in_a_step(options.data, options.encoder, options.steps)
    else:
        in_tagging(options.data, options.flat, options.nested)


if __name__ == "__main__":
    main()
