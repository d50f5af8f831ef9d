"""What `qmd hook` does before any command is loaded: reading stdin, and keeping the deadline."""

import _thread
import json
import os
import sys
import time

from qmd.argv import Split, deadline_in
from qmd.hooks.payload import read_fields, shortened
from qmd.resident.wire import write_all
from qmd.texts import HOOK_TOO_LATE

_SECONDS = {"prompt": 2.0, "start": 5.0, "end": 2.0}
_STARTING_AND_LEAVING = 0.15
"""The seconds that Python takes to start and to exit, which our clock does not see."""
_AFTER_THE_MODELS = 0.35
"""The seconds kept back to answer from keywords, should the resident process be late."""
_SHORTEST_SEARCH = 0.01


def with_input(argv: list[str], started: float) -> list[str]:
    """The arguments, with what came on stdin and a deadline. From here on, the process ends when its time is up."""
    split = Split(argv)
    flags = dict(split.flags)
    event = "".join(split.words[1:2])
    given = split.words[2:]
    if event not in _SECONDS or len(given) > 1 or split.unknown or split.lacks_value or split.has("-h", "--help"):
        return argv  # the command explains its usage
    seconds = (deadline_in(flags.get("--deadline") or "") or _SECONDS[event]) - _STARTING_AND_LEAVING
    _thread.start_new_thread(_leave_at, (started + seconds,))
    fields = shortened(read_fields(given[0] if given else _stdin()))
    os.environ["QMD_CLIENT_PID"] = str(os.getppid())
    flags["--deadline"] = str(max(seconds - _AFTER_THE_MODELS, _SHORTEST_SEARCH))
    words = [word for flag in flags.items() for word in flag if word is not None]
    return ["hook", event, *words, "--", json.dumps(fields)]


def _stdin() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    return sys.stdin.buffer.read()


def _leave_at(moment: float) -> None:
    """End the process at that moment, whatever holds it up: a slow disk, a lock, or a stdin that stays open."""
    time.sleep(max(moment - time.monotonic(), 0))
    try:
        write_all(2, f"{HOOK_TOO_LATE}\n".encode())
    finally:
        os._exit(0)
