"""Make a model once in a test run, however many processes run the tests."""

import os

from filelock import FileLock


def made_once(tmp_path_factory, name, make):
    """The folder that ``make(folder)`` fills. Tests must leave it as it is."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent  # each worker has a folder of its own inside the run's
    home = root / f"shared-{name}"
    home.mkdir(exist_ok=True)
    with FileLock(home / "lock"):
        if not (home / "done").exists():
            make(home / "model")
            (home / "done").touch()
    return home / "model"
