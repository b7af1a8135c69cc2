"""Write files all or nothing: each under another name first, and then all moved into place."""

import errno
import io
import os
import secrets
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_MOST_LINKS = 40


class Drafts:
    """New files that wait under temporary names. Get one from ``drafting``."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def make_folder(self, path: Path) -> None:
        """Make a folder if it is missing. If the drafts are discarded, it goes with them."""
        if not path.is_dir():
            path.mkdir()
            self._new_folders.append(path)

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        """The stream that will become the file at ``path``."""
        with self.named(path) as draft, draft.open("wb") as stream:
            yield stream

    @contextmanager
    def named(self, path: Path) -> Iterator[Path]:
        """The name of the file that will take the place of ``path``. A link to it stays a link."""
        check_writable(path)
        target = path.resolve()
        draft = self._drafts[target] = target.with_name(f".spanwise-{secrets.token_hex(6)}.tmp")
        try:
            draft.touch(exist_ok=False)
            draft.chmod(mode := (path if path.exists() else draft).stat().st_mode)
            yield draft
            draft.chmod(mode)  # A library may have put a private file in the draft's place.
            with draft.open("r+b") as stream:
                os.fsync(stream.fileno())
        except OSError as error:
            if error.errno is None or error.filename not in (None, str(draft)):
                raise
            raise OSError(error.errno, error.strerror, str(path)) from None

    def commit(self) -> None:
        for target, draft in self._drafts.items():
            draft.replace(target)
        self._drafts, self._new_folders = {}, []

    def discard(self) -> None:
        for draft in self._drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def drafting() -> Iterator[Drafts]:
    """Move the drafts into place if the block ends well. However else it ends, remove them."""
    drafts = Drafts()
    with _discarding_on_signals(drafts):
        try:
            yield drafts
            drafts.commit()
        finally:
            drafts.discard()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The stream for one file. A pipe, a device or an open descriptor is written as it stands."""
    if (descriptor := _descriptor(path)) is not None:
        # Opening it by name would empty the file that a shell has opened for appending.
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
    else:
        with drafting() as drafts, drafts.open(path) as draft:
            yield draft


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


@contextmanager
def _discarding_on_signals(drafts: Drafts) -> Iterator[None]:
    """By default these signals end a process without running any ``finally`` clause.

    A program's own handlers are left alone, and only the main thread may set one.
    """
    owner = os.getpid()

    def end(number: int, _: object) -> None:
        if os.getpid() == owner:  # and not a forked child
            drafts.discard()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        raise SystemExit(128 + number)  # a container's first process ignores the default action

    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _ENDING_SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
