"""The last failure of a background job. It is stored beside the index, since the next search may be another process."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from indexer.support.atomic import write_atomically
from qmd.index.opened import Index

Task = Literal["models", "vectors"]

PAUSE_MINUTES = 5

_unwritten: dict[Path, str] = {}
"""The failures that could not be stored, as when a full disk is their cause."""


class Failure(NamedTuple):
    cause: str
    at: float
    models: str

    @property
    def is_recent(self) -> bool:
        return 0 <= time.time() - self.at < PAUSE_MINUTES * 60


def _file(index: Index, task: Task) -> Path:
    return index.paths.beside(f"{task}-failure.json")


def _models(index: Index) -> str:
    return repr([(model.spec.source, model.location, bool(model.readiness())) for model in index.models.both])


def last(index: Index, task: Task) -> Failure | None:
    """The last failure, unless the user has since chosen or prepared another model."""
    file = _file(index, task)
    try:
        failure = Failure(*json.loads(_unwritten.get(file) or file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    if failure.models != _models(index):
        return None
    return failure


def record(index: Index, task: Task, cause: str) -> None:
    forget(index, task)
    text = json.dumps(Failure(cause, time.time(), _models(index)))
    try:
        write_atomically(_file(index, task), text.encode(), 0o600)
    except OSError:
        _unwritten[_file(index, task)] = text


def forget(index: Index, task: Task) -> None:
    _unwritten.pop(_file(index, task), None)
    with suppress(OSError):
        _file(index, task).unlink()
