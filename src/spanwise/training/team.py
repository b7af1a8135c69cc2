"""The processes that ``torchrun`` or ``accelerate launch`` starts for one run.

All hold the same network and go through the same batches, each taking a share of the sentences.
Only the first writes files and messages. A process that was started alone is a team of one.
"""

import atexit
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from spanwise.errors import ConfigError, DataWarning

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Team:
    """This process's number, from 0, and the count of all."""

    rank: int = 0
    size: int = 1

    @classmethod
    def launched(cls) -> "Team":
        """The team that the launcher's environment describes."""
        if "RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ.get("WORLD_SIZE", 1)))

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes."""
        return self.rank == 0

    @contextmanager
    def one_voice(self) -> Iterator[None]:
        """Keep the others from repeating the leader's progress and warnings."""
        if self.leads:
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
        """Meet the others, and check that all have the same request and see the same files."""
        if self.size == 1:
            return
        from accelerate import PartialState
        from torch import distributed

        from spanwise.runtime.torch_scorer import choose_device

        if (where := choose_device(device, None)).index is not None:
            raise ConfigError(f"Each process takes a GPU of its own. Give cuda, not {device}.")
        if not distributed.is_initialized():
            atexit.register(_disconnect)
        PartialState(cpu=where.type == "cpu")
        if len(set(self.gather(request))) > 1:
            raise ConfigError(
                "The processes have different data or settings. Give all the same documents, in "
                "the same order: training shares out each batch itself."
            )
        if len(set(self.gather(on_disk))) > 1:
            raise ConfigError("The processes see different runs at --out. Put it on a shared disk.")

    def share(self, items: Sequence[T]) -> Sequence[T]:
        """This process's part of a list that all have."""
        return items[self.rank :: self.size]

    def gather(self, value: T) -> list[T]:
        """The value of each process, by rank."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def wait(self) -> None:
        """Return once all have come this far."""
        self.gather(None)

    def reunite(self, share: Sequence[T]) -> list[T]:
        """The whole list, in order, from each process's part of it."""
        shares = self.gather(share)
        return [shares[at % self.size][at // self.size] for at in range(sum(map(len, shares)))]


ALONE = Team()


def _disconnect() -> None:
    from torch import distributed

    if distributed.is_initialized():
        distributed.destroy_process_group()
