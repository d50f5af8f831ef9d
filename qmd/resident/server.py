"""The resident process: it answers each request on a thread of its own, and leaves when it is idle or out of date."""

import gc
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.errors import CancelledError
from indexer.support.locks import file_lock
from qmd import __version__
from qmd.index.background import jobs
from qmd.resident import wire

Handlers = Mapping[str, Callable[["Caller", Any], None]]
"""The function that answers each kind of request."""

_IDLE_SECONDS = 600.0
_HEARTBEAT_SECONDS = 1.0
_IDLE_CHECK_SECONDS = 2.0
_TIDY_SECONDS = 1.0
_REQUEST_SECONDS = 30
_LOCK_SECONDS = 5.0
_PACKAGES = ("qmd", "retrieval", "indexer")


def _code_files() -> list[str]:
    parent = Path(__file__).parents[2]
    folders = (walked for package in _PACKAGES for walked in os.walk(parent / package))
    files = (f"{folder}/{name}" for folder, _, names in folders for name in names if name.endswith(".py"))
    return list(filter(os.path.exists, files))  # an editor may leave a link that leads nowhere


def _code_stamp(files: list[str]) -> list[int]:
    """The files' times, which an upgrade changes. A new file does not matter until a changed one imports it."""
    try:
        return [os.stat(file).st_mtime_ns for file in files]
    except OSError:
        return []


def _give_back_memory() -> None:
    """The allocators keep what a large command has freed, unless they are asked for it."""
    import ctypes

    gc.collect()
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


def detach() -> None:
    """Cut all ties to the caller. An MCP client may wait for its server's pipes to close, or kill its children."""
    if os.fork():
        os._exit(0)
    os.setsid()
    os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)


def serve(path: str, handlers: Handlers, idle_seconds: float = _IDLE_SECONDS) -> None:
    """Listen at `path`, unless another process does. One that is on its way out may hold the lock a little longer."""
    os.chdir("/")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    give_up_at = time.monotonic() + _LOCK_SECONDS

    def leave_if_not_needed() -> None:
        if wire.connect(path) or time.monotonic() > give_up_at:
            sys.exit()

    with file_lock(Path(path).with_suffix(".lock"), while_waiting=leave_if_not_needed):
        _Resident(path, handlers, idle_seconds).run()
        jobs.stop()
        os._exit(0)


class _Resident:
    def __init__(self, path: str, handlers: Handlers, idle_seconds: float) -> None:
        self._handlers = handlers
        self._path = path
        self._idle_seconds = idle_seconds
        self._started = self._last_used = time.monotonic()
        self._listener = socket.socket(socket.AF_UNIX)
        Path(path).unlink(missing_ok=True)
        self._listener.bind(path)
        os.chmod(path, 0o600)
        self._listener.listen(128)
        self._code_files = _code_files()
        self._code = _code_stamp(self._code_files)

    def _leave(self, *_: object) -> None:
        """Exit at once. Callers in mid-command see the connection close, and run the command themselves."""
        Path(self._path).unlink(missing_ok=True)
        jobs.stop()
        os._exit(0)

    def _is_outdated(self) -> bool:
        return _code_stamp(self._code_files) != self._code

    def run(self) -> None:
        jobs.in_resident_process.set()
        signal.signal(signal.SIGTERM, self._leave)
        os.dup2(2, 1)  # which tells `client.start` that this process listens
        gc.set_threshold(200_000)  # importing LanceDB makes objects by the hundred thousand
        self._listener.settimeout(min(self._idle_seconds, _IDLE_CHECK_SECONDS))
        threads: list[threading.Thread] = []
        tidied_after = self._last_used
        while os.path.exists(self._path):
            if jobs.are_running():
                self._last_used = time.monotonic()
                if self._is_outdated():  # no caller may come to notice it, while old code goes on writing
                    self._leave()
            threads = [thread for thread in threads if thread.is_alive()]
            idle_for = 0.0 if threads else time.monotonic() - self._last_used
            if idle_for > self._idle_seconds:
                self._leave()
            if idle_for > _TIDY_SECONDS and tidied_after != self._last_used:
                tidied_after = self._last_used
                _give_back_memory()
            with suppress(TimeoutError):
                connection, _ = self._listener.accept()
                thread = threading.Thread(target=self._answer, args=(connection,), daemon=True)
                thread.start()
                threads.append(thread)

    def _answer(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, EOFError, TypeError, KeyError):
            connection.settimeout(_REQUEST_SECONDS)
            kind, request = wire.receive(connection, wire.LARGEST_REQUEST)
            if kind == "status":
                uptime = round(time.monotonic() - self._started)
                wire.send(connection, "status", {"pid": os.getpid(), "version": __version__, "uptime": uptime})
                return
            if kind == "stop" or self._is_outdated():
                jobs.stop()
                Path(self._path).unlink(missing_ok=True)
                wire.send(connection, "outdated", None)
                os._exit(0)
            caller = Caller(connection)
            try:
                self._handlers[kind](caller, request)
            finally:
                caller.gone.set()
                self._last_used = time.monotonic()


class Caller:
    """The other end of a request. It is sent a heartbeat each second, and `gone` is set once it hangs up."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self.gone = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def send(self, kind: str, value: object) -> None:
        with self._sending:
            try:
                wire.send(self._connection, kind, value)
            except OSError:
                self.gone.set()

    def check(self) -> None:
        if self.gone.is_set():
            raise CancelledError("cancelled")

    def _watch(self) -> None:
        """A caller sends nothing after its request, so a readable connection means that it has gone."""
        with suppress(OSError, ValueError):
            while not self.gone.is_set() and not select.select([self._connection], [], [], _HEARTBEAT_SECONDS)[0]:
                self.send("alive", None)
        self.gone.set()
