"""Keeping a change to the entry that its caller saw in a plan or a search, though lines may have moved since.

A plan stores fingerprints of the entry that it showed. Without a plan, the index has the note as a search showed it.
"""

from indexer.store.catalog import Catalog
from indexer.support.digests import sha256_hex
from qmd.index.given import Given
from qmd.index.places import places_on_disk
from qmd.memory.editing import finding, refusals
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.editor import Change, NoteEditor, Request
from qmd.memory.editing.spans import Span
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace

_FINGERPRINT_CHARS = 10
_MOST_PLACES_TRIED = 50


def planned(workspace: Workspace, request: Request) -> Change:
    """The change that a request means. What a plan or a refusal shows is stored, and `apply` changes nothing else."""
    editor = NoteEditor(workspace.load(request.citation.path))
    workspace.refuse_read_only(request.citation.path)
    try:
        change = refusals.change_or_refuse(workspace, editor, request)
        if request.apply:
            _refuse_another_entry(workspace, editor, request, change)
    except refusals.RefusalError as error:
        for way in error.requests:
            if way.apply:
                _store_plan(workspace, editor, way, editor.change(way))
        raise
    if request.apply:
        _plan(workspace, request).forget()
    else:
        _store_plan(workspace, editor, request, change)
    refusals.refuse_to_unmask(workspace, editor, change)
    return change


def _context(editor: NoteEditor, words: Span) -> list[str]:
    """What tells a line from its twins: what it stands under, and how many of them come before it."""
    outline, line = editor.outline, editor.cited.line_of(words)
    headings = [outline.lines[block.start] for block in outline.headings_above(line)]
    return [*headings, *outline.parents(line), str(outline.lines[:line].count(outline.lines[line]))]


def _fingerprint(editor: NoteEditor, words: Span, lines: range | None = None) -> str:
    """A hash of the words' context, and of `lines` or else their own lines."""
    shown = editor.cited.span_of(lines or editor.cited.lines_of(words)).of(editor.cited.text)
    return sha256_hex(ascii((_context(editor, words), shown)))[:_FINGERPRINT_CHARS]


def _plan(workspace: Workspace, request: Request) -> Given:
    return Given(workspace.index, ascii((str(workspace.root), str(request.citation), finding.sought(request.was))))


def _action(request: Request) -> str:
    return f"{request.text is None:d}{request.whole:d}:"


def _fingerprints(editor: NoteEditor, request: Request, change: Change) -> tuple[str, str]:
    """One for the words' own lines, and one for all the lines that change, which depend on the action."""
    changed = _fingerprint(editor, change.words, change.revision.lines)
    return _fingerprint(editor, change.words), _action(request) + changed


def _store_plan(workspace: Workspace, editor: NoteEditor, request: Request, change: Change) -> None:
    plan = _plan(workspace, request)
    plan.forget()
    plan.add(_fingerprints(editor, request, change))


def _refuse_another_entry(workspace: Workspace, editor: NoteEditor, request: Request, change: Change) -> None:
    shown = _plan(workspace, request).marks()
    if shown:
        own, changed = _fingerprints(editor, request, change)
        is_the_planned_action = any(each.startswith(_action(request)) for each in shown)
        if own in shown and (changed in shown or not is_the_planned_action):
            return
        places = editor.cited.find(request.was)[:_MOST_PLACES_TRIED]
        moved = [each for each in places if each != change.words and _fingerprint(editor, each) in shown]
    elif (since_indexed := moved_since_indexed(workspace, editor, request.citation, request.was)) is not None:
        moved = since_indexed
    else:
        return
    was = change.words.of(editor.cited.masked) if change.old_secrets() else request.was
    as_a_plan = ("To see the plan for what is there now", request._replace(apply=False, was=was))
    reason = (
        f"{request.citation} is no longer what {'the plan' if shown else 'a search'} showed, so nothing was changed"
    )
    raise refusals.refusal(workspace, editor, reason, [*refusals.ways_at(editor, request, moved), as_a_plan])


def _as_indexed(workspace: Workspace, path: str) -> str | None:
    index = workspace.index
    place = next(places_on_disk(index, workspace.root / path), None)

    def work(catalog: Catalog) -> str | None:
        document = place and catalog.document_at(place.collection.name, place.path)
        return catalog.body(document) if document else None

    return index.read(work) if index.paths.catalog.exists() else None


def moved_since_indexed(workspace: Workspace, now: NoteEditor, citation: Citation, was: str) -> list[Span] | None:
    """Where the entry that the index has at the citation is now, if another has taken its place. Else None."""
    indexed = _as_indexed(workspace, citation.path) if citation.lines else None
    if indexed is None or indexed.rstrip("\n") == now.cited.text.rstrip("\n"):
        return None
    then = NoteEditor(NoteFile(citation.path, indexed.encode()))
    old, new = (editor.cited.find(was, citation.lines) for editor in (then, now))
    if not old or not new:
        return None
    seen = _fingerprint(then, old[0])
    if seen == _fingerprint(now, new[0]):
        return None
    moved = [each for each in now.cited.find(was)[:_MOST_PLACES_TRIED] if _fingerprint(now, each) == seen]
    is_edited_in_place = not moved and _context(then, old[0]) == _context(now, new[0])
    return None if is_edited_in_place else moved
