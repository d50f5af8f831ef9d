"""The files of `state/` in the dory layout: how their items are written and counted."""

import re
from typing import Annotated, NamedTuple

from indexer.dates.stamps import line_stamp
from indexer.notes.statements import BULLET
from indexer.notes.tasks import read_task
from qmd.config.layouts import TITLES
from qmd.memory import plaintext
from qmd.memory.registry import Reply, saved
from qmd.memory.workspace import Workspace

Session = Annotated[str, "The conversation that this comes from."]

_TASK_CHARS = 120
_USER_SAID = re.compile(r'^\*\*User said:\*\* *["“]?(.*?)["”]?$', re.MULTILINE)
_LIST_ITEM = re.compile(rf"{BULLET} (?!~~)\S")


def stamp(workspace: Workspace, session: str) -> str:
    return f"[{workspace.now:%Y-%m-%d %H:%M} | {plaintext.label(session)}]"


def add_stamped(workspace: Workspace, path: str, text: str, session: str) -> Reply:
    line = f"{stamp(workspace, session)} {plaintext.inline(text)}"
    with workspace.editing(path, TITLES.get(path), blind=True) as note:
        number = note.append(line, as_block=not (note.lines and note.lines[-1].startswith("[")))
    return saved(note, number)


def is_item(line: str) -> bool:
    task = read_task(line)
    if task and not line[0].isspace():
        return task.is_open
    return bool(_LIST_ITEM.match(line)) or (line.startswith("[") and line_stamp(line, None) is not None)


def _count_items(text: str) -> int:
    """Count the stamped lines and list items or, in a file that has none, the sections with text."""
    return sum(map(is_item, text.split("\n"))) or len(re.findall(r"^#{2,3} .*\n+[^#\n]", text, re.MULTILINE))


class Status(NamedTuple):
    status: str
    holds: int
    drafts: int


def status_of(hold_text: str, active_text: str, staging_text: str) -> Status:
    """The line that ends `boot`, and its counts."""
    holds = _count_items(hold_text)
    drafts = _count_items(staging_text)
    line = f"📋 Boot: ACTIVE={_task_in(active_text)} | HOLD={holds} items | STAGING={drafts} drafts"
    return Status(line, holds, drafts)


def _task_in(active_text: str) -> str:
    """The user's words, else the first line that is no heading."""
    said = _USER_SAID.search(active_text)
    lines = (line for line in active_text.split("\n") if line.strip() and not line.startswith("#"))
    task = said[1] if said else next(lines, "none")
    if len(task) > _TASK_CHARS:
        return task[:_TASK_CHARS] + "…"
    return task
