"""`qmd mcp --http --daemon` and `qmd mcp stop`."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.errors import QmdError
from indexer.support.atomic import touch_private
from indexer.support.locks import file_lock
from qmd.config.location import DEFAULT_INDEX
from qmd.index.opened import Index

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05
IS_BACKGROUND = "QMD_MCP_IN_BACKGROUND"


def _file(index: Index, suffix: str) -> Path:
    name = index.location.name
    stem = "mcp" if name == DEFAULT_INDEX else f"mcp-{name}"
    return index.environment.cache_folder / f"{stem}.{suffix}"


def running_pid(index: Index) -> int | None:
    """The server holds a lock on its PID file, so a stale number is never mistaken for it."""
    file = _file(index, "pid")
    if not file.exists():
        return None
    with file_lock(file, wait=False) as is_stale:
        text = "" if is_stale else file.read_text().strip()
    return int(text) if text.isdecimal() else None


@contextmanager
def registered(index: Index) -> Iterator[None]:
    file = _file(index, "pid")
    with file_lock(file):
        file.write_text(str(os.getpid()))
        yield


def start(index: Index, arguments: list[str]) -> tuple[int, Path]:
    """Start a server and wait until it listens. Returns its PID and its log."""
    log = _file(index, "log")
    named = ["--index", index.name] if index.name else []
    with file_lock(_file(index, "lock")):
        pid = running_pid(index)
        if pid:
            raise QmdError(f"Already running (PID {pid}). Run 'qmd mcp stop' first.")
        _file(index, "pid").unlink(missing_ok=True)
        touch_private(log)
        with log.open("wb") as output:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "qmd", "mcp", "--http", *arguments, *named],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
                env={**index.environment.variables, IS_BACKGROUND: "1"},
            )  # fmt: skip
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while not running_pid(index):
            if child.poll() is not None or time.monotonic() > give_up_at:
                child.kill()
                raise QmdError(f"the server did not start: {log.read_text(errors='replace').strip()[-300:]}")
            time.sleep(_POLL_SECONDS)
    return child.pid, log


def stop(index: Index) -> str:
    file = _file(index, "pid")
    if not file.exists():
        return "Not running (no PID file)."
    pid = running_pid(index)
    if pid:
        os.kill(pid, signal.SIGTERM)
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while running_pid(index):
            if time.monotonic() > give_up_at:
                raise QmdError(f"the server (PID {pid}) does not stop; end it with `kill -9 {pid}`")
            time.sleep(_POLL_SECONDS)
    file.unlink(missing_ok=True)
    return f"Stopped QMD MCP server (PID {pid})." if pid else "Cleaned up stale PID file (server was not running)."
