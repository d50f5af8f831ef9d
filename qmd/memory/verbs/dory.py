"""The `state/` files that carry an agent across a reset: holds, the current task, drafts and decisions."""

import re
from typing import Annotated, NamedTuple

from indexer.dates.stamps import line_stamp
from indexer.errors import QmdError
from indexer.notes.tasks import read_task
from qmd.config.layouts import ACTIVE, DORY, HOLD, RECENT_WORK, STAGING, TITLES
from qmd.memory import plaintext
from qmd.memory.editing.citations import CitedNote
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Reply, plan_reply, verb
from qmd.memory.verbs.daily import saved
from qmd.memory.workspace import Workspace

Session = Annotated[str, "The conversation that this comes from."]

_TASK_CHARS = 120
_INSTRUCTION = "Current Instruction"
_USER_SAID = re.compile(r'^\*\*User said:\*\* *["“]?(.*?)["”]?$', re.MULTILINE)
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+\.) (?!~~)\S")


def _stamp(workspace: Workspace, session: str) -> str:
    return f"[{workspace.now:%Y-%m-%d %H:%M} | {plaintext.label(session)}]"


def add_stamped(workspace: Workspace, path: str, text: str, session: str) -> Reply:
    line = f"{_stamp(workspace, session)} {plaintext.inline(text)}"
    with workspace.editing(path, TITLES.get(path), blind=True) as note:
        number = note.append(line, as_block=not (note.lines and note.lines[-1].startswith("[")))
    return saved(note, number)


def _is_item(line: str) -> bool:
    task = read_task(line)
    if task and not line[0].isspace():
        return task.is_open
    return bool(_LIST_ITEM.match(line)) or (line.startswith("[") and line_stamp(line, None) is not None)


def _count_items(text: str) -> int:
    """Stamped lines and list items or, in a file that has none, sections with text."""
    return sum(map(_is_item, text.split("\n"))) or len(re.findall(r"^#{2,3} .*\n+[^#\n]", text, re.MULTILINE))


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


def _retire_instruction(workspace: Workspace, note: NoteFile, outcome: str, session: str) -> tuple[int, int] | None:
    """Copy it to recent work before it is taken out, so that a crash cannot lose it. Returns its lines."""
    start, end = note.section(_INSTRUCTION) or (0, 0)
    previous = CitedNote(note).carried(range(start, end), [range(start, end)]).strip() if end > start else ""
    if not previous:
        return None
    add_stamped(workspace, RECENT_WORK, f"{outcome}: {previous}", session)
    return start, end


@verb(writes=True, replaces=True, tool=True, layout=DORY)
def active(
    workspace: Workspace,
    words: Annotated[str, "What the user said, word for word."],
    *,
    interpretation: Annotated[str | None, "What you take it to mean."] = None,
    steps: Annotated[list[str] | None, "The steps that you plan."] = None,
    session: Session = "main",
) -> Reply:
    """Record a new task in the user's exact words. Do this before anything else."""
    lines = [f'**User said:** "{plaintext.quotation(words)}"']
    if "\n" in words.strip():
        lines.append("")  # which ends the quotation
    if interpretation:
        lines.append(f"**Interpretation:** {plaintext.inline(interpretation)}")
    if steps:
        lines.append("**Status:**")
        lines += [f"- [ ] {plaintext.inline(step)}" for step in steps]
    with workspace.editing(ACTIVE, TITLES[ACTIVE], moves_text=True) as note:
        _retire_instruction(workspace, note, "Replaced", session)
        line = note.replace_section(_INSTRUCTION, "\n".join(lines).rstrip())
    return saved(note, line)


@verb(writes=True, replaces=True, tool=True, layout=DORY)
def done(workspace: Workspace, *, session: Session = "main") -> Reply:
    """Finish the current task: it moves to memory/recent-work.md."""
    with workspace.editing(ACTIVE, moves_text=True) as note:
        retired = _retire_instruction(workspace, note, "Done", session)
        if not retired:
            raise QmdError("there is no current task; `qmd memory active` records one")
        start, end = retired
        note.splice(start - 1, end, None)
    return Reply(f"✓ Moved the task to {RECENT_WORK}", {"path": RECENT_WORK})


@verb(writes=True, tool=True, layout=DORY)
def hold(
    workspace: Workspace,
    item: Annotated[str, "What must not be done."],
    *,
    reason: Annotated[str | None, "Why."] = None,
    session: Session = "main",
) -> Reply:
    """Block something until it is released. A hold outranks every other note."""
    return add_stamped(workspace, HOLD, f"{item} — {reason}" if reason else item, session)


@verb(writes=True, tool=True, layout=DORY)
def stage(workspace: Workspace, draft: Annotated[str, "The draft."], *, session: Session = "main") -> Reply:
    """Keep a draft until the user approves it."""
    with workspace.editing(STAGING, TITLES[STAGING], blind=True) as note:
        line = note.append(f"{_stamp(workspace, session)} {plaintext.quotation(draft)}")
    return saved(note, line)


@verb(writes=True, replaces=True, tool=True, layout=DORY)
def release(
    workspace: Workspace,
    words: Annotated[str, "Words that only this hold or draft has."],
    *,
    draft: Annotated[bool, "A staged draft, rather than a hold."] = False,
    apply: Apply = False,
    session: Session = "main",
) -> Reply:
    """Lift a hold, or close a draft: it moves to memory/recent-work.md."""
    path = STAGING if draft else HOLD
    with workspace.editing(path, moves_text=True) as note:
        workspace.refuse_read_only(path)
        found = [
            number for number, line in enumerate(note.lines) if _is_item(line) and words.casefold() in line.casefold()
        ]
        if len(found) != 1:
            raise QmdError(f"{len(found)} items of {path} hold those words; give words that exactly one has")
        start = found[0]
        end = next(
            (at for at in range(start + 1, len(note.lines)) if not note.lines[at].startswith((">", " "))),
            len(note.lines),
        )
        item = CitedNote(note).carried(range(start, end), [range(start, end)])
        shown = "\n".join(workspace.index.masker.mask("\n".join(note.lines)).split("\n")[start:end])
        if apply:
            add_stamped(workspace, RECENT_WORK, f"Released: {item}", session)
            note.splice(start, end, None)
    return plan_reply([f"move from {path} to {RECENT_WORK}: {shown}"], apply=apply)
