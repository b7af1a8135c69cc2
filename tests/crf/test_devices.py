import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from spanwise.crf import SemiCRF
from tests.crf.devices import compare, compare_training

pytestmark = pytest.mark.slow

needs_triton = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@needs_triton
@pytest.mark.parametrize(("mode", "interpret"), [("interpret", "1"), ("compile", "0")])
def test_triton_kernels_without_a_gpu(mode, interpret, tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "tests.crf.devices", mode],
        env=os.environ | {"TRITON_INTERPRET": interpret, "TRITON_CACHE_DIR": str(tmp_path)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@needs_triton
@pytest.mark.skipif(os.environ.get("TRITON_INTERPRET") == "1", reason="the interpreter takes any")
def test_triton_refuses_cpu_tensors():
    with pytest.raises(ValueError, match="needs CUDA tensors, but scores is on cpu"):
        SemiCRF(torch.zeros(1, 2, 2, 2), backend="triton")


@needs_gpu
@pytest.mark.parametrize("backend", ["numba", pytest.param("triton", marks=needs_triton)])
def test_cuda_gives_the_same_answers(backend):
    compare("cuda", backend)


@needs_gpu
@needs_triton
def test_cuda_gives_the_same_training_losses(monkeypatch):
    compare_training("cuda", monkeypatch)
