"""The training loop: epochs, validation, the best weights, checkpoints and early stopping."""

import hashlib
import logging
import time
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Any

import torch

from spanwise.backends.torch_scorer import TorchScorer
from spanwise.errors import ConfigError
from spanwise.tagging import Model
from spanwise.training.distributed import ProcessGroup
from spanwise.training.fingerprints import FREE_ON_RESUME, matches
from spanwise.training.selection import epochs_without_gain, is_kept, standard_error
from spanwise.training.setup import Setup
from spanwise.training.step import TrainingStep
from spanwise.training.tensorboard_log import EventWriter
from spanwise.training.validation import DevSets, Record, describe, validate
from spanwise.training.workspace import Workspace
from spanwise.views.progress import Bar

_log = logging.getLogger("spanwise")

_STEPS_A_LOG_POINT = 10


@dataclass
class State:
    """How far a run has come. ``history`` has a record for each finished epoch.

    ``defaults`` replace today's in a run that an older release began; see ``storage.migrations``.
    """

    settings: dict[str, Any]
    data: str
    step: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0
    best_epoch: int = 0
    history: list[Record] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)


class Loop:
    """Runs the epochs. Batches and randomness follow from the seed, so resuming changes nothing."""

    def __init__(
        self,
        setup: Setup,
        dev: DevSets,
        workspace: Workspace,
        *,
        device: torch.device,
        processes: ProcessGroup,
        fingerprint: str,
    ) -> None:
        self._setup = setup
        self._settings = setup.settings
        self._dev = dev
        self._workspace = workspace
        self._stop_early = setup.settings.epochs is None and bool(dev)
        self._lenient = setup.preset.allows_for_chance
        self._processes = processes
        self._step = TrainingStep(setup, device, processes)
        self._model = Model(setup.featurizer, TorchScorer(setup.network))
        self._seeds = [f"{setup.settings.seed}/{epoch}" for epoch in range(setup.schedule.epochs)]
        self._sizes = list(map(setup.sampler.count, self._seeds))
        self._total = sum(self._sizes)
        record = setup.settings.record(setup.schedule)
        fixed = {key: value for key, value in record.items() if key not in FREE_ON_RESUME}
        self._state = State(fixed, fingerprint)
        self._ticked = self._saved = time.monotonic()
        length = "at most " * self._stop_early + _counted(len(self._sizes), "epoch")
        precision = "bf16" if self._step.bf16 else "float32"
        place = f"{device}, in {processes.size} processes" if processes.size > 1 else device
        steps = _counted(self._sizes[0], "step")
        _log.info(f"Training for {length} of {steps}, in {precision} on {place}.")

    def resume(self, stored: State) -> None:
        """Go on from the workspace's checkpoint, which must be of the same data and settings."""
        now = self._state.settings
        changed = [key for key, value in stored.settings.items() if now.get(key) != value]
        if changed or not matches(stored.data, self._state.data):
            cause = "other data"
            if changed:
                cause = ", ".join(f"{key} = {stored.settings[key]!r}" for key in changed)
            raise ConfigError(
                f"The unfinished run in {self._workspace.root} had {cause}. Repeat its command "
                "with --resume, or use --overwrite in place of --resume to start again."
            )
        self._workspace.restore(self._setup.network, self._step.optimizer)
        self._processes.barrier()  # the checkpoint stays until all have read it
        self._state = replace(stored, data=self._state.data)
        _log.info(f"Resuming after step {stored.step:,} of {self._total:,}.")

    def run(self, *, progress: bool) -> State:
        """Train to the end, leaving the best weights in the workspace."""
        state = self._state
        logs = self._workspace.logs if self._processes.is_main else None
        events = EventWriter(logs, first_step=state.step + 1)
        while len(state.history) < len(self._sizes) and not self._stalled():
            with Bar(total=self._total, done=state.step, shown=progress) as bar:
                self._train_epoch(events, bar)
            self._validate(events)
            if len(state.history) < len(self._sizes):
                self._checkpoint(after_seconds=min(10, 60 * self._settings.checkpoint_minutes))
        return state

    def _train_epoch(self, events: EventWriter, bar: Bar) -> None:
        state, epoch = self._state, len(self._state.history)
        self._step.train_mode()
        batches = self._setup.sampler.batches(self._seeds[epoch])
        for batch in batches[state.step - sum(self._sizes[:epoch]) :]:
            digest = hashlib.sha256(f"{self._settings.seed}/{state.step}".encode()).digest()
            torch.manual_seed(int.from_bytes(digest[:7]) + self._processes.rank)
            loss = self._step([self._setup.examples[at] for at in batch], self._rate_factor())
            state.step += 1
            state.loss_sum += loss
            self._tick()
            if state.step % _STEPS_A_LOG_POINT == 0:
                events.add(state.step, {"train/loss": loss, "train/rate": self._rate_factor()})
            name = f"Epoch {epoch + 1}/{len(self._sizes)}"
            bar.update(state.step, name, f"loss {loss:.2f}, {self._time_left()} left")
            self._checkpoint(after_seconds=60 * self._settings.checkpoint_minutes)

    def _rate_factor(self) -> float:
        """A linear rise over the warm-up, then a linear fall to zero."""
        step, rise = self._state.step, int(self._settings.warmup * self._total)
        return (step + 1) / rise if step < rise else (self._total - step) / (self._total - rise)

    def _validate(self, events: EventWriter) -> None:
        state, epoch = self._state, len(self._state.history) + 1
        self._setup.network.eval()
        record = {"loss": state.loss_sum / self._sizes[epoch - 1]}
        layered = len(self._setup.network.layers) > 1
        record |= validate(self._model, self._dev, self._processes, layered=layered)
        state.history.append(record)
        margin = standard_error(state.history, self._dev) if self._lenient else 0.0
        kept = is_kept(state.history, margin) if self._dev else epoch == len(self._sizes)
        if kept:
            state.best_epoch = epoch
            if self._processes.is_main:
                self._workspace.save_best(self._setup.network)
        state.loss_sum = 0.0
        self._tick()
        curves = {f"{'epoch' if key == 'loss' else 'dev'}/{key}": record[key] for key in record}
        events.add(state.step, curves)
        _log.info(
            f"Epoch {epoch}/{len(self._sizes)}: {describe(record)}"
            f"{' (kept)' if kept and self._dev else ''}, {self._time_left()} left"
        )

    def _stalled(self) -> bool:
        """Whether a third of the schedule has passed without a gain, in its second half.

        A run that allows for chance counts from the epoch that is kept, and not from the best.
        """
        state = self._state
        done, planned = len(state.history), len(self._sizes)
        waited = done - state.best_epoch if self._lenient else epochs_without_gain(state.history)
        stalled = self._stop_early and 2 * done >= planned and waited >= max(3, planned // 3)
        if stalled:
            _log.info(f"Stopping early: no gain on dev data in {waited} epochs.")
        return stalled

    def _checkpoint(self, *, after_seconds: float) -> None:
        if self._processes.is_main and time.monotonic() - self._saved >= after_seconds:
            network, optimizer = self._setup.network, self._step.optimizer
            self._workspace.save_checkpoint(network, optimizer, asdict(self._state))
            self._saved = time.monotonic()

    def _tick(self) -> None:
        now = time.monotonic()
        self._state.seconds += now - self._ticked
        self._ticked = now

    def _time_left(self) -> timedelta:
        state = self._state
        return timedelta(seconds=round(state.seconds / state.step * (self._total - state.step)))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
