"""How many CPU cores this process may use, given its affinity and its container's quota."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """At least one. Part of a core is not counted, as a thread for it would be throttled."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([allowed or 1, *_quotas()]))


def core_limit() -> int | None:
    """The usable cores, or ``None`` if they are all the machine's, as libraries assume."""
    cores = usable_cores()
    return cores if cores < (os.cpu_count() or 1) else None


def _quotas() -> Iterator[int]:
    """The whole cores that Linux grants the process's control group, and each group above it."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers == "":  # version 2
            root, names = _CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, names = _CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in own, *own.parents:
            with suppress(OSError):  # a container sees its own group as the root
                quota, period = " ".join((root / folder / n).read_text() for n in names).split()
                if quota not in ("max", "-1"):
                    yield int(quota) // int(period)
