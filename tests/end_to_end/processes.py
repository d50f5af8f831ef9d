"""Watching the resident process."""

import time
from pathlib import Path


def pid(box):
    return box.run("daemon", "status", "--json").json.get("pid")


def has_callers(box):
    """A connection that waits to be accepted is listed under the address too."""
    return Path("/proc/net/unix").read_text().count(box.env["XDG_RUNTIME_DIR"]) > 1


def wait_until(condition, seconds=30):
    give_up_at = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.02)
