"""What a long run needs besides its job: workers, a journal to resume from, and progress."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanwise.atomic_write import is_stream, remove_drafts
from spanwise.batch.journal import Journal
from spanwise.batch.progress import Progress
from spanwise.batch.workers import Job, Task, few_collections, results
from spanwise.documents import Inputs
from spanwise.errors import ConfigError
from spanwise.views.progress import Bar

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    inputs: Inputs
    workers: int = 1
    journal: Journal | None = None
    progress: Progress | None = None

    def results(self, job: Job, tasks: Iterable[Task]) -> Generator[tuple[Any, Any], None, None]:
        return results(job, tasks, self.workers, self.journal)

    def advance(self, records: int) -> None:
        if self.progress:
            self.progress.add(records)


@contextmanager
def running(
    inputs: Inputs,
    output: Path | None,
    *,
    verb: str | None,
    workers: int = 1,
    resume: bool = False,
    settings: object = None,
) -> Iterator[Run]:
    """A run that can be resumed if it has ``settings``, and its output is a file or a folder.

    Progress is shown under the ``verb``, if there is one.
    """
    path = None if output is None or settings is None else _journal_path(output)
    if resume and not (output and path):
        raise ConfigError("--resume needs the file or folder that is written. Give --output.")
    if resume and output:
        remove_drafts(output)
    journal = Journal(path, settings, resume=resume) if path else None
    try:
        with Bar(total=inputs.size, done=0, shown=verb is not None) as bar, few_collections():
            progress = Progress(verb, inputs, bar, logs=not bar.is_shown) if verb else None
            yield Run(inputs, workers, journal, progress)
    except BaseException:
        if journal and journal.close():
            _LOG.info("The work so far is kept. To use it, give the same command with --resume.")
        raise
    if journal:
        journal.close()
        journal.path.unlink(missing_ok=True)
        if resume:
            _LOG.info("Resumed, with %s batches that were done before.", f"{journal.reused:,}")


def _journal_path(output: Path) -> Path | None:
    """Inside a folder that exists, as the place above it may not be ours to write in."""
    if output.is_dir():
        return output / ".spanwise-resume"
    if is_stream(output):
        return None
    return output.with_name(f".spanwise-resume-{output.name[:60]}")
