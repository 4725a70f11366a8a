"""How many cores this process can keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


def cores() -> int:
    """Those it may run on, or fewer under a CPU quota such as `docker run --cpus`."""
    allowed = os.process_cpu_count() or 1
    return min(allowed, quota() or allowed)


@cache
def quota(root: Path = Path("/")) -> int | None:
    """The tightest CPU quota of this process's cgroups, in cores, rounded up."""
    quotas = []
    for folder in _cgroups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # v2, v1
            with suppress(OSError, ValueError):  # v2 writes no quota as "max", and v1 as -1
                time, period = " ".join((folder / name).read_text() for name in names).split()
                if int(time) > 0:
                    quotas.append(math.ceil(int(time) / int(period)))
    return min(quotas, default=None)


def _cgroups(root: Path) -> Iterator[Path]:
    """With their ancestors, whose quotas bind too. In a container only the top one may exist."""
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            group = PurePosixPath(path.lstrip("/"))
            yield from (mount / level for level in (group, *group.parents))
