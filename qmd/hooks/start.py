"""At the start of a conversation, and after a compaction: what `memory boot` gives."""

from collections.abc import Iterator
from typing import Any

from indexer.store.catalog import Catalog
from qmd.hooks.frame import framed
from qmd.index import freshness, jobs
from qmd.index.given import Given, mark_of
from qmd.index.opened import Index
from qmd.index.places import places_on_disk
from qmd.memory import VERBS, Workspace
from qmd.operations import search_passages

_BUDGET = 2000
"""Clients cut a hook's output at 10,000 characters, and this many tokens are at most 8,000."""
_CONTEXT_IS_GONE = ("compact", "clear")


def begin(index: Index, source: str, session_id: str) -> None:
    search_passages.prepare(index)
    if source in _CONTEXT_IS_GONE:
        Given(index, session_id).forget()
    if jobs.in_resident_process.is_set():
        _load_models(index)


def booted(index: Index, session_id: str) -> str:
    workspace = Workspace(index, may_write=False)
    reply = VERBS["boot"].run(workspace, budget=_BUDGET)
    freshness.catch_up(index, index.scope())
    if not reply.data["shown"]:
        return ""
    marks = index.read(lambda catalog: list(_marks(workspace, catalog, reply.data["shown"])))
    Given(index, session_id).add(marks)
    is_here = workspace.root == index.environment.directory
    return framed(reply.text, None if is_here else workspace.root)


def _load_models(index: Index) -> None:
    """In the background, to be ready for the first prompt."""
    for model in index.models.both:
        if model.readiness():
            model.load()


def _marks(workspace: Workspace, catalog: Catalog, shown: list[dict[str, Any]]) -> Iterator[str]:
    for part in shown:
        for collection, path in places_on_disk(workspace.index, workspace.root / part["path"]):
            document = catalog.document_at(collection.name, path)
            if document is None:
                continue
            for stored in catalog.entries_of(document.id):
                if part["startLine"] <= stored.entry.start_line and stored.entry.end_line <= part["endLine"]:
                    yield mark_of(document, stored.entry)
