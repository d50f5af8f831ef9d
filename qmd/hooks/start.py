"""At the start of a conversation, and after a compaction: where we left off, and what `memory boot` gives."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from indexer.errors import QmdError
from indexer.store.catalog import Catalog, Document, StoredEntry
from indexer.support.locks import file_lock
from indexer.text.token_cost import count_tokens
from qmd.hooks.frame import framed
from qmd.hooks.left_off import left_off
from qmd.index import freshness
from qmd.index.background import auto_embed, backlog, jobs
from qmd.index.given import Given, mark_of
from qmd.index.opened import Index
from qmd.index.places import places_on_disk
from qmd.memory import VERBS, Workspace
from qmd.memory.selection import hits_at, packed
from qmd.operations.recalled import quote_of
from retrieval.reply import text_form

_BUDGET = 2000
_MOST_BYTES = 9_500
"""Clients cut a hook's output at 10,000 characters, or bytes."""
_CONTEXT_IS_GONE = ("compact", "clear")
_READING_SECONDS = 2.0
_LEAST_READING_SECONDS = 0.01


def opening(index: Index, source: str, given: Given, *, with_notes: bool) -> str:
    if source in _CONTEXT_IS_GONE:
        given.forget()
    is_resumed = source == "resume" and bool(given.marks())
    _catch_up(index)
    conversations = index.read(lambda catalog: left_off(index, catalog, given))
    notes, workspace = "", None
    if with_notes and (index.has_a_memory() or index.found.notes.is_dir()):
        workspace = Workspace(index, may_write=False)
        try:
            notes = _booted(workspace, given, conversations, is_resumed=is_resumed)
        except QmdError as error:
            index.monitor.check()
            index.warn(str(error))
    _get_ready(index)
    folder = workspace.root if workspace and notes and workspace.root != index.environment.directory else None
    return (conversations or notes) and framed("\n\n".join(filter(None, [conversations, notes])), folder)


def _catch_up(index: Index) -> None:
    """Index what has changed. The last conversation may have just ended, so wait a little for whoever indexes it."""
    seconds = min(_READING_SECONDS, (index.stop_at - time.monotonic()) / 2) if index.stop_at else _READING_SECONDS
    give_up_at = time.monotonic() + seconds

    def give_up_in_time() -> None:
        if time.monotonic() > give_up_at:
            raise TimeoutError

    if index.paths.catalog.exists():
        with suppress(TimeoutError), file_lock(index.paths.update_lock, while_waiting=give_up_in_time):
            pass
    freshness.catch_up(index, index.scope(), max(give_up_at - time.monotonic(), _LEAST_READING_SECONDS))


def _get_ready(index: Index) -> None:
    """Start background work: loading the models, and keeping other projects' conversations before they are deleted."""
    if index.backlog.elsewhere and not index.backlog.here:
        backlog.start(index)
    if jobs.in_resident_process.is_set():
        for model in index.models.both:
            if model.readiness():
                model.load()
        auto_embed.start_if_due(index)


def _booted(workspace: Workspace, given: Given, before: str, *, is_resumed: bool) -> str:
    """What `memory boot` gives in the room that `before` leaves. A resumed conversation gets only the new lines."""
    index = workspace.index
    budget = _BUDGET - count_tokens(before)
    room = _MOST_BYTES - len(framed(before, workspace.root).encode())
    while len((reply := VERBS["boot"].run(workspace, budget=budget)).text.encode()) > room and budget > 1:
        budget = max(budget * room // len(reply.text.encode()) - 1, 1)

    def work(catalog: Catalog) -> str:
        marks = {
            stored.id: mark_of(document, stored.entry)
            for document, stored in _entries(workspace, catalog, reply.data["shown"])
        }
        old = given.marks()
        given.add(mark for mark in marks.values() if mark not in old)
        if not is_resumed:
            return reply.text
        new = hits_at(index, catalog, [entry_id for entry_id, mark in marks.items() if mark not in old])
        passages, _ = packed(index, catalog, new, budget)
        return text_form.as_text(text_form.by_file(list(map(quote_of, passages))), if_empty="")

    return index.read(work) if reply.data["shown"] else ""


def _entries(
    workspace: Workspace, catalog: Catalog, shown: list[dict[str, Any]]
) -> Iterator[tuple[Document, StoredEntry]]:
    for part in shown:
        for collection, path in places_on_disk(workspace.index, workspace.root / part["path"]):
            document = catalog.document_at(collection.name, path)
            if document is None:
                continue
            for stored in catalog.entries_of(document.id):
                if part["startLine"] <= stored.entry.start_line and stored.entry.end_line <= part["endLine"]:
                    yield document, stored
