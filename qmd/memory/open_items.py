"""The to-do items of a workspace that nobody has ticked, in their own line or in a later note."""

from datetime import date
from typing import NamedTuple

from indexer.notes.entry import HEADING_SEPARATOR, has_content
from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog, Filters, StoredEntry, document_of
from qmd.index.covered_notes import CoveredNote
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import path_finder
from retrieval import tasks
from retrieval.text_form import cite

_NO_LIMIT = -1


class OpenItem(NamedTuple):
    """Its secrets are covered."""

    path: str
    """Relative to the workspace."""
    line: int
    text: str
    """On one line, without its list marker and box."""
    day: date | None
    """When it was written, if that is known."""
    headings: tuple[str, ...]
    citation: str
    is_memory: bool
    """False for the checklist of a guide or a skill."""


def _words_of(item: str) -> str:
    return " ".join(item.partition("]")[2].split())


def open_items(workspace: Workspace, *, everywhere: bool = False) -> list[OpenItem]:
    """The undated ones, which are a standing list, and then the newest day first.

    Notes that are not memory count only with `everywhere`, or in a folder that follows no layout.
    """
    index = workspace.index
    notes = {each.id: (path, each) for path, each in workspace.documents().items() if each.layer in USUAL_LAYERS}
    if not notes:
        return []
    memory = {key for key, (_, document) in notes.items() if index.is_memory(document)} or set(notes)
    cited_path = path_finder(index)

    def item_of(catalog: Catalog, task: StoredEntry) -> OpenItem:
        path, document = notes[document_of(task.id)]
        note = CoveredNote(index.masker, catalog, document)
        entry = task.entry
        headings = [note.above(heading, task.id) for heading in entry.headings.split(HEADING_SEPARATOR) if heading]
        return OpenItem(
            path=path,
            line=entry.start_line,
            text=_words_of(note.part(entry.text, task.id, task.id)),
            day=entry.day,
            headings=tuple(headings),
            citation=cite(cited_path(document), entry.start_line, entry.start_line),
            is_memory=document.id in memory,
        )

    def work(catalog: Catalog) -> list[OpenItem]:
        boxed = catalog.tasks(Filters(documents=tuple(notes)), _NO_LIMIT)
        ticked = tasks.ticked_later(boxed)
        unticked = [task for task in boxed if tasks.is_open(task.entry.text) and task.id not in ticked]
        wanted = [task for task in unticked if everywhere or document_of(task.id) in memory]
        return [item_of(catalog, task) for task in wanted if has_content(_words_of(task.entry.text))]

    return index.read(work)
