"""Checks that another device or back end answers as the CPU kernels do.

Triton chooses between compiling and interpreting when it is imported, so each way has a process:

    TRITON_INTERPRET=1 python -m tests.crf.devices interpret
    python -m tests.crf.devices compile
"""

import itertools
import math
import sys

import torch

from spanwise.crf import SemiCRF, segmentation_loss
from tests.crf.oracle import Case, make_case


def examples():
    yield make_case((4, 6, 3, 3), [6, 0, 1, 4])
    yield make_case((2, 5, 7, 1), [5, 2], linked=False)
    yield make_case((2, 5, 3, 4), [5, 3], ties=True, linked=False)
    yield make_case((2, 5, 2, 5), [4, 5], scale=3000.0, forbid=0.3, ties=True)
    yield make_case((1, 18, 18, 17), forbid=0.2)


def answers(case, device, backend, dtype):
    tensors = (t if t is None else t.to(device, dtype) for t in case[:2])
    case = Case(*tensors, case.lengths).leaves()
    dist = SemiCRF(*case, backend=backend)
    weights = torch.linspace(-1, 2, len(case.lengths), device=device)
    results = [dist.log_partition, dist.marginals, dist.max_marginals]
    results += case.gradients((dist.log_partition * weights).sum())
    paths = None
    if dist.log_partition.isfinite().all():
        paths = dist.mode, dist.topk(3), dist.sample(generator=torch.Generator().manual_seed(0))
    if paths and case.scores.shape[1] == 6:
        kinds = ["margin", "softmax-margin"]
        for value in [dist.entropy(), *(segmentation_loss(dist, paths[2], kind) for kind in kinds)]:
            results += [value, *case.gradients((value * weights).sum())]
    assert {result.device.type for result in results} == {device}
    return [result.detach().cpu() for result in results], paths


def compare(device, backend):
    broken = make_case((3, 3, 2, 2))
    broken.scores[0, 1, 0, 1], broken.scores[1, 0] = math.nan, -math.inf
    runs = [(case, torch.float32) for case in (*examples(), broken)]
    for case, dtype in [*runs, (next(examples()), torch.float64)]:
        tensors, paths = answers(case, device, backend, dtype)
        expected, expected_paths = answers(case, "cpu", "numba", dtype)
        torch.testing.assert_close(tensors, expected, equal_nan=True)
        assert paths == expected_paths


def compile_for_hopper():
    """The interpreter is lax about types, so build real GPU code too, which needs no GPU."""
    import triton
    from triton.backends.compiler import GPUTarget

    from spanwise.crf import triton_kernels as kernels

    types = dict.fromkeys(["scores", "marginals"], "*fp32") | dict.fromkeys("NWC", "i32")
    types |= dict.fromkeys(["lengths", "rows"], "*i64")
    sizes = {"TILE": 16, "BLOCK": 32, "WIDTHS": 16}
    for kernel, flag in itertools.product(
        [kernels.forward, kernels.backward, kernels.trace], [True, False]
    ):
        constants = {p.name: sizes.get(p.name, flag) for p in kernel.params if p.is_constexpr}
        signature = {name: types.get(name, "*fp64") for name in kernel.arg_names}
        signature |= dict.fromkeys(constants, "constexpr")
        source = triton.compiler.ASTSource(kernel, signature, constants)
        assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]


if __name__ == "__main__":
    compile_for_hopper() if sys.argv[1] == "compile" else compare("cpu", "triton")
