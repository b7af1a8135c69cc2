"""Say how far a run has come: as a bar on a terminal, and now and then as a line in a log."""

import logging
import time
from datetime import timedelta

from spanwise.documents import Inputs
from spanwise.views.progress import Bar

_LOG = logging.getLogger(__name__)
_LOG_SECONDS = 10.0


class Progress:
    """The total is the size of the inputs, which a pipe does not have."""

    def __init__(self, verb: str, inputs: Inputs, bar: Bar, *, logs: bool) -> None:
        self._verb, self._inputs, self._bar, self._logs = verb, inputs, bar, logs
        self._total, self._records = inputs.size, 0
        self._start = self._logged = time.monotonic()

    def add(self, records: int) -> None:
        self._records += records
        now, done = time.monotonic(), self._inputs.position
        note = f"{self._records:,} records"
        if self._total and done:
            left = timedelta(seconds=round((now - self._start) * (self._total - done) / done))
            note = f"{done / 1e6:,.1f} of {self._total / 1e6:,.1f} MB, {note}, {left} left"
        self._bar.update(done, self._verb, note)
        if self._logs and now - self._logged >= _LOG_SECONDS:
            share = f"{done / self._total:.0%}, " if self._total else ""
            _LOG.info("%s: %s%s", self._verb, share, note)
            self._logged = now
