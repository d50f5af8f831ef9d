"""The resident process: runs each command, or search of an MCP server, on a thread of its own, and leaves when idle."""

import gc
import os
import select
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.errors import CancelledError
from indexer.support.locks import file_lock
from qmd import __version__
from qmd.index import jobs
from qmd.resident import wire

IDLE_SECONDS = 600.0
_HEARTBEAT_SECONDS = 1.0
_IDLE_CHECK_SECONDS = 2.0
_TIDY_SECONDS = 1.0
_REQUEST_SECONDS = 30
_LOCK_ATTEMPTS = 250
_LOCK_RETRY_SECONDS = 0.02
_PACKAGES = ("qmd", "retrieval", "indexer")


def _code_files() -> list[str]:
    parent = Path(__file__).parents[2]
    folders = (walked for package in _PACKAGES for walked in os.walk(parent / package))
    files = (f"{folder}/{name}" for folder, _, names in folders for name in names if name.endswith(".py"))
    return list(filter(os.path.exists, files))  # an editor may leave a link that leads nowhere


def _code_stamp(files: list[str]) -> list[int]:
    """Changes when the installation is replaced. A new file counts for nothing until an old one imports it."""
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


def main(path: str) -> None:
    """Cuts all ties to the caller. An MCP client may wait for its server's pipes to close, or kill its children."""
    if os.fork():
        os._exit(0)
    os.setsid()
    os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
    serve(path)


def serve(path: str, idle_seconds: float = IDLE_SECONDS) -> None:
    os.chdir("/")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for _ in range(_LOCK_ATTEMPTS):  # a process on its way out may still hold the lock
        with file_lock(Path(path).with_suffix(".lock"), wait=False) as held:
            if held:
                _Resident(path, idle_seconds).run()
                jobs.stop()
                os._exit(0)
        connection = wire.connect(path)
        if connection:
            connection.close()
            return
        time.sleep(_LOCK_RETRY_SECONDS)


class _Resident:
    def __init__(self, path: str, idle_seconds: float) -> None:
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
        """Callers in mid-command see the connection close, and finish by themselves."""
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
                wire.send(
                    connection,
                    "status",
                    {"pid": os.getpid(), "version": __version__, "uptime": round(time.monotonic() - self._started)},
                )
                return
            if kind == "stop" or self._is_outdated():
                jobs.stop()
                Path(self._path).unlink(missing_ok=True)
                wire.send(connection, "outdated", None)
                os._exit(0)
            caller = _Caller(connection)
            try:
                _WORK[kind](caller, request)
            finally:
                caller.gone.set()
                self._last_used = time.monotonic()


class _Caller:
    """Hears each second that the work goes on."""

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
        """The caller sends nothing more, so anything readable means that it has gone."""
        with suppress(OSError, ValueError):
            while not self.gone.is_set() and not select.select([self._connection], [], [], _HEARTBEAT_SECONDS)[0]:
                self.send("alive", None)
        self.gone.set()


def _run_command(caller: _Caller, request: Any) -> None:
    from qmd.cli.dispatch import dispatch
    from qmd.cli.invocation import Invocation, RunInCallerError
    from qmd.config.environment import Environment, spelled_directory

    argv, directory, variables, terminals, started = request
    invocation = Invocation(
        Environment(spelled_directory(directory, variables), variables),
        lambda data: caller.send("out", data),
        lambda data: caller.send("err", data),
        terminals,
        started,
        is_cancelled=caller.gone.is_set,
    )
    try:
        caller.send("exit", dispatch(argv, invocation))
    except RunInCallerError:
        caller.send("declined", None)


def _run_search(caller: _Caller, request: Any) -> None:
    from indexer.monitor import Monitor
    from qmd.mcp_server.delegation import answer

    monitor = Monitor(notify=lambda notice: caller.send("err", notice.encode(errors="replace")), check=caller.check)
    output = answer(request, monitor)
    if output is None:
        caller.send("declined", "running without the resident process: qmd was upgraded; restart this server")
        return
    caller.send("out", output)
    caller.send("exit", 0)


_WORK = {"run": _run_command, "search": _run_search}
