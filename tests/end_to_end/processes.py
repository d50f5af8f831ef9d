"""Watching the resident process."""

import sys
import time
from pathlib import Path


def resident_command(address, idle_seconds):
    """A resident process that stays the test's child."""
    code = f"from qmd.cli.run_resident import HANDLERS, server; server.serve({address!r}, HANDLERS, {idle_seconds})"
    return [sys.executable, "-P", "-c", code]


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
