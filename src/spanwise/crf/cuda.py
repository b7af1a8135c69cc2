"""The switch that puts Spanwise's own training and tagging on the GPU path."""

import os

import torch

from spanwise.crf.distribution import BackendName


def fast_cuda(device: torch.device) -> bool:
    """Whether `SPANWISE_FAST_CUDA=1` asks for the path, and the device can run it.

    It is not the default because it has not been measured on a GPU. Under Triton's interpreter the
    CPU stands in for one, which is how the path is tested.
    """
    capable = device.type == "cuda" or os.environ.get("TRITON_INTERPRET") == "1"
    return capable and os.environ.get("SPANWISE_FAST_CUDA") == "1"


def backend_for(scores: torch.Tensor) -> BackendName:
    """The back end on which a loss over these scores is computed."""
    return "triton" if fast_cuda(scores.device) else "numba"
