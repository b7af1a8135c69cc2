"""Data-parallel training in the processes that ``torchrun`` or ``accelerate launch`` starts.

Every process holds the same network and goes through the same batches, taking a shard of each.
Only the main process writes files and messages. Without a launcher, the group has one process.
"""

import atexit
import gc
import logging
import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from spanwise.errors import ConfigError, DataWarning

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ProcessGroup:
    """This process's rank, from 0, and the number of processes."""

    rank: int = 0
    size: int = 1

    @classmethod
    def from_environment(cls) -> "ProcessGroup":
        """The group that the launcher's environment variables describe."""
        if "RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ.get("WORLD_SIZE", 1)))

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    @contextmanager
    def logging_on_main_only(self) -> Iterator[None]:
        """Silence progress messages and data warnings in all but the main process."""
        if self.is_main:
            yield
            return
        logger = logging.getLogger("spanwise")
        disabled, logger.disabled = logger.disabled, True
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                yield
        finally:
            logger.disabled = disabled

    def connect(self, device: str | None, request: str, *, on_disk: object) -> None:
        """Join the group, and check that all have the same request and see the same files."""
        if self.size == 1:
            return
        from torch import cuda, distributed

        from spanwise.backends.torch_scorer import choose_device

        if (where := choose_device(device, None)).index is not None:
            raise ConfigError(f"Each process takes a GPU of its own. Give cuda, not {device}.")
        if where.type == "cuda":
            cuda.set_device(int(os.environ.get("LOCAL_RANK", self.rank)) % cuda.device_count())
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if where.type == "cuda" else "gloo")
            atexit.register(_disconnect)
        if len(set(self.all_gather(request))) > 1:
            raise ConfigError(
                "The processes have different data or settings. Give all the same documents, in "
                "the same order: training shards each batch itself."
            )
        if len(set(self.all_gather(on_disk))) > 1:
            raise ConfigError("The processes see different runs at --out. Put it on a shared disk.")

    def shard(self, items: Sequence[T]) -> Sequence[T]:
        """This process's part of a list that all have."""
        return items[self.rank :: self.size]

    def unshard(self, shard: Sequence[T]) -> list[T]:
        """The whole list, in order, from each process's shard of it."""
        shards = self.all_gather(shard)
        return [shards[at % self.size][at // self.size] for at in range(sum(map(len, shards)))]

    def all_gather(self, value: T) -> list[T]:
        """The value of each process, by rank."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def barrier(self) -> None:
        """Return once every process has come this far."""
        self.all_gather(None)


SINGLE_PROCESS = ProcessGroup()


def _disconnect() -> None:
    """Leave the group before Python ends, as Gloo's threads abort if they cannot get the GIL."""
    from torch import distributed

    if distributed.is_initialized():
        gc.collect()  # a finished run may still hold the group, and so keep its threads alive
        distributed.destroy_process_group()
        time.sleep(0.1)
