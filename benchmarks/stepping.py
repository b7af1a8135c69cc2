"""Time whole training steps of several models on the same sentences, turn by turn."""

import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from spanwise import DataWarning, Doc
from spanwise.config import TrainConfig
from spanwise.training.setup import set_up
from spanwise.training.step import TrainingStep


class Trainee:
    """A model at the start of training, with one epoch's batches."""

    def __init__(self, docs: Sequence[Doc], **settings: Any) -> None:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            setup = set_up(docs, TrainConfig(**settings))
        self.examples = setup.examples
        self.size, self._sampler = setup.settings.batch_size, setup.sampler
        self._step = TrainingStep(setup, torch.device("cpu"))
        setup.network.train()

    def seconds(self, indices: Sequence[int]) -> float:
        """The time of a step on these examples: forward, loss, backward, clipping and AdamW."""
        batch = [self.examples[index] for index in indices]
        start = time.perf_counter()
        self._step(batch, 1.0)
        return time.perf_counter() - start

    def batches(self) -> list[list[int]]:
        """The trainer's own batches, as indices, from the shortest to the longest."""
        epoch = [batch.tolist() for batch in self._sampler.batches("0")]
        return sorted(epoch, key=lambda batch: self.examples[batch[0]].sentence.size)


def compare(trainees: Mapping[str, Trainee], steps: int) -> None:
    """Print each model's time as a ratio to the first's, over batches spread evenly by length."""
    first = next(iter(trainees.values()))
    epoch = first.batches()
    chosen = [epoch[int((at + 0.5) * len(epoch) / steps)] for at in range(steps)]
    for trainee in trainees.values():  # compile, and allocate for the largest
        trainee.seconds(chosen[-1])
    totals = dict.fromkeys(trainees, 0.0)
    for turn, batch in enumerate(chosen):
        for name in list(trainees)[:: -1 if turn % 2 else 1]:
            totals[name] += trainees[name].seconds(batch)
    base = next(iter(totals.values()))
    print(f"{steps} steps of {first.size} sentences, {torch.get_num_threads()} threads")
    for name, total in totals.items():
        times = f"{total / steps:7.3f} s a step  {total / steps * len(epoch):7.1f} s an epoch"
        print(f"  {name:32} {times}  {total / base:5.2f} times")
