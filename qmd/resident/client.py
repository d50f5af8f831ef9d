"""The caller's side: hand a command, or an MCP server's search, to the resident process, starting it if need be."""

import _socket
import os
import sys
import time

from qmd.argv import Split, command_words, deadline_in, is_on
from qmd.resident import wire

TYPE_CHECKING = False  # importing `typing` would delay every command
if TYPE_CHECKING:
    from collections.abc import Callable

_NEED_MODELS = {"query", "deep-search", "vsearch", "vector-search", "embed", "memory_search", "hook"}
VERBS_THAT_NEED_MODELS = {"search", "recall", "load", "sparks", "longterm_search", "review"}
"""These run in the resident process, for the command line and for MCP. Each must be safe to run twice."""
_FASTER_IF_RUNNING = {"search", "update", "memory_get"}
_COMMANDS = frozenset(("memory", *_NEED_MODELS, *VERBS_THAT_NEED_MODELS, *_FASTER_IF_RUNNING))
START_SECONDS = 10.0
_LEAST_WAIT_SECONDS = 0.05
_NEVER = float("inf")
_SILENCE_SECONDS = 30.0
_ATTEMPTS = 3


class Outcome:
    """How a request ended. Without a `status`, the caller does the work itself; all such work is safe to repeat."""

    def __init__(
        self, status: int | None = None, *, output: bytes = b"", notice: str = "", too_late: bool = False
    ) -> None:
        self.status = status
        self.output = output
        self.notice = notice
        self.too_late = too_late


def start(path: str, until: float) -> wire.Socket | None:
    """Start the resident process and connect to it. If several callers start one at once, all but one leave again."""
    from indexer.support.interpreter import command_to_call

    # Each request brings its own settings, so none may linger from the caller that came first.
    environment = {name: value for name, value in os.environ.items() if name != "TZ" and not name.startswith("QMD_")}
    environment.setdefault("MALLOC_ARENA_MAX", "2")  # or glibc keeps a heap of freed memory for each thread
    command = command_to_call("qmd.cli.run_resident", "main", path)
    ours, its_stdout = _socket.socketpair()
    streams = [
        (os.POSIX_SPAWN_DUP2, its_stdout.fileno(), 1),
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0),
        (os.POSIX_SPAWN_DUP2, 0, 2),
    ]
    try:
        child = os.posix_spawn(sys.executable, command, environment, file_actions=streams)  # `subprocess` loads slowly
        its_stdout.close()
        ours.settimeout(_patience(until))
        while ours.recv(1024):  # it closes its stdout once it listens, or has left
            pass
        os.waitpid(child, 0)
    except (TimeoutError, ChildProcessError):
        pass
    finally:
        ours.close()
        its_stdout.close()
    return wire.connect(path)


def ask(path: str, request: str) -> dict[str, object]:
    """Send `status` or `stop`, and return the facts in the reply. There are none if no process answers."""
    connection = wire.connect(path)
    if connection is None:
        return {}
    try:
        connection.settimeout(_SILENCE_SECONDS)
        wire.send(connection, request, None)
        facts = wire.receive(connection)[1]
    except ConnectionError:  # it was just leaving
        return {}
    finally:
        connection.close()
    return facts if isinstance(facts, dict) else {}


def _give_up_at(argv: list[str], started: float) -> float:
    try:
        seconds = deadline_in(Split(argv).value("--deadline") or os.environ.get("QMD_DEADLINE", ""))
    except ValueError:  # the command itself says so
        return _NEVER
    return started + (seconds or _NEVER)


def _is_off() -> bool:
    return not is_on(os.environ.get("QMD_DAEMON", ""), default=True) or not wire.is_supported


def run(argv: list[str], started: float) -> Outcome:
    """Hand a command over, if it gains from that. Only a command that needs the models starts the process."""
    command, verb = [*command_words(argv, _COMMANDS), "", ""][:2]
    needs_models = command in _NEED_MODELS or (command == "memory" and verb in VERBS_THAT_NEED_MODELS)
    if _is_off() or not (needs_models or command in _FASTER_IF_RUNNING) or {"-h", "--help"} & set(argv):
        return Outcome()
    give_up_at = _NEVER if command in ("embed", "update") else _give_up_at(argv, started)
    try:
        directory = os.getcwd()
    except OSError:  # the command itself says so
        return Outcome()
    request = (argv, directory, dict(os.environ), (os.isatty(1), os.isatty(2)), started)
    try:
        return _hand_over(("run", request), give_up_at, lambda data: wire.write_all(2, data), may_start=needs_models)
    except OSError as error:
        return _failure(error, give_up_at, needs_models=needs_models)


def search(request: str, started: float, deadline: float | None, notify: "Callable[[str], None]") -> Outcome:
    """Hand over an MCP server's search. A process that dies is replaced, since the server would keep any model."""
    if _is_off():
        return Outcome()
    give_up_at = started + (deadline or _NEVER)
    attempts_left = _ATTEMPTS
    while True:
        attempts_left -= 1
        try:
            return _hand_over(("search", request), give_up_at, lambda data: notify(data.decode()), may_start=True)
        except OSError as error:
            has_died = isinstance(error, ConnectionResetError | BrokenPipeError)
            if not has_died or not attempts_left:
                return _failure(error, give_up_at, needs_models=True)


def _failure(error: OSError, give_up_at: float, *, needs_models: bool) -> Outcome:
    if time.monotonic() >= give_up_at:
        return Outcome(too_late=True)
    if needs_models:
        return Outcome(notice=f"running without the resident process: {error.strerror or error}")
    return Outcome()


def _hand_over(
    message: tuple[str, object], give_up_at: float, write_err: "Callable[[bytes], None]", *, may_start: bool
) -> Outcome:
    path = wire.address()
    for _ in range(_ATTEMPTS):  # a process that is out of date leaves
        connection = wire.connect(path)
        if not connection and not may_start:
            return Outcome()
        connection = connection or start(path, min(time.monotonic() + START_SECONDS, give_up_at))
        if not connection:
            raise ConnectionRefusedError("it did not start")
        outcome = _converse(connection, message, give_up_at, write_err)
        if outcome:
            return outcome
    raise ConnectionRefusedError("its code keeps changing")


def _converse(
    connection: wire.Socket, message: tuple[str, object], give_up_at: float, write_err: "Callable[[bytes], None]"
) -> Outcome | None:
    """Send a request, and hold its output back until it ends. None means that the process was outdated and left."""
    output: list[bytes] = []
    try:
        connection.settimeout(_patience(give_up_at))
        wire.send(connection, *message)
        while True:
            connection.settimeout(_patience(give_up_at))
            kind, value = wire.receive(connection)
            if kind == "out" and isinstance(value, bytes):
                output.append(value)
            elif kind == "err" and isinstance(value, bytes):
                write_err(value)
            elif kind != "alive":
                break
    finally:
        connection.close()  # which also cancels the command, after Ctrl-C
    if kind == "outdated":
        return None
    if isinstance(value, int):
        return Outcome(value, output=b"".join(output))
    return Outcome(notice=str(value or ""))  # it has declined, perhaps with a reason


def _patience(give_up_at: float) -> float:
    """The resident process may be starved or stopped, so the deadline is also kept from here."""
    seconds_left = min(give_up_at - time.monotonic(), _SILENCE_SECONDS)
    return max(seconds_left, _LEAST_WAIT_SECONDS)
