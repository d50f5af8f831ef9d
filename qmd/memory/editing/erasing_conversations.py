"""`forget` for the citation of a conversation, which goes whole or not at all."""

from contextlib import suppress

from indexer.errors import QmdError
from indexer.store.catalog import Catalog
from indexer.store.transcripts import Indexed, conversations_in
from qmd.conversations import removing
from qmd.index.opened import Index
from qmd.index.places import Place
from qmd.memory.editing.citations import parse_citation
from qmd.memory.editing.erasing import CLEANUP_STEP
from qmd.memory.editing.refusals import command
from qmd.memory.registry import Reply, plan_reply
from qmd.memory.workspace import Workspace
from qmd.operations import get_note, maintenance


def cited(index: Index, citation: str) -> Place | None:
    """The conversation that a citation names, if it names one."""
    with suppress(QmdError):
        place = get_note.resolve(index, parse_citation(citation)[0])
        return place if place.collection.transcripts else None
    return None


def forget(workspace: Workspace, place: Place, citation: str, *, erase: bool, apply: bool) -> Reply:
    index = workspace.index
    if not erase:
        erasing = command(workspace, "forget", citation, erase=True)
        raise QmdError(f"a conversation cannot be edited, so nothing was changed. To erase all of it:\n{erasing}")
    workspace.refuse_if_read_only()
    index.update([place.collection.name])

    def find(catalog: Catalog) -> Indexed | None:
        return next(
            (each for each in conversations_in(catalog, [place.collection.name]) if each.path == place.path), None
        )

    conversation = index.read(find)
    if conversation is None:
        raise QmdError(f"qmd has no conversation at {citation}; it may have been erased already")
    copies = removing.copies_of(conversation.key, conversation.name, index.environment)
    steps = [f"erase the whole conversation {conversation.name}, and never read it again"]
    steps += [f"delete {index.environment.abbreviated(copy)}" for copy in copies]
    steps.append(CLEANUP_STEP)
    if apply:
        removing.erase(conversation.key, conversation.name, index.environment)
        _clear_indexes(index, conversation)
    reply = plan_reply(steps, apply=apply, path=place.file)
    closing = "The client's own transcript is not touched. Any other index that has the conversation stops showing it."
    return Reply(f"{reply.text}\n{closing}", reply.data)


def _clear_indexes(index: Index, conversation: Indexed) -> None:
    """Clean up the caller's index, and that of the folder in which the conversation was held."""
    here = index.environment.with_variables(QMD_ALL_PROJECTS="")
    there = here._replace(directory=here.path(conversation.folder))
    opened = (Index(each, index.name, index.monitor) for each in (here, there) if each.directory.is_dir())
    for each in {(each.paths, each.found.project): each for each in opened}.values():
        if each.paths.catalog.exists():
            maintenance.cleanup(each)
