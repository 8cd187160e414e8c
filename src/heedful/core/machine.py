"""What this process may really use of the machine, which in a container is less than all."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MOST_THREADS = 256


def available_threads(root: Path = Path("/")) -> int:
    """The cores that we may use, or the container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Rounded down: threads that overrun a quota are all paused until its period ends.
    return max(1, int(min(cores, MOST_THREADS, *_quotas(root))))


def available_memory(root: Path = Path("/")) -> int:
    """In bytes, counting the files' cache that the system would give up."""
    import psutil

    rooms = [psutil.virtual_memory().available]
    for group in (root / "sys/fs/cgroup" / each for each in _groups(root)):
        with suppress(OSError, ValueError, KeyError):  # "max" is no number, and means no limit
            use = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
            used = int((group / "memory.current").read_text()) - int(use["inactive_file"])
            rooms.append(int((group / "memory.max").read_text()) - used)
    return min(rooms)


def _groups(root: Path) -> set[PurePosixPath]:
    """Our control groups, and all groups above them."""
    groups = {PurePosixPath()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            own = PurePosixPath(line.split(":", 2)[-1].lstrip("/"))
            groups.update([own, *own.parents])
    return groups


def _quotas(root: Path) -> Iterator[float]:
    """In cores."""
    mount = root / "sys/fs/cgroup"
    for group in _groups(root):
        with suppress(OSError, ValueError):  # "max" is no number, and means no quota
            quota, period = (mount / group / "cpu.max").read_text().split()
            yield int(quota) / int(period)
        with suppress(OSError, ValueError):
            old_quota = int((mount / "cpu" / group / "cpu.cfs_quota_us").read_text())
            if old_quota > 0:
                yield old_quota / int((mount / "cpu" / group / "cpu.cfs_period_us").read_text())
