"""`qmd.Memory`: the Python API."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from indexer.errors import QmdError
from indexer.monitor import Monitor
from indexer.sources.globs import DEFAULT_MASK
from qmd.config.environment import Environment, current_directory
from qmd.index.filters import When, make_filters
from qmd.index.opened import Index
from qmd.operations import collections as collection_operations
from qmd.operations import get_document, get_note, maintenance, search_files, search_passages
from retrieval.question import read_query, read_question
from retrieval.request import Mode

__all__ = ["Memory", "QmdError"]

_log = logging.getLogger("qmd")


@dataclass(frozen=True, kw_only=True)
class UpdateReport:
    new: int
    updated: int
    unchanged: int
    removed: int
    warnings: list[str]


class Memory:
    """The memory that the `qmd` command would use if it were run in `directory`.

    Each call reads the config and the index afresh, so one object may be kept, and shared between threads.
    Models load into this process, once. Mistakes raise `QmdError`; notices go to the `qmd` logger.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] | None = None,
        *,
        index: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`index` is as `--index`. `env` adds to the process's variables, such as `QMD_NOW` or `INDEX_PATH`."""
        self._directory = Environment(current_directory(), os.environ).path(directory or ".")
        self._name, self._env = index, dict(env or {})

    def _open(self) -> Index:
        environment = Environment(self._directory, {**os.environ, **self._env})
        return Index(environment, self._name, Monitor(notify=_log.warning))

    def add_collection(
        self, path: str | os.PathLike[str], *, name: str | None = None, mask: str = DEFAULT_MASK
    ) -> None:
        """Add a folder to the config, and index it."""
        index = self._open()
        folder = index.environment.path(path)
        collection_operations.add(index, folder, name or collection_operations.default_name(folder), mask, _log.info)

    def remove_collection(self, name: str) -> None:
        """Drop a collection from the config and the index. Its files stay."""
        collection_operations.remove(self._open(), name)

    def update(self) -> UpdateReport:
        """Run the update hooks, and index what has changed. Sets up a memory workspace on first use."""
        index = self._open()
        search_passages.prepare(index)
        maintenance.run_hooks(index, _log.info)
        tallies = index.update() or []
        if errors := [tally.error for tally in tallies if tally.error]:
            raise QmdError("; ".join(errors))
        counts = {
            name: sum(getattr(tally, name) for tally in tallies) for name in ("new", "updated", "unchanged", "removed")
        }
        return UpdateReport(
            **counts, warnings=[*index.warnings, *(each for tally in tallies for each in tally.problems)]
        )

    def embed(self, *, force: bool = False) -> int:
        """Embed the entries that lack a vector, fetching the models if need be. Returns how many."""
        index = self._open()
        counts = maintenance.embed(index, force=force)
        for warning in index.warnings:
            _log.warning(warning)
        return counts.embedded

    def status(self) -> dict[str, Any]:
        """What `qmd status --json` prints."""
        return maintenance.status(self._open())

    def _search(
        self, mode: Mode, text: str, wishes: search_files.Wishes, collections: Sequence[str], since: When, until: When
    ) -> search_files.SearchResults:
        index = self._open()
        today = index.environment.now().date()
        question = read_query(text, today) if mode == "hybrid" else read_question(text, today, syntax=mode == "keyword")
        return search_files.search(
            index, question, mode, make_filters(index, collections, since=since, until=until), wishes
        )

    def search(
        self, query: str, *, limit: int = 5, collections: Sequence[str] = (), since: When = None, until: When = None
    ) -> search_files.SearchResults:
        """The best files by keywords."""
        return self._search("keyword", query, search_files.Wishes(limit), collections, since, until)

    def vsearch(
        self, query: str, *, limit: int = 5, collections: Sequence[str] = (), since: When = None, until: When = None
    ) -> search_files.SearchResults:
        """The best files by meaning."""
        return self._search("vector", query, search_files.Wishes(limit), collections, since, until)

    def query(
        self,
        query: str,
        *,
        limit: int = 5,
        collections: Sequence[str] = (),
        since: When = None,
        until: When = None,
        rerank: bool = True,
    ) -> search_files.SearchResults:
        """The best files by keywords and meaning together."""
        return self._search("hybrid", query, search_files.Wishes(limit, rerank=rerank), collections, since, until)

    def get(
        self, reference: str, *, from_line: int | None = None, lines: int | None = None
    ) -> get_document.DocumentText:
        """The indexed copy of a document, by path, URI or docid."""
        return get_document.get(self._open(), reference, from_line, lines)

    def memory_search(
        self,
        question: str,
        *,
        budget: int | None = None,
        limit: int | None = None,
        layers: Sequence[str] = (),
        tags: Sequence[str] = (),
        since: When = None,
        until: When = None,
        collections: Sequence[str] = (),
        rerank: bool = True,
        explain: bool = False,
        sort: str = "relevance",
    ) -> search_passages.Recall:
        """The passages that answer a question, within a token budget. Picks up changed files first."""
        index = self._open()
        search_passages.prepare(index)
        filters = make_filters(index, collections, layers, tags, since, until)
        return search_passages.memory_search(
            index, question, filters, budget=budget, limit=limit, rerank=rerank, explain=explain, sort=sort
        )

    def memory_get(self, path: str, *, from_line: int | None = None, lines: int | None = None) -> get_note.Excerpt:
        """A note's lines, from the disk."""
        index = self._open()
        search_passages.prepare(index)
        return get_note.memory_get(index, path, from_line, lines)
