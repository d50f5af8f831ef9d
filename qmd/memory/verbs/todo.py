"""Listing the open items, and ticking one."""

from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes import tasks
from indexer.support.digests import short_hash
from indexer.text.token_cost import count_tokens, shortened
from qmd.index.given import Given
from qmd.index.scope.filters import check_count
from qmd.memory.editing import plans, refusals
from qmd.memory.editing.citations import Citation, cite_lines, read_citation
from qmd.memory.editing.editor import NoteEditor
from qmd.memory.editing.spans import Span
from qmd.memory.open_items import OpenItem, open_items
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.workspace import Workspace

_ITEM_TOKENS = 60
_HEADING_TOKENS = 15


def _line(item: OpenItem) -> str:
    remarks = [shortened(heading, _HEADING_TOKENS) for heading in item.headings[-1:] if heading != str(item.day)]
    if item.earlier:
        remarks.append(f"open since {item.earlier[-1].day}")
    elif item.day and str(item.day) not in item.citation:
        remarks.append(str(item.day))
    remark = f" ({'; '.join(remarks)})" if remarks else ""
    return f"{item.citation} {shortened(item.text, _ITEM_TOKENS)}{remark}"


def _as_data(item: OpenItem) -> dict[str, Any]:
    return {
        "path": item.path,
        "line": item.line,
        "citation": item.citation,
        "text": item.text,
        "date": item.day and str(item.day),
        "headings": list(item.headings),
        "earlier": [each.citation for each in item.earlier],
    }


def _listing(workspace: Workspace) -> Given:
    """The fingerprints of the items that the last list showed, each with its line."""
    return Given(workspace.index, f"todo {workspace.root}")


def _fingerprint(item: OpenItem, line: int) -> str:
    return str(short_hash(ascii((item.path, line, item.headings, item.text))))


def _remember(workspace: Workspace, shown: list[OpenItem]) -> None:
    marks = {_fingerprint(item, item.line) for item in shown}
    listing = _listing(workspace)
    if marks != listing.marks():
        listing.forget()
        listing.add(marks)


def _listed(workspace: Workspace, budget: int, *, everywhere: bool) -> Reply:
    every = open_items(workspace, everywhere=True)
    items = [item for item in every if everywhere or item.is_memory]
    lines: list[str] = []
    data = []
    tokens = 0
    for item in items:
        line = _line(item)
        if tokens + count_tokens(f"{line}\n") > budget:
            workspace.index.warn(f"{len(items) - len(lines)} open items did not fit the budget; raise it", "cut")
            break
        tokens += count_tokens(f"{line}\n")
        lines.append(line)
        data.append(_as_data(item))
    _remember(workspace, items[: len(lines)])
    if not items:
        lines.append("No open items.")
    outside = sum(not item.is_memory for item in every)
    if outside and not everywhere:
        workspace.index.warn(f"{outside} more are in notes that are not memory, such as guides; add --everywhere")
    return Reply("\n".join(lines), {"items": data, "total": len(items), "tokens": tokens})


def _tasks_at(editor: NoteEditor, places: list[Span]) -> list[int]:
    """The first line of each task in which one of the places lies."""
    outline = editor.outline
    blocks = [block for block in outline.blocks if block.kind == "text" and tasks.read_task(outline.lines[block.start])]
    lines = set(map(editor.cited.line_of, places))
    return [block.start for block in blocks if not lines.isdisjoint(range(block.start, block.end))]


def _refusal(workspace: Workspace, editor: NoteEditor, reason: str, lines: list[int], was: str) -> QmdError:
    """An error with the command that ticks each of the lines that is open."""
    message = [reason]
    cited = editor.cited
    for line in [each for each in lines if tasks.is_open(editor.outline.lines[each])][: refusals.MOST_COMMANDS]:
        words = next(each for each in cited.find(was) if cited.line_of(each) >= line)
        citation = cite_lines(cited.path, range(line, line + 1))
        command = refusals.command(workspace, "todo", tick=citation, was=cited.quoted(words))
        message += [f"{refusals.line_label(editor, line)}:", command]
    return QmdError("\n".join(message))


def _line_to_tick(workspace: Workspace, editor: NoteEditor, citation: Citation, was: str) -> tuple[int, list[OpenItem]]:
    """The line of the cited task if it holds the words, or else of the only one that does; and all the open items."""
    holding = _tasks_at(editor, editor.cited.find(was))
    if not holding:
        raise QmdError(
            f"no item of {citation.path} holds those words, so nothing was ticked; `qmd memory todo` lists them"
        )
    cited = [line for line in holding if citation.lines and line in citation.lines]
    candidates = cited or holding
    moved = plans.moved_since_indexed(workspace, editor, citation, was) if len(holding) > 1 else None
    open_now = _with_copies(workspace)  # not before `moved`, since it brings the index up to date
    items = {each.line - 1: each for each in open_now if each.path == citation.path}
    listing = _listing(workspace)
    reason = f"{citation} is no longer the item that was listed, so nothing was ticked"
    if len(candidates) > 1:
        places = editor.cited.places([editor.cited.span_of(range(line, line + 1)) for line in candidates])
        reason = f"several items hold those words, so nothing was ticked; cite one of {places}"
    elif moved is not None:
        candidates = _tasks_at(editor, moved) or holding
    else:
        (line,) = candidates
        listed = listing.marks()
        # The tasks that the last list showed at this line, wherever they are now.
        candidates = [each for each in holding if each in items and _fingerprint(items[each], line + 1) in listed]
        if not cited or not candidates or line in candidates:
            return line, open_now
    listing.add(_fingerprint(items[line], line + 1) for line in candidates if line in items)  # so the commands work
    raise _refusal(workspace, editor, reason, candidates, was)


def _with_copies(workspace: Workspace) -> list[OpenItem]:
    return [each for item in open_items(workspace, everywhere=True) for each in (item, *item.earlier)]


def _tick(workspace: Workspace, citation: Citation, was: str) -> Reply:
    with workspace.locked():
        with workspace.editing(citation.path) as note:
            line, before = _line_to_tick(workspace, NoteEditor(note), citation, was)
            place = cite_lines(note.path, range(line, line + 1))
            old = note.lines[line]
            if not tasks.is_open(old):
                raise QmdError(f"{place} is ticked already")
            note.reword(line, line + 1, [tasks.ticked(old)])
        still_open = {item.citation for item in _with_copies(workspace)}
    text = workspace.index.masker.mask(note.text).split("\n")[line].strip()
    lines = [f"✓ Ticked {place}: {text}"]
    if citation.lines and line not in citation.lines:
        lines.append(f"It had moved from {citation}.")
    others = [item for item in before if (item.path, item.line) != (note.path, line + 1)]
    closed = [item for item in others if item.citation not in still_open]
    lines += [f"This also closes {item.citation} {shortened(item.text, _ITEM_TOKENS)}" for item in closed]
    data = {"path": note.path, "line": line + 1, "citation": place, "alsoClosed": [item.citation for item in closed]}
    return Reply("\n".join(lines), data)


@verb(group=Group.CORRECT, replaces=True, tool=True)
def todo(
    workspace: Workspace,
    *,
    budget: Annotated[int, "The most tokens to return."] = 900,
    everywhere: Annotated[bool, "Also the checklists of guides and other notes that are not memory."] = False,
    tick: Annotated[str | None, "The citation of an item to tick. It needs `was`."] = None,
    was: Annotated[str | None, "Words of that item, by which it is found even if its line has moved."] = None,
) -> Reply:
    """List the open to-do items with their citations, or tick one."""
    check_count("the budget", budget)
    if tick is None and was is None:
        return _listed(workspace, budget, everywhere=everywhere)
    if not tick or not was:
        raise QmdError("to tick an item, give its citation and some of its words: --tick CITATION --was WORDS")
    return _tick(workspace, read_citation(workspace, tick), was)
