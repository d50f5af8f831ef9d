"""`qmd.Memory`: the Python API."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack, cast

from indexer.errors import QmdError
from indexer.monitor import Monitor
from indexer.sources.globs import DEFAULT_MASK
from qmd.config.environment import Environment, current_directory
from qmd.index.opened import Index
from qmd.operations import collections, get_document, get_note, maintenance, recalled, search_files, search_passages
from qmd.search_options import FileOptions, PassageOptions, QueryOptions, fields_of
from qmd.signatures import Function, keyword, spelled_out
from retrieval.query.request import Mode

__all__ = ["Memory", "QmdError"]

_log = logging.getLogger("qmd")


@dataclass(frozen=True, kw_only=True)
class UpdateReport:
    new: int
    updated: int
    unchanged: int
    removed: int
    warnings: list[str]


def _with_keywords(declared: type) -> Callable[[Function], Function]:
    return spelled_out(keyword(name, python_type, option.default) for name, python_type, option in fields_of(declared))


class Memory:
    """The memory that the `qmd` command would use if it were run in `directory`.

    Each call reads the config and the index afresh, so one object may be kept, and shared between threads.
    Models load into this process, once. Mistakes raise `QmdError`; notices go to the `qmd` logger.
    Secrets are masked, except in a call with `reveal=True`.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str] | None = None,
        *,
        index: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`index` names an index, like `--index`. `env` adds to the process's variables, such as `QMD_NOW`."""
        self._directory = Environment(current_directory(), os.environ).path(directory or ".")
        self._name = index
        self._env = dict(env or {})

    def _open(self, *, reveal: bool = False) -> Index:
        environment = Environment(self._directory, {**os.environ, **self._env})
        return Index(environment, self._name, Monitor(notify=_log.warning), reveal=reveal)

    def add_collection(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        mask: str = DEFAULT_MASK,
        transcripts: bool = False,
    ) -> None:
        """Add a folder to the config, and index it. With `transcripts`, it holds an agent's JSONL conversations."""
        index = self._open()
        folder = index.environment.path(path)
        name = name or collections.default_name(folder, transcripts=transcripts)
        collections.add(index, folder, name, mask, _log.info, transcripts=transcripts)

    def remove_collection(self, name: str) -> None:
        """Drop a collection from the config and the index. Its files stay."""
        collections.remove(self._open(), name)

    def update(self, *, collections: Sequence[str] = ()) -> UpdateReport:
        """Run the update hooks and index what has changed, in all collections or these. Sets up a new workspace."""
        index = self._open()
        search_passages.prepare(index)
        only = index.scope(collections) if collections else None
        maintenance.run_hooks(index, _log.info, only)
        tallies = index.update(only) or []
        errors = [tally.error for tally in tallies if tally.error]
        if errors:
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

    def _search(self, mode: Mode, text: str, given: FileOptions) -> search_files.SearchResults:
        index = self._open(reveal=given.get("reveal", False))
        options = cast(QueryOptions, given)  # which has the same keys, and more that are optional
        return search_files.search(index, search_files.read(index, text, mode, options), mode, options)

    @_with_keywords(FileOptions)
    def search(self, query: str, **options: Unpack[FileOptions]) -> search_files.SearchResults:
        """The best files by keywords."""
        return self._search("keyword", query, options)

    @_with_keywords(FileOptions)
    def vsearch(self, query: str, **options: Unpack[FileOptions]) -> search_files.SearchResults:
        """The best files by meaning. Scores below 0.3 are left out, unless `min_score` is given."""
        return self._search("vector", query, options)

    @_with_keywords(QueryOptions)
    def query(self, query: str, **options: Unpack[QueryOptions]) -> search_files.SearchResults:
        """The best files by keywords and meaning together."""
        return self._search("hybrid", query, options)

    def get(
        self, reference: str, *, from_line: int | None = None, lines: int | None = None, reveal: bool = False
    ) -> get_document.DocumentText:
        """The indexed copy of a document, by path, URI or docid."""
        return get_document.get(self._open(reveal=reveal), reference, from_line, lines)

    @_with_keywords(PassageOptions)
    def memory_search(self, question: str, **options: Unpack[PassageOptions]) -> recalled.Recall:
        """The passages that answer a question, within a token budget. Picks up changed files first."""
        return search_passages.memory_search(self._open(reveal=options.get("reveal", False)), question, options)

    def memory_get(
        self, path: str, *, from_line: int | None = None, lines: int | None = None, reveal: bool = False
    ) -> get_note.Excerpt:
        """A note's lines, from the disk. `path` may be a citation, or `PATH#Heading` for a section."""
        index = self._open(reveal=reveal)
        search_passages.prepare(index)
        return get_note.memory_get(index, path, from_line, lines)
