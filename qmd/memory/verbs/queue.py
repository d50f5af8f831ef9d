"""The verbs of a tree's queue, where lessons wait for the user's review."""

from typing import Annotated

from indexer.dates.paths import day_of
from indexer.errors import QmdError
from qmd.config.layouts import EVOLUTION, PENDING, TREE
from qmd.memory import tree
from qmd.memory.registry import Apply, Group, Reply, plan_reply, saved, verb
from qmd.memory.titles import titles_of
from qmd.memory.workspace import Workspace

Item = Annotated[str, "Its file name, or a part of it that no other has."]

_EXPIRY_DAYS = 30


def _ages(workspace: Workspace) -> dict[str, tuple[int, str]]:
    """Each waiting note's age in days, and its title."""
    documents = workspace.documents(PENDING)
    titles = titles_of(workspace, documents)
    waiting = {}
    for path in sorted(documents):
        day = day_of(path) or workspace.last_changed(documents[path]).date()
        waiting[path] = ((workspace.today - day).days, titles[path])
    return waiting


def _find(workspace: Workspace, item: str) -> str:
    waiting = _ages(workspace)
    exact = [path for path in waiting if item in (path, path.rpartition("/")[2])]
    found = exact or [path for path in waiting if item.casefold() in path.removeprefix(PENDING).casefold()]
    if len(found) != 1:
        raise QmdError(f"{len(found)} waiting notes match '{item}'; `qmd memory pending` lists their names")
    return found[0]


def _set_aside(workspace: Workspace, paths: list[str], folder: str, *, apply: bool) -> Reply:
    moves = {path: workspace.free_path(f"{EVOLUTION}/{folder}{path.removeprefix(PENDING)}") for path in paths}
    return plan_reply(tree.carry_out(workspace, moves, apply=apply), apply=apply)


@verb(group=Group.TREE, writes=True, tool=True, layout=TREE)
def propose(
    workspace: Workspace,
    text: Annotated[str, "The lesson."],
    *,
    title: Annotated[str | None, "Its title."] = None,
    tags: Annotated[list[str] | None, "Tags."] = None,
) -> Reply:
    """Put a lesson in the queue. It stays out of recall until the user approves it."""
    return saved(*tree.write_note(workspace, text, None, title, tags or []))


@verb(group=Group.TREE, tool=True, layout=TREE)
def pending(workspace: Workspace) -> Reply:
    """List the notes that wait for review."""
    rows = [
        {"path": path, "title": title, "ageDays": age, "overdue": age >= workspace.config.pending_review_days}
        for path, (age, title) in _ages(workspace).items()
    ]
    lines = []
    for row in rows:
        line = "{path}  {title}  ({ageDays} d)".format_map(row).removeprefix(f"{PENDING}/")
        lines.append(f"{line} overdue" if row["overdue"] else line)
    return Reply("\n".join(lines) or "Nothing waits for review.", {"pending": rows})


@verb(group=Group.TREE, writes=True)
def approve(
    workspace: Workspace, item: Item, *, branch: Annotated[str, "The branch that it goes to."], apply: Apply = False
) -> Reply:
    """Move a waiting note into a branch."""
    path = _find(workspace, item)
    target = workspace.free_path(tree.branch_path(workspace, branch, path.rpartition("/")[2]))
    return plan_reply(tree.carry_out(workspace, {path: target}, apply=apply), apply=apply, path=target)


@verb(group=Group.TREE, writes=True)
def reject(workspace: Workspace, item: Item, *, apply: Apply = False) -> Reply:
    """Set a waiting note aside."""
    return _set_aside(workspace, [_find(workspace, item)], "rejected", apply=apply)


@verb(group=Group.TREE, writes=True)
def expire(workspace: Workspace, *, apply: Apply = False) -> Reply:
    """Set aside the notes that have waited for over 30 days."""
    return _set_aside(
        workspace, [path for path, (age, _) in _ages(workspace).items() if age > _EXPIRY_DAYS], "expired", apply=apply
    )
