"""Listing the open items, and ticking one."""

from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes import tasks
from indexer.notes.entry import CUT
from indexer.support.digests import short_hash
from indexer.text.token_cost import count_tokens, fitting_length
from qmd.index.filters import check_count
from qmd.index.given import Given
from qmd.memory.editing import plans
from qmd.memory.editing.citations import Citation, cite_lines, read_citation
from qmd.memory.editing.doubts import command
from qmd.memory.editing.editor import NoteEditor
from qmd.memory.editing.wording import Span
from qmd.memory.open_items import OpenItem, open_items
from qmd.memory.registry import Reply, verb
from qmd.memory.workspace import Workspace

_ITEM_TOKENS = 60
_HEADING_TOKENS = 15
_MOST_COMMANDS = 5


def _shortened(text: str, tokens: int) -> str:
    length = fitting_length(text, tokens)
    return text if length == len(text) else text[:length].rstrip() + CUT


def _line(item: OpenItem) -> str:
    remarks = [_shortened(heading, _HEADING_TOKENS) for heading in item.headings[-1:] if heading != str(item.day)]
    if item.earlier:
        remarks.append(f"open since {item.earlier[-1].day}")
    elif item.day and str(item.day) not in item.citation:
        remarks.append(str(item.day))
    remark = f" ({'; '.join(remarks)})" if remarks else ""
    return f"{item.citation} {_shortened(item.text, _ITEM_TOKENS)}{remark}"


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
    """Which item the last list showed at each line."""
    return Given(workspace.index, f"todo {workspace.root}")


def _mark(item: OpenItem, line: int) -> str:
    return str(short_hash(ascii((item.path, line, item.headings, item.text))))


def _remember(workspace: Workspace, shown: list[OpenItem]) -> None:
    marks = {_mark(item, item.line) for item in shown}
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


def _lines_that_hold(editor: NoteEditor, places: list[Span]) -> list[int]:
    """The first lines of the items that have these words."""
    outline = editor.outline
    boxed = [block for block in outline.blocks if block.kind == "text" and tasks.read_task(outline.lines[block.start])]
    matches = {editor.cited.lines_of(words).start for words in places}
    return [block.start for block in boxed if not matches.isdisjoint(range(block.start, block.end))]


def _refusal(workspace: Workspace, editor: NoteEditor, reason: str, lines: list[int], was: str) -> QmdError:
    """With the command for each of the lines that is open."""
    message = [reason]
    cited = editor.cited
    for line in [each for each in lines if tasks.is_open(editor.outline.lines[each])][:_MOST_COMMANDS]:
        words = next(each for each in cited.find(was) if cited.lines_of(each).start >= line)
        options: dict[str, str | bool] = {
            "tick": cite_lines(cited.path, range(line, line + 1)),
            "was": " ".join(words.of(cited.masked).split()),
        }
        message += [f"{editor.place_of(line)}:", command(workspace.index.name, "todo", [], options)]
    return QmdError("\n".join(message))


def _line_of_the_item(
    workspace: Workspace, editor: NoteEditor, citation: Citation, was: str
) -> tuple[int, list[OpenItem]]:
    """The cited one if it holds the words, or else the only other one that does; and all the open items."""
    holding = _lines_that_hold(editor, editor.cited.find(was))
    found = [line for line in holding if citation.lines and line in citation.lines] or holding
    if not found:
        raise QmdError(
            f"no item of {citation.path} holds those words, so nothing was ticked; `qmd memory todo` lists them"
        )
    moved = plans.moved_since_indexed(workspace, editor, citation, was) if len(holding) > 1 else None
    open_now = _with_copies(workspace)  # not before `moved`, since it brings the index up to date
    items = {each.line - 1: each for each in open_now if each.path == citation.path}
    listed = _listing(workspace).marks()
    if len(found) > 1:
        places = editor.cited.places([editor.cited.span_of(range(line, line + 1)) for line in found])
        reason = f"several items hold those words, so nothing was ticked; cite one of {places}"
    elif moved is not None:
        reason = f"{citation} is no longer the item that was listed, so nothing was ticked"
        found = _lines_that_hold(editor, moved) or holding
    else:
        (line,) = found
        found = [each for each in holding if each in items and _mark(items[each], line + 1) in listed]
        if not found or line in found or not (citation.lines and line in citation.lines):
            return line, open_now
        reason = f"{citation} is no longer the item that was listed, so nothing was ticked"
    _listing(workspace).add(_mark(items[line], line + 1) for line in found if line in items)
    raise _refusal(workspace, editor, reason, found, was)


def _with_copies(workspace: Workspace) -> list[OpenItem]:
    return [each for item in open_items(workspace, everywhere=True) for each in (item, *item.earlier)]


def _tick(workspace: Workspace, citation: Citation, was: str) -> Reply:
    with workspace.locked():
        with workspace.editing(citation.path) as note:
            line, before = _line_of_the_item(workspace, NoteEditor(note), citation, was)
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
    lines += [f"This also closes {item.citation} {_shortened(item.text, _ITEM_TOKENS)}" for item in closed]
    data = {"path": note.path, "line": line + 1, "citation": place, "alsoClosed": [item.citation for item in closed]}
    return Reply("\n".join(lines), data)


@verb(replaces=True, tool=True)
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
