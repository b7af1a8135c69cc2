"""One step of optimisation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from spanwise.errors import ConfigError
from spanwise.storage.compact_weights import UNITS
from spanwise.training.data.examples import Example
from spanwise.training.distributed import SINGLE_PROCESS, ProcessGroup
from spanwise.training.setup import Setup

_TABLES = ("head.transitions", "head.hybrid.widths")
"""These may need a higher rate: a step moves a table's score by one weight's change, and any other
score by the changes of hundreds of weights."""


class TrainingStep:
    """AdamW on a network, with one learning rate for its encoder and one for the rest."""

    def __init__(
        self, setup: Setup, device: torch.device, processes: ProcessGroup = SINGLE_PROCESS
    ) -> None:
        self._setup = setup
        self._processes = processes
        self._device = device
        self.bf16 = _use_bf16(setup, device)
        self.optimizer = _optimizer(setup.network.to(device), setup)
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._network: nn.Module = setup.network
        if processes.size > 1:
            # Which parameters a batch uses depends on its words, intents and trees.
            self._network = DistributedDataParallel(setup.network, find_unused_parameters=True)

    def train_mode(self) -> None:
        """Turn dropout on. A ``dropout`` of 0 also leaves off that which an encoder has inside."""
        network = self._setup.network.train()
        if self._setup.featurizer.architecture.dropout == 0:
            for module in network.encoder.modules():
                module.training = isinstance(module, nn.RNNBase)  # else cuDNN keeps no gradient

    def __call__(self, batch: Sequence[Example], rate_factor: float) -> float:
        """Learn from a batch, of which each process takes a shard, and return its mean loss."""
        own = self._processes.shard(batch)
        weight = len(own) / len(batch)
        own = own or batch[:1]  # a process without a shard still joins in summing the gradients
        arrays = self._setup.featurizer.batch([example.sentence for example in own])
        targets, intents = [example.targets for example in own], [example.intent for example in own]
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self.bf16):
            loss = self._network(arrays, targets, intents).mean() * weight
        (loss * self._processes.size).backward()  # the processes' gradients are averaged
        limit = self._setup.settings.max_gradient_norm
        if not nn.utils.clip_grad_norm_(self._network.parameters(), limit).isfinite():
            raise ConfigError("Training diverged. Lower learning_rate and head_learning_rate.")
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * rate_factor
        with _by_novelty(self._setup):
            self.optimizer.step()
        self.optimizer.zero_grad()
        return sum(self._processes.all_gather(loss.item()))


@contextmanager
def _by_novelty(setup: Setup) -> Iterator[None]:
    """Rescale a step, so that inherited weights move at the encoder's rate and new at the head's.

    New labels and words start from nothing, and need a rate that would soon wreck the others.
    """
    cells = setup.inherited.cells if setup.inherited else {}
    ratio, parts = setup.schedule.learning_rate / setup.schedule.head_learning_rate, []
    for name, weights in setup.network.named_parameters() if cells else ():
        if name == UNITS:
            parts.append((weights.data[cells[name][0].stop :], 1 / ratio))
        elif name in cells and not name.startswith("encoder."):
            parts.append((weights.data[cells[name]], ratio))
    before = [part.clone() for part, _ in parts]
    yield
    for (part, factor), old in zip(parts, before, strict=True):
        part.lerp_(old, 1 - factor)


def _optimizer(network: nn.Module, setup: Setup) -> torch.optim.Optimizer:
    encoder_rate, head_rate = setup.schedule.learning_rate, setup.schedule.head_learning_rate
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        rate = encoder_rate if name.startswith("encoder.") else head_rate
        if name in _TABLES:
            rate *= setup.preset.table_rate
        decay = setup.settings.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": group, "lr": lr, "weight_decay": wd} for (lr, wd), group in groups.items()],
        fused=True,
    )


def _use_bf16(setup: Setup, device: torch.device) -> bool:
    """Whether to train in bf16: by default only a transformer, on a processor that has bf16."""
    if setup.settings.precision is not None:
        return setup.settings.precision == "bf16"
    if setup.featurizer.architecture.encoder.kind != "transformer":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
