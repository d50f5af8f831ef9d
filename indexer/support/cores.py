"""How many cores this process may use."""

import math
import os
from functools import cache
from pathlib import Path

_MOST_CORES = 16


def cpu_quota(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> float:
    """The tightest cgroup limit above this process, in cores."""
    try:
        group = next((line[4:] for line in membership.read_text().splitlines() if line.startswith("0::/")), "")
    except OSError:
        group = ""
    sources = [[root / folder / "cpu.max"] for folder in (Path(group), *Path(group).parents)]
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
