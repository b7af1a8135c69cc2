"""Checks that another device or back end answers as the CPU kernels do.

Triton chooses between compiling and interpreting when it is imported, so each way has a process:

    TRITON_INTERPRET=1 python -m tests.crf.devices interpret
    python -m tests.crf.devices compile
"""

import itertools
import math
import sys

import numpy as np
import pytest
import torch

from spanwise.crf import SemiCRF, segmentation_loss
from spanwise.structures import Evidence
from spanwise.structures.candidates import propose
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from tests.crf.oracle import Case, make_case, make_layer
from tests.spans import batch_of, gold_of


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


def layer_answers(shape, options, device, backend):
    layer, parts = make_layer(shape, **options)
    layer._backend, parts = backend, parts.detach().to(device).requires_grad_()
    if shape[0] == 3:
        parts.data[0, 1, 0], parts.data[1, 0] = math.nan, -math.inf
    dist = layer.to(device)(parts, [shape[1], 2, 1, 0][: shape[0]])
    values = [dist.log_partition]
    paths = dist.mode if values[0].isfinite().all() else None
    values += [dist.log_prob(paths)] if paths else []
    leaves = [parts, *layer.parameters()]
    results = list(
        torch.autograd.grad(sum(v * (k + 1) for k, v in enumerate(values)).sum(), leaves)
    )
    assert {result.device.type for result in values + results} == {device}
    return [result.detach().cpu() for result in values + results], paths


def compare_training(device, monkeypatch):
    """The losses of the trainer's own structure, which takes a list of candidate spans."""
    candidates = propose(batch_of([4, 2], [1, 3]), None, 0.0)
    values = torch.randn(len(candidates.first), 2, device=device, requires_grad=True)
    legal = values.where(torch.from_numpy(candidates.legal).to(device), -math.inf)
    structure = Segmentation(Scores(candidates, legal, torch.randn(2, 2, device=device)))
    gold = gold_of([[(0, 3, 1), (3, 4, 0)], [(0, 2, 1)]])
    evidence = Evidence(np.array([1]), np.array([[False, True]]), candidates.legal)
    results = []
    for switch, backend in ("0", "numba"), ("1", "triton"):
        monkeypatch.setenv("SPANWISE_FAST_CUDA", switch)
        assert structure.crf()._backend_name == backend
        loss = structure.loss(gold, "softmax-margin") - structure.log_partition(evidence)
        results.append([loss, torch.autograd.grad(loss.sum(), values, retain_graph=True)])
    torch.testing.assert_close(*results)


def compare(device, backend):
    broken = make_case((3, 3, 2, 2))
    broken.scores[0, 1, 0, 1], broken.scores[1, 0] = math.nan, -math.inf
    runs = [(case, torch.float32) for case in (*examples(), broken)]
    for case, dtype in [*runs, (next(examples()), torch.float64)]:
        tensors, paths = answers(case, device, backend, dtype)
        expected, expected_paths = answers(case, "cpu", "numba", dtype)
        torch.testing.assert_close(tensors, expected, equal_nan=True)
        assert paths == expected_paths
    for shape, options in [
        ((4, 7, 3, 3), {"dtype": torch.float32}),
        ((2, 5, 6, 1), {"linked": False, "ties": True}),
        ((1, 5, 2, 18), {"scale": 3000.0, "forbid": 0.2, "ties": True}),
        ((3, 3, 2, 2), {}),
    ]:
        tensors, paths = layer_answers(shape, options, device, backend)
        expected, expected_paths = layer_answers(shape, options, "cpu", "numba")
        torch.testing.assert_close(tensors, expected, equal_nan=True)
        assert paths == expected_paths


def compile_for_hopper():
    """The interpreter is lax about types, so build real GPU code too, which needs no GPU."""
    import triton
    from triton.backends.compiler import GPUTarget

    from spanwise.crf import triton_factorised, triton_kernels

    types = dict.fromkeys(["scores", "parts", "marginals"], "*fp32") | dict.fromkeys("NWC", "i32")
    types |= dict.fromkeys(["lengths", "rows"], "*i64")
    sizes = {"TILE": 16, "BLOCK": 32, "WIDTHS": 16}
    modules, names = [triton_kernels, triton_factorised], ["forward", "backward", "trace"]
    for module, name, flag in itertools.product(modules, names, [True, False]):
        kernel = getattr(module, name)
        constants = {p.name: sizes.get(p.name, flag) for p in kernel.params if p.is_constexpr}
        signature = {name: types.get(name, "*fp64") for name in kernel.arg_names}
        signature |= dict.fromkeys(constants, "constexpr")
        source = triton.compiler.ASTSource(kernel, signature, constants)
        assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]


if __name__ == "__main__":
    if sys.argv[1] == "compile":
        compile_for_hopper()
    else:
        compare("cpu", "triton")
        compare_training("cpu", pytest.MonkeyPatch())
