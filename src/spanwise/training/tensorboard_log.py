"""A run's curves, in TensorBoard's format."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class EventWriter:
    """Writes each event at once, so that a full disk raises an error in the training thread.

    Without a folder it writes nothing.
    """

    def __init__(self, folder: Path | None, *, first_step: int) -> None:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        self._path = folder and folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(Event(file_version="brain.Event:2"))
        # This hides what a killed run logged after its last checkpoint.
        self._append(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        """Add a point to each of some curves."""
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        if self._path is None:
            return
        event.wall_time = time.time()
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
