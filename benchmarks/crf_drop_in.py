"""Time `spanwise.crf.CRF` beside pytorch-crf's class, by CPU time on one thread.

python benchmarks/crf_drop_in.py
"""

import time
from collections.abc import Callable
from statistics import median

import torch
import torchcrf

from spanwise.crf import CRF

SIZES = [(16, 128, 63), (16, 20, 9), (1, 20, 9)]  # batch, length, tags
TURNS, SECONDS_A_TURN = 9, 0.1


def jobs(crf: torch.nn.Module, batch: int, length: int) -> dict[str, Callable[[], object]]:
    torch.manual_seed(0)
    emissions = torch.randn(batch, length, crf.num_tags, requires_grad=True)
    tags = torch.randint(crf.num_tags, (batch, length))
    mask, leaves = torch.ones(batch, length, dtype=torch.bool), [emissions, *crf.parameters()]
    return {
        "loss and gradient": lambda: torch.autograd.grad(-crf(emissions, tags, mask), leaves),
        "decode": torch.no_grad()(lambda: crf.decode(emissions, mask)),
    }


def seconds(job: Callable[[], object]) -> float:
    job()
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < SECONDS_A_TURN:
        job()
        calls += 1
    return spent / calls


def main() -> None:
    torch.set_num_threads(1)
    for batch, length, tags in SIZES:
        both = [jobs(kind(tags, batch_first=True), batch, length) for kind in (CRF, torchcrf.CRF)]
        for name in both[0]:
            turns = [[seconds(each[name]) for each in both] for _ in range(TURNS)]
            ours, theirs = (1e3 * median(times) for times in zip(*turns, strict=True))
            print(
                f"batch {batch:2}, length {length:3}, {tags:2} tags, {name:18}: Spanwise "
                f"{ours:6.3f} ms, pytorch-crf {theirs:7.3f} ms, {theirs / ours:5.1f} times as fast"
            )


if __name__ == "__main__":
    main()
