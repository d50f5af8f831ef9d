"""Turning the files that a survey found into changes: the newest first, and on every core unless time is short."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from indexer.monitor import Coded, Monitor
from indexer.sources.collection import UNFINISHED, modified_ns, size_in
from indexer.store.catalog import Catalog, Document
from indexer.store.lexical import terms_of
from indexer.support.workers import Job, run_here, run_on_cores
from indexer.writers.reading import Change, Recipe, as_extension, read_appended, read_whole
from indexer.writers.survey import Survey, file_warning

_LEAST_CATCH_UP_SECONDS = 0.1
_QUICKLY_CUT_BYTES = 1_000_000
_BYTES_THAT_TAKE_A_WHILE = 5_000_000
_FILE_OVERHEAD_BYTES = 300


class Hurry(NamedTuple):
    stop_at: float
    most_bytes: int
    """The largest file that is read whole, since an update cannot stop in the middle of one."""


class Tally:
    """What an update did to one collection."""

    def __init__(self, found: Survey) -> None:
        self.collection = found.collection
        self.error = found.error
        self.new = self.updated = 0
        self.behind = len(found.changed)
        self.unchanged = found.unchanged
        self.removed = sum(state.active for state in found.removed)
        self.problems = found.problems
        self.has_unread_files = bool(found.error or found.refused)

    def count(self, old: Document | None, change: Change) -> None:
        self.behind -= 1
        was_active = bool(old and old.active)
        document = change.document
        if document.problem:
            self.problems.append(file_warning(document.problem, is_indexed=document.active))
        if not document.active:
            self.removed += was_active
        elif change.kind == "touched" and old and old.digest == document.digest:
            self.unchanged += 1
        elif was_active:
            self.updated += 1
        else:
            self.new += 1

    def count_unreadable(self, path: str, error: OSError) -> None:
        self.behind -= 1
        self.has_unread_files = True
        if not isinstance(error, FileNotFoundError):
            self.problems.append(Coded(f"Skipped unreadable file {path}: {error.strerror}", "skipped"))


class _File(NamedTuple):
    tally: Tally
    path: str
    signature: str
    id_if_new: int = 0

    @property
    def size(self) -> int:
        return size_in(self.signature) + _FILE_OVERHEAD_BYTES

    def urgency(self) -> tuple[bool, int]:
        """Notes come first, since one transcript can take all of the time."""
        return not self.tally.collection.transcripts, modified_ns(self.signature)


Label = tuple[_File, Document | None]
"""A file, and its document before the update."""


def _with_terms(outcome: Change | OSError) -> Change | OSError:
    if isinstance(outcome, OSError):
        return outcome
    return outcome._replace(terms=list(terms_of(outcome.document, outcome.entries)))


def _or_the_error(read: Callable[[], Change]) -> Change | OSError:
    try:
        return read()
    except OSError as error:
        return error


def _as_it_is(outcome: Change | OSError) -> Change | OSError:
    return outcome


class ChangeReader(NamedTuple):
    catalog: Catalog
    recipe: Recipe
    monitor: Monitor
    hurry: Hurry | None

    def changes(self, surveys: list[Survey], tallies: list[Tally]) -> Generator[Change, None, None]:
        """Each change can be committed without those after it. Close the iterator to stop the workers."""
        yield from self._listings(surveys)
        files = self._in_order(surveys, tallies)
        total = sum(file.size for file in files)
        done = 0
        entry_counts: dict[int, int] = {}
        with closing(self._outcomes(files)) as outcomes:
            for (file, old), change in outcomes:
                self.monitor.check()
                if isinstance(change, OSError):
                    file.tally.count_unreadable(file.path, change)
                    done += file.size
                    continue
                document = change.document
                is_new = not old and document.id not in entry_counts
                if file.tally.collection.transcripts:
                    from indexer.writers.transcripts import following

                    change = following(change, entry_counts.get(document.id, old.entry_count if old else 0))
                    entry_counts[document.id] = change.document.entry_count
                elif old and change.kind == "replaced":
                    change = as_extension(self.catalog, change, old, self.recipe)
                if change.bookmark and document.signature.endswith(UNFINISHED):
                    self.monitor.progress(done + min(change.bookmark.bytes_read, file.size - 1), total)
                else:
                    file.tally.count(old, change)
                    done += file.size
                    self.monitor.progress(done, total)
                yield change._replace(kind="extended") if is_new else change  # it has no entries to remove
        self.monitor.progress(total, total)

    def _listings(self, surveys: list[Survey]) -> Iterator[Change]:
        """A note that lists others is read again when any note has changed."""
        if not any(found.behind for found in surveys):
            return
        names = self.recipe.names()
        for found in surveys:
            removed = {state.id for state in found.removed}
            for old in self.catalog.documents_with_recipe(found.collection.name, names.listing):
                if old.path in found.changed or old.id in removed:
                    continue
                blank = Document(old.id, old.collection, old.path, signature=old.signature, recipe=names.plain)
                with suppress(OSError):  # its old copy is withheld if it names a private note
                    yield read_whole(found.collection, blank, old, self.recipe)

    def _in_order(self, surveys: list[Survey], tallies: list[Tally]) -> list[_File]:
        """The newest first, where that matters. Ids break ties, so they follow the paths, which a copy keeps."""
        files = [
            _File(tally, *file) for found, tally in zip(surveys, tallies, strict=True) for file in found.changed.items()
        ]
        if self.hurry:  # it may read only the first few, and must not use up the ids of all
            files.sort(key=_File.urgency, reverse=True)
        first_id = self.catalog.last_document_id() + 1
        files = [_File(*file[:-1], new_id) for new_id, file in enumerate(files, first_id)]
        if sum(file.size for file in files) > _BYTES_THAT_TAKE_A_WHILE:
            files.sort(key=_File.urgency, reverse=True)
        return files

    def _outcomes(self, files: list[_File]) -> Generator[tuple[Label, Change | OSError], None, None]:
        jobs = self._jobs(files)
        if self.hurry:
            return run_here(jobs)
        return run_on_cores(jobs, self.monitor, in_a_worker=_with_terms)

    def _jobs(self, files: list[_File]) -> Iterator[Job[Label]]:
        plain_recipe = self.recipe.names().plain
        stop_at = None
        for number, file in enumerate(files):
            self.monitor.check()
            if number == 1:  # the first file is always read, and has paid for importing the parser
                stop_at = self._stop_at()
            if stop_at is not None and time.monotonic() > stop_at:
                return
            name = file.tally.collection.name
            old = self.catalog.document_at(name, file.path)
            document_id = old.id if old else file.id_if_new
            blank = Document(document_id, name, file.path, signature=file.signature, recipe=plain_recipe)
            jobs_of = self._jobs_of_a_transcript if file.tally.collection.transcripts else self._jobs_of_a_note
            try:
                yield from jobs_of(file, blank, old)
            except OSError as error:
                yield Job((file, old), 0, partial(_as_it_is, error))

    def _stop_at(self) -> float | None:
        """The deadline of work that starts now, which gets a little time even if it is late."""
        return max(self.hurry.stop_at, time.monotonic() + _LEAST_CATCH_UP_SECONDS) if self.hurry else None

    def _jobs_of_a_transcript(self, file: _File, blank: Document, old: Document | None) -> Iterator[Job[Label]]:
        from indexer.writers.transcripts import cut_part, read_transcript  # which loads the parser

        catalog, recipe, monitor, _ = self
        cutting = Recipe(recipe.entry_tokens, zone=recipe.zone)  # the rest would have each worker import the clients
        for part in read_transcript(catalog, file.tally.collection, blank, old, recipe, monitor, self._stop_at()):
            size = sum(len(message.text) for message in part.messages) + _FILE_OVERHEAD_BYTES
            yield Job((file, old), size, partial(cut_part, part, cutting))

    def _jobs_of_a_note(self, file: _File, blank: Document, old: Document | None) -> Iterator[Job[Label]]:
        """There is none if there is no time for it."""
        catalog, recipe, _, hurry = self
        collection = file.tally.collection
        size = size_in(file.signature)
        appended = None
        if hurry and old and size > _QUICKLY_CUT_BYTES:
            appended = read_appended(catalog, collection, old, recipe, hurry.most_bytes)
        if appended:
            yield Job((file, old), 0, partial(_as_it_is, appended))
        elif not hurry or size <= hurry.most_bytes:
            read = partial(read_whole, collection, blank, old, recipe._replace(read_line=None))
            yield Job((file, old), file.size, partial(_or_the_error, read))
