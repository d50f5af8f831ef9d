"""Making missing vectors in the background, and for an MCP or HTTP server also fetching missing models."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from indexer.errors import CancelledError
from indexer.models.model import Model
from indexer.monitor import EXPIRED, Coded, Monitor, code_of
from indexer.support.locks import file_lock
from qmd.index.background import failures, jobs
from qmd.index.background.detached import detach
from qmd.index.background.failures import Task
from qmd.index.crashes import cause_of
from qmd.index.embedding import embed_pending
from qmd.index.opened import Index

_STEP_SECONDS = 20.0
"""After each step the job reads the config and the catalog again, so a new note does not wait behind a backlog."""
_REMEDY = "; run `"
_WORDS = {
    "vectors": ("the vectors are being made in the background", "making the vectors", "qmd embed"),
    "models": ("the models are being fetched in the background (a few minutes)", "fetching the models", "qmd pull"),
}

_probing = threading.Lock()
"""Probing a file lock holds it for an instant, which another thread must not take for a running `embed`."""


def start_remedy(index: Index, warning: str, collections: tuple[str, ...]) -> str:
    """Starts the job that removes the cause of a search's warning, if one may run. Returns the warning, reworded."""
    task = _task_for(index, warning)
    if task is None:
        return warning
    problem = warning.rpartition(_REMEDY)[0] or warning
    return Coded(f"{problem}; {_start(index, task, collections)}", code_of(warning))


def is_due(index: Index) -> bool:
    from indexer.writers.embed import is_up_to_date

    if not index.environment.flag("QMD_AUTO_EMBED", default=True) or not _may_embed(index):
        return False
    return index.read(lambda catalog: catalog.has_entries() and not is_up_to_date(catalog, index.space))


def start_if_due(index: Index) -> None:
    """Starts embedding before any search has missed the vectors."""
    if _outlives_the_search(index) and is_due(index):
        _start(index, "vectors", index.scope())


def _outlives_the_search(index: Index) -> bool:
    return jobs.in_resident_process.is_set() or index.serves_a_client


def _task_for(index: Index, warning: str) -> Task | None:
    may_start = _outlives_the_search(index) or jobs.may_detach.is_set()
    if not may_start or index.stop_at == EXPIRED or not index.environment.flag("QMD_AUTO_EMBED", default=True):
        return None
    if code_of(warning) == "vectors_missing":
        if _may_embed(index):
            return "vectors"
        lacks_a_model = not index.models.embedder.readiness()
    else:
        lacks_a_model = warning.endswith(f"{_REMEDY}qmd pull`")
    if lacks_a_model and index.serves_a_client:
        return "models"
    return None


def _may_embed(index: Index) -> bool:
    """A server may cost money, or belong to others. It is not sent the notes until the user has run `embed` once."""
    embedder = index.models.embedder
    if embedder.spec.server:
        return index.paths.vector_table(index.space).exists()
    return bool(embedder.readiness())


def _start(index: Index, task: Task, collections: tuple[str, ...]) -> str:
    """Starts the job if it can, and returns the end of a warning that says what is happening."""
    under_way, work, command = _WORDS[task]
    try:
        if _is_embed_running(index):
            return "`qmd embed` is making the vectors"
    except OSError as error:
        return f"the index cannot be written from here ({error.strerror}); run `qmd embed` where it can"
    failure = failures.last(index, task)
    if failure and failure.is_recent:
        retry = f"A search tries again {failures.PAUSE_MINUTES} minutes later, and `{command}` at once"
        return f"{work} in the background failed: {failure.cause}. {retry}"
    if _outlives_the_search(index):
        jobs.ask_for(index.paths.catalog, partial(_step, index, collections))
    else:
        detach(index, run_detached, *collections)
    if failure:
        return f"{under_way}. The last try failed: {failure.cause}"
    return under_way


def run_detached(index: Index, *collections: str) -> None:
    """Runs the job to its end, unless another detached process is running it."""
    with file_lock(index.paths.job_lock, wait=False) as held, suppress(CancelledError):
        while held and _step(index, collections):
            pass


def _is_embed_running(index: Index) -> bool:
    with _probing, file_lock(index.paths.embed_command_lock, wait=False) as is_free:
        return not is_free


def _step(asking: Index, collections: tuple[str, ...]) -> bool:
    """Does one step of the job, and returns whether there is more. Vectors add more than the reranker, so they lead."""
    index = _reopened(asking)
    if asking.serves_a_client:
        _fetch(index, index.models.embedder)
    has_more = _may_embed(index) and _attempt(index, "vectors", partial(_embed_some, index, collections))
    if asking.serves_a_client:
        _fetch(index, index.models.reranker)
    return has_more


def _reopened(asking: Index) -> Index:
    """The index as its caller would open it now, but without a deadline."""

    def check() -> None:
        jobs.check()
        if not asking.paths.catalog.exists() or _is_embed_running(asking):
            raise CancelledError("cancelled")

    check()
    index = Index(asking.environment.with_variables(QMD_DEADLINE=""), asking.name, Monitor(check=check))
    if index.paths != asking.paths:  # its config is gone
        raise CancelledError("cancelled")
    return index


def _fetch(index: Index, model: Model[Any]) -> None:
    if not model.readiness():
        _attempt(index, "models", partial(model.prepare, index.monitor))


def _embed_some(index: Index, collections: tuple[str, ...]) -> bool:
    """Returns whether more are missing. A server is sent only the collections that were searched."""
    embedder = index.models.embedder
    scope: tuple[str, ...] = ()
    if embedder.spec.server:
        embedder.prepare(index.monitor)
        scope = collections
    return bool(embed_pending(index, scope, stop_at=time.monotonic() + _STEP_SECONDS).pending)


def _attempt(index: Index, task: Task, work: Callable[[], bool | None]) -> bool:
    """Returns the result of `work`, or False if it fails or has failed in the last few minutes."""
    failure = failures.last(index, task)
    if failure and failure.is_recent:
        return False
    try:
        has_more = work()
    except Exception as error:
        if not isinstance(error, CancelledError) and index.paths.catalog.exists():
            failures.record(index, task, cause_of(error))
        return False
    failures.forget(index, task)
    return bool(has_more)
