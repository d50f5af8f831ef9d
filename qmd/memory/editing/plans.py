"""Keeping a change to the entry that its caller saw, though lines have moved since: in a plan, or in a search."""

from indexer.store.catalog import Catalog
from indexer.support.digests import sha256_hex
from qmd.index.given import Given
from qmd.index.places import places_on_disk
from qmd.memory.editing import wording
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.editor import Change, NoteEditor, RefusalError, Request, change_for, refusal
from qmd.memory.editing.wording import Span
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace

_MARK_CHARS = 10
_MOST_PLACES_TRIED = 50


def _context(editor: NoteEditor, line: int) -> list[str]:
    """What tells the line from another with the same words: what it stands under, and how many such come before."""
    outline = editor.outline
    headings = [outline.lines[block.start] for block in outline.headings_above(line)]
    return [*headings, *outline.parents(line), str(outline.lines[:line].count(outline.lines[line]))]


def _mark(editor: NoteEditor, words: Span, lines: range | None = None) -> str:
    own = editor.cited.lines_of(words)
    shown = editor.cited.span_of(lines or own).of(editor.cited.text)
    return sha256_hex(ascii((_context(editor, own.start), shown)))[:_MARK_CHARS]


def _as_indexed(workspace: Workspace, path: str) -> str | None:
    index = workspace.index
    place = next(places_on_disk(index, workspace.root / path), None)

    def work(catalog: Catalog) -> str | None:
        document = place and catalog.document_at(place.collection.name, place.path)
        return catalog.body(document) if document else None

    return index.read(work) if index.paths.catalog.exists() else None


def moved_since_indexed(workspace: Workspace, now: NoteEditor, citation: Citation, was: str) -> list[Span] | None:
    """Where the entry that a search cited so is now. None if it is still there, or if no search can have cited it."""
    indexed = _as_indexed(workspace, citation.path) if citation.lines else None
    if indexed is None or indexed.rstrip("\n") == now.cited.text.rstrip("\n"):
        return None
    then = NoteEditor(NoteFile(citation.path, indexed.encode()))
    places = now.cited.find(was)
    cited = then.cited.within(then.cited.find(was), citation.lines)[:1]
    here = now.cited.within(places, citation.lines)[:1]
    if not cited or not here or _mark(then, cited[0]) == _mark(now, here[0]):
        return None
    moved = [each for each in places[:_MOST_PLACES_TRIED] if _mark(now, each) == _mark(then, cited[0])]
    above = [_context(editor, editor.cited.lines_of(each[0]).start) for editor, each in ((then, cited), (now, here))]
    return moved if moved or above[0] != above[1] else None


def _plan(workspace: Workspace, request: Request) -> Given:
    return Given(workspace.index, ascii((str(workspace.root), str(request.citation), wording.sought(request.was))))


def _marks(request: Request, editor: NoteEditor, change: Change) -> tuple[str, str]:
    """Of the words' own lines, and of all that changes. A correction and a removal may change different lines."""
    action = f"{request.text is None:d}{request.whole:d}"
    return _mark(editor, change.words), f"{action}:{_mark(editor, change.words, change.revision.lines)}"


def _remember(workspace: Workspace, request: Request, editor: NoteEditor, change: Change) -> None:
    plan = _plan(workspace, request)
    plan.forget()
    plan.add(_marks(request, editor, change))


def _refuse_another_entry(workspace: Workspace, request: Request, editor: NoteEditor, change: Change) -> None:
    shown = _plan(workspace, request).marks()
    entry, lines = _marks(request, editor, change)
    if not shown:
        moved = moved_since_indexed(workspace, editor, request.citation, request.was)
    elif entry in shown and (lines in shown or not any(mark[:3] == lines[:3] for mark in shown)):
        moved = None
    else:
        places = editor.cited.find(request.was)[:_MOST_PLACES_TRIED]
        moved = [each for each in places if each != change.words and _mark(editor, each) in shown]
    if moved is not None:
        seen = "the plan showed" if shown else "a search showed"
        was = change.words.of(editor.cited.masked) if change.old_secrets() else request.was
        as_a_plan = request._replace(apply=False, was=was)
        ways = [*editor.ways_at(request, moved), ("To see the plan for what is there now", as_a_plan)]
        raise refusal(workspace, f"{request.citation} is no longer what {seen}, so nothing was changed", ways)


def planned(workspace: Workspace, request: Request) -> Change:
    """What a plan or a refusal has shown is remembered, and `apply` changes nothing else."""
    editor = NoteEditor(workspace.load(request.citation.path))
    workspace.refuse_read_only(request.citation.path)
    try:
        change = change_for(workspace, request, editor)
        if request.apply:
            _refuse_another_entry(workspace, request, editor, change)
    except RefusalError as error:
        for way in error.requests:
            if way.apply:
                _remember(workspace, way, editor, editor.change(way, editor.matches(way)))
        raise
    if request.apply:
        _plan(workspace, request).forget()
    else:
        _remember(workspace, request, editor, change)
    return change
