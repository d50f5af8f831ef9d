"""Keeping answers in step with the files, or saying that they are not."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from indexer.errors import CancelledError, QmdError
from indexer.monitor import EXPIRED, Coded, code_of
from indexer.store.catalog import Catalog, open_catalog
from indexer.writers.survey import Survey, may_be_behind, survey
from qmd.index.opened import Index

if TYPE_CHECKING:
    from indexer.writers.changes import Tally

STILL_READING = "some past conversations are still being read, in the background"
_CATCH_UP_SECONDS = 0.2
_EMBEDDING_SECONDS = 0.5
_MOST_PROBLEMS = 3
_SHARE_OF_A_DEADLINE = 0.3
"""The part of a deadline for first indexing conversations. Committing takes as long again, and the search the rest."""


def _behind(count: int) -> str:
    noun = "file" if count == 1 else "files"
    return Coded(f"the index is behind: {count} {noun} changed since the last update; run `qmd update`", "index_behind")


def _surveys(index: Index, catalog: Catalog, names: Iterable[str], *, thorough: bool) -> list[Survey]:
    """Compares collections with their files, and warns of an unreadable folder. `thorough` skips the quick check."""
    made = []
    for collection in filter(None, map(index.collections.get, names)):
        if thorough or may_be_behind(catalog, collection):
            found = survey(catalog, collection, index.recipe.names(), quickly=not thorough)
            made.append(found)
            if found.error:
                index.warn(found.error, "update_failed")
    return made


def warn_if_behind(index: Index, catalog: Catalog, names: Iterable[str], *, thorough: bool) -> list[Survey]:
    """Warns if files have changed since the last update. Returns the surveys that it made."""
    surveyed = _surveys(index, catalog, names, thorough=thorough)
    count = sum(found.behind for found in surveyed)
    if count:
        index.warn(_behind(count))
    return surveyed


def catch_up(index: Index, names: tuple[str, ...], seconds: float | None = None) -> None:
    """Indexes what was just written, briefly and without waiting for a lock. Conversations go on in the background."""
    try:
        tallies = index.update(names, stop_at=_end_of_catching_up(index, names, seconds), wait=False)
    except CancelledError:
        raise
    except (QmdError, OSError) as error:
        if not _is_current(index, names):
            index.warn(f"the index may be behind, as it could not be updated: {error}", "update_failed")
        return
    unread = index.backlog.here + sum(each.behind for each in tallies or () if each.collection.name == index.found.kept)
    if unread:
        from qmd.index.background import backlog

        backlog.start(index)
        index.warn(STILL_READING, "index_behind")
    if tallies is None:  # another process is updating
        index.read(lambda catalog: warn_if_behind(index, catalog, names, thorough=True))
    else:
        _warn_of_what_is_left(index, tallies)


def _end_of_catching_up(index: Index, names: tuple[str, ...], seconds: float | None) -> float | None:
    """A first indexing has no old entries to answer from, so it takes as long as the deadline allows."""
    now = time.monotonic()
    if seconds or index.paths.catalog.exists():
        return now + (seconds or _CATCH_UP_SECONDS)
    if index.stop_at and any(name not in index.note_collections for name in names):
        return now + (index.stop_at - now) * _SHARE_OF_A_DEADLINE
    return index.stop_at


def warn_of_problems(index: Index, problems: list[str], most: int) -> None:
    """Names the first of the files' problems, and counts the rest."""
    for problem in problems[:most]:
        index.warn(problem)
    if rest := problems[most:]:
        index.warn(f"{len(rest)} more files have problems; `qmd doctor` lists them", "doubtful_file")


def _warn_of_what_is_left(index: Index, tallies: "list[Tally]") -> None:
    problems: list[str] = [Coded(tally.error, "update_failed") for tally in tallies if tally.error]
    problems += [problem for tally in tallies for problem in tally.problems]
    warn_of_problems(index, problems, _MOST_PROBLEMS)
    if behind := sum(tally.behind for tally in tallies if tally.collection.name != index.found.kept):
        index.warn(_behind(behind))


def _is_current(index: Index, names: tuple[str, ...]) -> bool:
    """True if no file has changed, so that it does no harm that the index cannot be written."""
    try:
        with open_catalog(index.paths.catalog) as catalog:
            surveyed = _surveys(index, catalog, names, thorough=True)
    except (QmdError, OSError):
        return False
    return not any(found.behind for found in surveyed)


def catch_up_vectors(index: Index) -> None:
    """Embed a few new entries, where there are vectors already. The search itself reports any that remain."""
    if not index.paths.vector_table(index.space).exists() or index.stop_at == EXPIRED:
        return
    from indexer.writers.embed import is_up_to_date, top_up

    embedder = index.models.embedder
    with suppress(QmdError, OSError, MemoryError):
        with open_catalog(index.paths.catalog) as catalog:
            if is_up_to_date(catalog, index.space):
                return
        if index.stop_at is None or embedder.load().done():
            quiet = index.monitor._replace(progress=lambda *_: None)
            top_up(index.paths, embedder, quiet, _EMBEDDING_SECONDS, index.mask_for("embed"), index.is_memory)


def pass_on_warnings(index: Index, warnings: Iterable[str], collections: tuple[str, ...]) -> None:
    """Passes a ranking's warnings to the caller, and has missing vectors or models made in the background."""
    for warning in warnings:
        if code_of(warning) in ("vectors_missing", "model_unavailable"):
            from qmd.index.background import auto_embed

            index.warn(auto_embed.start_remedy(index, warning, collections))
        else:
            index.warn(warning)
