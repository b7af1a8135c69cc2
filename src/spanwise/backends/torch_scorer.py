"""Run a network with torch. This module is imported only when a model needs it."""

import os
from contextlib import nullcontext
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from spanwise.backends.cores import core_limit
from spanwise.crf.cuda import fast_cuda
from spanwise.errors import ConfigError, ModelError
from spanwise.nn.inputs import Inputs
from spanwise.nn.network import Network, build_network
from spanwise.storage.compact_weights import in_floats, read_compact_weights
from spanwise.storage.folder import (
    GRAPH,
    TABLES,
    WEIGHTS,
    Manifest,
    damaged,
    is_classifier,
    read_featurizer,
    read_manifest,
)
from spanwise.structures.scores import Positions, Scores, Values
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer

# OpenMP's threads do not survive a fork, and a child that asks for several waits for them for ever.
_FIRST_PROCESS = os.getpid()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class TorchScorer:
    """Scores batches of sentences. The network must be in evaluation mode."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @property
    def on_gpu(self) -> bool:
        return fast_cuda(self._network.device)

    @torch.no_grad()
    def score(self, batch: Batch) -> Scores:
        device = self._network.device
        with torch.autocast(device.type, torch.bfloat16) if self._in_bf16() else nullcontext():
            states, intents = self._network.encode(Inputs.of(batch, device))
        states = states.float()
        candidates, values, transitions, tables, *_ = self._network.score(states, batch)[0]

        @torch.no_grad()
        def tree_tables(leaves: Positions, children: Positions) -> dict[str, Values]:
            assert tables is not None
            return {name: _array(table) for name, table in tables(leaves, children).items()}

        arrays = _array(values), _array(transitions)
        return Scores(candidates, *arrays, tables and tree_tables, _array(intents))

    def _in_bf16(self) -> bool:
        """Only a transformer, on the GPU path. The head stays in float32."""
        if not (self.on_gpu and self._network.has_transformer):
            return False
        return self._network.device.type != "cuda" or torch.cuda.is_bf16_supported(False)


def read_trainable(
    folder: Path, manifest: Manifest | None = None
) -> tuple[Manifest, Featurizer, Network]:
    """A model whose network is in torch. Of exported models, only a compiled one can be rebuilt.

    A ``manifest`` spares checking the files again.
    """
    if is_classifier(folder):
        from spanwise.backends.classifiers import read_classifier  # transformers is slow to import

        return read_classifier(folder)
    manifest = manifest or read_manifest(folder)
    if TABLES in manifest.files:
        raise ModelError(f"{folder} is a table model, which only tags. Use it as it is.")
    if GRAPH in manifest.files:
        raise ModelError(f"{folder} is exported, and only tags. Give the model that it came from.")
    featurizer = read_featurizer(folder, manifest)
    return manifest, featurizer, read_network(folder, featurizer)


def read_network(folder: Path, featurizer: Featurizer) -> Network:
    """A folder's network, on the CPU and in evaluation mode."""
    with torch.random.fork_rng(devices=[]):  # loading a model leaves the caller's seed alone
        network = build_network(featurizer)
    try:
        network.load_state_dict(_weights(folder, featurizer))
    except (SafetensorError, RuntimeError) as error:
        raise damaged(folder / WEIGHTS, str(error).splitlines()[0].rstrip(":")) from error
    return network.eval()


def _weights(folder: Path, featurizer: Featurizer) -> dict[str, Tensor]:
    if (folder / WEIGHTS).exists():
        return load_file(folder / WEIGHTS)
    arrays = in_floats(read_compact_weights(folder, featurizer.architecture))
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def choose_device(name: str | None, threads: int | None) -> torch.device:
    """The named device, or CUDA where there is one. Also sets torch's thread count."""
    _set_threads(threads)
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    present = ["cpu", *["cuda"][:gpus], *(f"cuda:{index}" for index in range(gpus))]
    if name is not None and str(name) not in present:
        raise ConfigError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(name or ("cuda" if gpus else "cpu"))


def _set_threads(threads: int | None) -> None:
    """Torch keeps its own count unless one is given, or it is over a container's quota."""
    if os.getpid() != _FIRST_PROCESS:
        return
    if threads is None and (limit := core_limit()) and limit < torch.get_num_threads():
        threads = limit
    if threads is not None:
        torch.set_num_threads(threads)


def _array(tensor: Tensor | None) -> Values:
    return None if tensor is None else tensor.float().contiguous().numpy(force=True)
