"""How many cores, and how much memory, this process may use."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

_MOST_CORES = 16
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _groups_above(root: Path, membership: Path) -> list[Path]:
    try:
        group = next((line[4:] for line in membership.read_text().splitlines() if line.startswith("0::/")), "")
    except OSError:
        group = ""
    return [root / folder for folder in (Path(group), *Path(group).parents)]


def memory_quota(root: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> float:
    """The machine's memory, or a tighter cgroup limit above this process, in bytes."""
    quotas = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf]
    files = [group / "memory.max" for group in _groups_above(root, membership)]
    for file in (*files, root / "memory" / "memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # absent, or "max"
            quotas.append(int(file.read_text()))
    return min(quotas)


def cpu_quota(root: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> float:
    """The tightest cgroup limit above this process, in cores."""
    sources = [[group / "cpu.max"] for group in _groups_above(root, membership)]
    sources.append([root / "cpu/cpu.cfs_quota_us", root / "cpu/cpu.cfs_period_us"])
    quotas = [math.inf]
    for files in sources:
        try:
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
        except (OSError, ValueError):  # absent, or "max"
            continue
        quotas.append(quota / period if quota > 0 else math.inf)
    return min(quotas)


@cache
def core_count() -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, math.ceil(min(visible, cpu_quota(), _MOST_CORES)))
