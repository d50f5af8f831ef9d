"""Work that goes on after a search has answered: one thread for each index. Imports nothing heavy."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from indexer.errors import CancelledError

Step = Callable[[], bool]
"""Does some seconds of work, and returns whether there is more. An error ends the job."""

_HEAD_START_SECONDS = 0.3
"""A job waits this long, so that the search that started it does not wait behind its imports."""
_STOP_SECONDS = 1.0

in_resident_process = threading.Event()
"""Set by the resident process. A command's own process ends with its search, so it takes no jobs."""
may_detach = threading.Event()
"""Set by a command where there can be no resident process, as on Windows. Its job gets a process of its own."""
_stopping = threading.Event()
_lock = threading.Lock()
_threads: dict[Path, threading.Thread] = {}
_asked: dict[Path, Step] = {}


def ask_for(index_file: Path, step: Step) -> None:
    """Starts a job for the index. A running job switches to this step, and so to the latest caller's settings."""
    with _lock:
        _asked[index_file] = step
        if index_file not in _threads:
            thread = threading.Thread(target=_work, args=(index_file,), name="qmd-job", daemon=True)
            thread.start()
            _threads[index_file] = thread


def _work(index_file: Path) -> None:
    _stopping.wait(_HEAD_START_SECONDS)
    unfinished = None
    while True:
        with _lock:
            step = _asked.pop(index_file, unfinished)
            if step is None or _stopping.is_set():
                del _threads[index_file]
                return
        unfinished = None
        with suppress(Exception):  # a step records its own failures
            if step():
                unfinished = step


def check() -> None:
    if _stopping.is_set():
        raise CancelledError("cancelled")


def are_running() -> bool:
    return bool(_threads)


def stop() -> None:
    """Ends all jobs before the process exits. They get a moment to save their work; a kill does no harm."""
    _stopping.set()
    give_up_at = time.monotonic() + _STOP_SECONDS
    with _lock:
        threads = list(_threads.values())
    for thread in threads:
        thread.join(max(give_up_at - time.monotonic(), 0))
