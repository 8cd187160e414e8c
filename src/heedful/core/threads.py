"""How many threads this process can really run at once."""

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


def _quotas(root: Path) -> Iterator[float]:
    """In cores, from our control groups and all groups above them."""
    groups = {PurePosixPath()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            own = PurePosixPath(line.split(":", 2)[-1].lstrip("/"))
            groups.update([own, *own.parents])
    mount = root / "sys/fs/cgroup"
    for group in groups:
        with suppress(OSError, ValueError):  # "max" is no number, and means no quota
            quota, period = (mount / group / "cpu.max").read_text().split()
            yield int(quota) / int(period)
        with suppress(OSError, ValueError):
            old_quota = int((mount / "cpu" / group / "cpu.cfs_quota_us").read_text())
            if old_quota > 0:
                yield old_quota / int((mount / "cpu" / group / "cpu.cfs_period_us").read_text())
