"""A progress bar on standard error."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


class Bar:
    """A bar that shows only on a terminal, and leaves nothing behind. Without a total it pulses."""

    def __init__(self, *, total: int | None, done: int, shown: bool) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}"),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=not (shown and console.is_terminal),
        )
        self.is_shown = not self._progress.disable
        self._task = self._progress.add_task("", total=total, completed=done, note="")

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def update(self, done: int, name: str, note: str) -> None:
        """Move the bar, and set the words on either side of it."""
        self._progress.update(self._task, completed=done, description=name, note=note)
