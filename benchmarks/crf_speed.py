"""Time spanwise.crf beside pytorch-crf, flash-semicrf and torch-struct. Needs the bench extra.

python benchmarks/crf_speed.py --plot docs/crf.png
"""

import argparse
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import torch
from crf_contenders import BEST, CONTENDERS, GRADIENT, LOSS, Shape
from crf_plot import STYLES, Grid, draw
from crf_workers import Limits, Result, Worker, race

from spanwise.crf import SemiCRF

Workers = Mapping[str, Worker]

PARTS = ["tables", "grid", "long", "wide"]
TABLES = [Shape(16, 128, 16, 32), Shape(16, 32, 8, 12)]
CENTRE = Shape(16, 64, 8, 8)
SWEEPS = {"length": [16, 64, 256, 1024], "width": [4, 8, 16, 64], "labels": [2, 8, 32, 128]}
WITH_A_LOSS = ["Spanwise", "Spanwise layer", "pytorch-crf"]
WIDE = Shape(1, 100_000, 100, 32)
LONG = [Shape(1, length, 16, 32) for length in (1_000, 10_000, 100_000)]


def show(shape: Shape, job: str, results: Mapping[str, Result | str]) -> None:
    """Time, memory, and how many times as fast as pytorch-crf."""
    print(f"\n{job}: {shape}")
    peer = results.get("pytorch-crf")
    for name, result in results.items():
        if isinstance(result, str):
            print(f"  {name:16}{result:>14}")
            continue
        ratio = f"{peer.seconds / result.seconds:10.2f} x" if isinstance(peer, Result) else ""
        print(f"  {name:16}{result.seconds * 1e3:11.3f} ms{result.peak / 1e6:10.1f} MB{ratio}")


def tables(workers: Workers) -> None:
    for shape in TABLES:
        for job in (GRADIENT, LOSS, BEST):
            able = [each for each in workers.values() if job != LOSS or each.name in WITH_A_LOSS]
            show(shape, job, race(able, shape, job, turns=15, seconds=4))


def grid(workers: Workers) -> Grid:
    """A contender that runs into a limit sits out the larger sizes."""
    cells = {}
    for job in (GRADIENT, BEST):
        for axis, sizes in SWEEPS.items():
            running = [workers[name] for name in STYLES if name in workers]
            for shape in (CENTRE._replace(**{axis: size}) for size in sizes):
                if (shape, job) not in cells:
                    cells[shape, job] = race(running, shape, job, turns=3, seconds=0.5)
                    show(shape, job, cells[shape, job])
                running = [w for w in running if isinstance(cells[shape, job].get(w.name), Result)]
    return cells


def long_input(worker: Worker) -> None:
    for job in (GRADIENT, LOSS, "marginals", BEST, "entropy"):
        print(f"\n{job}: time a position, and peak memory as a multiple of the scores")
        for shape in LONG:
            (result,) = race([worker], shape, job, turns=5, seconds=2).values()
            if isinstance(result, Result):
                memory = result.peak / (4 * torch.Size(shape).numel())
                result = f"{result.seconds * 1e6 / shape.length:6.2f} µs {memory:6.2f} x"
            print(f"  {shape!s:48}{result}")
    print(f"\nThe marginals at a position sum to 1 within {coverage_error(LONG[-1]):.1e}")


def wide_input(workers: Workers) -> None:
    """flash-semicrf takes about an hour for this on a CPU, so it needs a higher `--seconds`."""
    able = [workers[name] for name in ("Spanwise layer", "flash-semicrf") if name in workers]
    show(WIDE, GRADIENT, race(able, WIDE, GRADIENT, turns=0, seconds=0))


def coverage_error(shape: Shape) -> float:
    torch.manual_seed(0)
    dist = SemiCRF(torch.randn(shape), torch.randn(shape.labels, shape.labels))
    reaching = dist.marginals.sum(3).flip(2).cumsum(2).flip(2)  # [b, i, w]: covers i to i + w
    covered = torch.stack([reaching[..., w].roll(w, 1) for w in range(shape.width)]).sum(0)
    return (covered - 1).abs().max().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, default=Path("crf.png"), help="where the grid goes")
    parser.add_argument("--threads", type=int, default=1, help="for each library")
    parser.add_argument("--gigabytes", type=float, default=5, help="the cap on each process")
    parser.add_argument("--seconds", type=float, default=15, help="the cap on each call")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    options = parser.parse_args()
    limits = Limits(options.threads, options.gigabytes, options.seconds)
    packages = [
        "torch",
        "numba",
        *{"pytorch-crf", "flash-semicrf", "torch-struct"} & {*options.only},
    ]
    print(*set(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())), limits)
    print(", ".join(f"{package} {version(package)}" for package in packages))
    workers = {name: Worker(name, limits) for name in options.only}
    if "tables" in options.parts:
        tables(workers)
    if "grid" in options.parts:
        draw(grid(workers), CENTRE, SWEEPS, options.plot)
    if "long" in options.parts:
        long_input(workers["Spanwise"])
    if "wide" in options.parts:
        wide_input(workers)


if __name__ == "__main__":
    main()
