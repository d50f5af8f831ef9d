"""The peak memory of a process together with its workers. The kernel records only that of the largest."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SECONDS_BETWEEN_LOOKS = 0.5


def megabytes_in(file: str, field: str) -> float:
    return int(Path(file).read_text().partition(f"\n{field}:")[2].split()[0]) / 1024


def peak_megabytes(pid: int) -> float:
    """The most that a process has ever held. A shared page counts in full."""
    return megabytes_in(f"/proc/{pid}/status", "VmHWM")


def family_of(pid: int) -> list[int]:
    """The process, and then its descendants."""
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            parents[int(name)] = int(Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()[1])
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


@contextmanager
def watched_peaks(pid: int) -> Iterator[dict[int, float]]:
    """Gathers the peak of a process and of each descendant, by pid. Their sum is at least their joint peak."""
    peaks: dict[int, float] = {}
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            for member in family_of(pid):
                with suppress(OSError, IndexError):  # it has just ended
                    peaks[member] = peak_megabytes(member)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        has_ended.set()
        watcher.join()
