"""Which conversation a caller is in. It has that one in its context, so searches leave it out.

A hook is told, and a shell has the client's variable. An MCP server has neither, so the hooks leave it a note.
"""

import json
from contextlib import suppress
from pathlib import Path

from indexer.support.atomic import write_atomically
from indexer.support.locks import file_lock
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.conversations import folders

_MOST_NOTED = 40


def _file(project: Path, environment: Environment) -> Path:
    return folders.cache_of(project, environment) / "under-way.json"


def _callers(environment: Environment) -> list[str]:
    """The keys of this caller. The process tells two windows apart; behind a shell, the client's name must do."""
    return list(filter(None, map(environment.get, ("QMD_CLIENT_PID", "QMD_CLIENT"))))


def _noted(file: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.read_bytes()))
    return {}


def note(project: Path, environment: Environment, *, has_ended: bool = False) -> None:
    file = _file(project, environment)
    names = environment.get("QMD_CONVERSATION")
    with file_lock(file.with_suffix(".lock")):
        old = _noted(file)
        new = {caller: each for caller, each in old.items() if each != names}
        if not has_ended:
            new = {caller: each for caller, each in new.items() if caller not in _callers(environment)}
            new |= dict.fromkeys(_callers(environment), names)
        if new != old:
            write_atomically(file, json.dumps(dict(list(new.items())[-_MOST_NOTED:])).encode(), 0o600)


def names(project: Path, environment: Environment) -> list[str]:
    """The id of the caller's conversation, and the name of its transcript."""
    given = environment.get("QMD_CONVERSATION")
    if not given and environment.get("QMD_CLIENT_PID"):
        noted = _noted(_file(project, environment))
        given = next(filter(None, map(noted.get, _callers(environment))), "")
    return given.split() or list(filter(None, (environment.get(each.session_variable) for each in CLIENTS.values())))


def is_among(name: str, names: list[str]) -> bool:
    """True if the transcript has one of these names, perhaps after a time."""
    return any(name == each or name.endswith(f"-{each}") for each in names)
