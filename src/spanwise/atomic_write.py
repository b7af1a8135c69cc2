"""Write files all or nothing: each under another name first, and then all moved into place."""

import errno
import io
import os
import secrets
import shutil
import signal
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spanwise.moves import move_all, move_all_apart

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_MOST_LINKS = 40
_UNFINISHED: list["Drafts"] = []


class Drafts:
    """New files and folders that wait under temporary names. Get one from ``drafting``."""

    def __init__(self, *, outlasts_a_kill: bool = False) -> None:
        self._drafts: dict[Path, Path] = {}
        self._outlasts_a_kill = outlasts_a_kill
        self._owner = os.getpid()

    def make_folder(self, path: Path) -> None:
        """Draft a folder if it is missing. It will appear in one step, with all that it holds."""
        if path.exists() and not path.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(path))
        if not path.is_dir():
            with _blaming(path, draft := self.draft_of(path)):
                draft.mkdir(exist_ok=True)

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        """The stream that will become the file at ``path``."""
        with self.named(path) as draft, draft.open("wb") as stream:
            yield stream

    @contextmanager
    def named(self, path: Path) -> Iterator[Path]:
        """The name of the file that will take the place of ``path``. A link to it stays a link."""
        check_writable(path)
        with _blaming(path, draft := self.draft_of(path)):
            draft.touch(exist_ok=False)
            draft.chmod(mode := (path if path.exists() else draft).stat().st_mode)
            yield draft
            draft.chmod(mode)  # A library may have put a private file in the draft's place.
            with draft.open("r+b") as stream:
                os.fsync(stream.fileno())

    def draft_of(self, path: Path) -> Path:
        target = path.resolve()
        for place in target, *target.parents:
            if place in self._drafts:
                return self._drafts[place] / target.relative_to(place)
        return self._drafts.setdefault(target, _beside(target))

    def drop(self, path: Path) -> None:
        """Do not write this file after all."""
        self.draft_of(path).unlink()
        self._drafts.pop(path.resolve(), None)

    def commit(self) -> None:
        """Move every draft into place. A signal waits until then, and an error undoes the moves."""
        earlier = {path: _beside(path) for path in list(self._drafts)[:-1] if path.exists()}
        moves = [*earlier.items(), *((draft, path) for path, draft in self._drafts.items())]
        with _holding_signals():
            if self._outlasts_a_kill and len(moves) > 1:
                move_all_apart(moves, list(earlier.values()))
            else:
                move_all(moves)
            self._drafts = earlier
            self.discard()

    def discard(self) -> None:
        while self._drafts and os.getpid() == self._owner:  # and not a forked child
            _remove(self._drafts.popitem()[1])


@contextmanager
def drafting(*, outlasts_a_kill: bool = False) -> Iterator[Drafts]:
    """Move the drafts into place if the block ends well. However else it ends, remove them.

    With ``outlasts_a_kill``, not even SIGKILL stops the moves half way, for the cost of a process.
    """
    _UNFINISHED.append(drafts := Drafts(outlasts_a_kill=outlasts_a_kill))
    # By default these signals end a process without running any ``finally`` clause.
    by_default = [n for n in _ENDING_SIGNALS if signal.getsignal(n) == signal.SIG_DFL]
    with _handling(by_default, _discard_and_end):
        try:
            yield drafts
            drafts.commit()
        finally:
            drafts.discard()
            _UNFINISHED.remove(drafts)


def remove_drafts(path: Path) -> None:
    """Remove the drafts of a file, or of a folder and its files, that a killed process left."""
    target = path.resolve()
    own = target.parent.glob(f".spanwise-{_mark(target)}-*.tmp")
    for draft in [*own, *(target.rglob(".spanwise-*-*.tmp") if target.is_dir() else ())]:
        _remove(draft)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The stream for one file. A pipe, a device or an open descriptor is written as it stands."""
    if (descriptor := _descriptor(path)) is not None:
        # Opening it by name would empty the file that a shell has opened for appending.
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif is_stream(path):
        with path.open("wb") as stream:
            yield stream
    else:
        with drafting() as drafts, drafts.open(path) as draft:
            yield draft


def is_stream(path: Path) -> bool:
    """Whether a path names something other than a file to replace, such as a pipe or a device."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def write_texts(texts: Iterable[str], stream: BinaryIO, encoding: str = "utf-8") -> None:
    """Encode texts into a stream, with their line ends as they are, and leave it open."""
    wrapper = io.TextIOWrapper(stream, encoding, newline="", write_through=True)
    try:
        wrapper.writelines(texts)
    finally:
        wrapper.detach()


def write_files(files: Mapping[Path, Iterable[str]], folder: Path | None) -> None:
    """Write several text files, all or none. ``folder`` is made if it is missing."""
    with drafting() as drafts:
        if folder is not None:
            drafts.make_folder(folder)
        for path, texts in files.items():
            with drafts.open(path) as stream:
                write_texts(texts, stream)


def check_writable(path: Path) -> None:
    """Renaming onto a file asks only for its folder's permission, so the file's is checked here."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))


def _descriptor(path: Path) -> int | None:
    """The descriptor that a path such as ``/dev/stdout`` or ``/dev/fd/3`` stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _beside(target: Path) -> Path:
    return target.with_name(f".spanwise-{_mark(target)}-{secrets.token_hex(6)}.tmp")


def _mark(target: Path) -> str:
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"


def _remove(draft: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


@contextmanager
def _blaming(path: Path, draft: Path) -> Iterator[None]:
    """An error names the file that the user asked for, and not its draft."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


def _discard_and_end(number: int, _: object) -> None:
    for drafts in _UNFINISHED:
        drafts.discard()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process ignores the default action


@contextmanager
def _holding_signals() -> Iterator[None]:
    held: list[int] = []
    known = [n for n in (signal.SIGINT, *_ENDING_SIGNALS) if signal.getsignal(n) is not None]
    with _handling(known, lambda number, _: held.append(number)):
        yield
    for number in held:
        signal.raise_signal(number)


@contextmanager
def _handling(numbers: list[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    """Only the main thread may set a handler, so in any other this does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)
