"""The to-do items of a workspace that nobody has ticked, in their own line or in a later note."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.layers import USUAL_LAYERS
from indexer.notes.tasks import read_task
from indexer.store.catalog import Catalog, Document, Filters
from qmd.index.masked_notes import MaskedNote
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import path_finder
from retrieval.hits import Hit
from retrieval.listings.tasks import Tasks
from retrieval.reply.text_form import cite


class OpenItem(NamedTuple):
    """An open task, with its secrets masked."""

    path: str
    """Relative to the workspace."""
    line: int
    text: str
    """On one line, without its list marker and box."""
    day: date | None
    """The day on which the item was written, if that is known."""
    headings: tuple[str, ...]
    citation: str
    is_memory: bool
    """False for the checklist of a guide or a skill."""
    earlier: tuple["OpenItem", ...] = ()
    """The items of earlier logs that it was copied from. Ticking it closes them too."""


def open_items(workspace: Workspace, *, everywhere: bool = False) -> list[OpenItem]:
    """The open items: the undated ones, which are a standing list, and then the newest day first.

    Notes that are not memory count only with `everywhere`, or in a folder that follows no layout.
    """
    index = workspace.index
    workspace.catch_up()

    def usual(select: Callable[[Catalog], list[Document]]) -> dict[int, tuple[str, Document]]:
        documents = workspace.by_path(index.read(select))
        return {each.id: (path, each) for path, each in documents.items() if each.layer in USUAL_LAYERS}

    notes = usual(Catalog.documents_with_tasks)
    if not notes:
        return []
    memory = {key for key, (_, document) in notes.items() if index.is_memory(document)}
    if not memory and not any(index.is_memory(document) for _, document in usual(Catalog.documents).values()):
        memory = set(notes)
    cited_path = path_finder(index)

    def item_of(catalog: Catalog, hit: Hit) -> OpenItem:
        path, document = notes[hit.document.id]
        note = MaskedNote(index.masker, catalog, document)
        entry = hit.entry
        task = read_task(note.part(entry.text, hit.id))
        headings = [note.above(heading, hit.id) for heading in entry.headings.split(HEADING_SEPARATOR) if heading]
        return OpenItem(
            path=path,
            line=entry.start_line,
            text=" ".join(task.words.split()) if task else "",
            day=entry.day,
            headings=tuple(headings),
            citation=cite(cited_path(document), entry.start_line, entry.start_line),
            is_memory=document.id in memory,
        )

    def work(catalog: Catalog) -> list[OpenItem]:
        tasks = Tasks(catalog, Filters(documents=tuple(notes)), None)
        return [
            item_of(catalog, hit)._replace(earlier=tuple(item_of(catalog, each) for each in tasks.copied_from(hit.id)))
            for hit in tasks.open_items()
            if everywhere or hit.document.id in memory
        ]

    return index.read(work)
