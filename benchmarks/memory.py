"""The memory of a running process with all its descendants, as Linux reports it."""

from pathlib import Path


def pss_megabytes(pid: int) -> float:
    """What they hold at this moment. A page that several processes share is split among them."""
    return _total_megabytes(pid, "smaps_rollup", "Pss:")


def peak_megabytes(pid: int) -> float:
    """The sum of the most that each has ever held. A shared page counts in full, so this errs on the high side."""
    return _total_megabytes(pid, "status", "VmHWM:")


def _total_megabytes(pid: int, file: str, field: str) -> float:
    kilobytes = 0
    for member in _family(pid):
        for line in Path(f"/proc/{member}/{file}").read_text().splitlines():
            if line.startswith(field):
                kilobytes += int(line.split()[1])
    return kilobytes / 1024


def _family(pid: int) -> list[int]:
    members = [pid]
    for child in _children(pid):
        members += _family(child)
    return members


def _children(pid: int) -> list[int]:
    """Not from /proc/PID/task/*/children, which misses a child when the thread that started it is just ending."""
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:  # it has just ended
            continue
        is_zombie = state == "Z"
        if int(parent) == pid and not is_zombie:
            children.append(int(stat.parent.name))
    return children
