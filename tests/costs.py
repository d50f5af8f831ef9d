"""The CPU time and peak memory of one command."""

import json
import resource
import subprocess
import sys
from typing import NamedTuple

from tests.helpers import QMD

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


def cost_of(box, *argv, program=QMD, most_bytes=resource.RLIM_INFINITY):
    """Linux alone gives `ru_maxrss` in kilobytes."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _SMALL_PARENT, program, *argv],
        cwd=box.root,
        env={**box.env, "QMD_DAEMON": "0"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes)),
        capture_output=True,
        text=True,
        check=True,
    )
    status, seconds, megabytes = json.loads(done.stdout)
    assert status == 0, done.stderr
    return Cost(seconds, megabytes, done.stderr)
