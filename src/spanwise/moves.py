"""Rename many files, all or none.

This also runs as a program, which reads its moves as JSON. It imports nothing of Spanwise, so it
starts at once, and it goes on to the end if the process that started it is killed.
"""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

Moves = Sequence[tuple[Path, Path]]


def move_all(moves: Moves) -> None:
    """An error undoes the moves before it."""
    for done, (old, new) in enumerate(moves):
        try:
            old.replace(new)
        except OSError:
            for before, after in reversed(moves[:done]):
                after.replace(before)
            raise


def move_all_apart(moves: Moves, spent: Sequence[Path]) -> None:
    """As ``move_all``, in a detached process, which then removes the ``spent`` files."""
    order = json.dumps([moves, spent], default=str).encode()
    command = [sys.executable, "-I", "-S", __file__]
    ended = subprocess.run(
        command, input=order, stdout=subprocess.PIPE, start_new_session=True, check=False
    )
    if ended.stdout:
        raise OSError(*json.loads(ended.stdout))
    if ended.returncode:
        raise OSError("The new files could not all be moved into place. Run the command again.")


def _main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        moves, spent = json.load(sys.stdin)
    except ValueError:  # The order was cut short by a kill, so nothing moves.
        return
    try:
        move_all([(Path(old), Path(new)) for old, new in moves])
    except OSError as error:
        sys.stdout.write(json.dumps([error.errno, error.strerror, error.filename2]))
        return
    for name in spent:
        with suppress(OSError):
            Path(name).unlink()


if __name__ == "__main__":
    _main()
