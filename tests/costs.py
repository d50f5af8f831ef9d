"""The CPU time and peak memory of one command."""

import json
import resource
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks.peaks import watched_peaks
from tests.helpers import QMD

MEMORY_CAP = 2 * 1024**3

# Linux starts a child's peak at the size of its parent, and pytest may hold torch. So a small process is the parent.
_SMALL_PARENT = """
import json, os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(json.dumps([status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    elapsed: float

    def __str__(self):
        return f"{self.elapsed:.2f} s, {self.seconds:.2f} s of CPU, {self.megabytes:.0f} MB"


def cost_of(box, *argv, program=QMD, most_bytes=resource.RLIM_INFINITY):
    """Both figures include the workers'. Linux alone gives `ru_maxrss` in kilobytes."""
    started = time.monotonic()
    parent = subprocess.Popen(
        [sys.executable, "-S", "-c", _SMALL_PARENT, program, *argv],
        cwd=box.root,
        env={**box.env, "QMD_DAEMON": "0"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    with watched_peaks(parent.pid) as peaks:
        report, output = parent.communicate()
    peaks.pop(parent.pid, None)
    status, seconds, largest = json.loads(report)
    assert status == 0, output
    return Cost(seconds, max(largest, sum(peaks.values())), output, time.monotonic() - started)
