"""The verbs of the dory layout, which carry an agent across a reset: the current task, holds and drafts."""

from typing import Annotated

from indexer.errors import QmdError
from qmd.config.layouts import ACTIVE, DORY, HOLD, RECENT_WORK, STAGING, TITLES
from qmd.memory import plaintext
from qmd.memory.editing.citations import CitedNote
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Group, Reply, plan_reply, saved, verb
from qmd.memory.state import Session, add_stamped, is_item, stamp
from qmd.memory.workspace import Workspace

_INSTRUCTION = "Current Instruction"


def _retire_instruction(workspace: Workspace, note: NoteFile, outcome: str, session: str) -> tuple[int, int] | None:
    """Copy the task to recent work before it is taken out, so that a crash cannot lose it. Returns its lines."""
    start, end = note.section(_INSTRUCTION) or (0, 0)
    previous = CitedNote(note).carried(range(start, end), [range(start, end)]).strip() if end > start else ""
    if not previous:
        return None
    add_stamped(workspace, RECENT_WORK, f"{outcome}: {previous}", session)
    return start, end


@verb(group=Group.DORY, writes=True, replaces=True, tool=True, layout=DORY)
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


@verb(group=Group.DORY, writes=True, replaces=True, tool=True, layout=DORY)
def done(workspace: Workspace, *, session: Session = "main") -> Reply:
    """Finish the current task: it moves to memory/recent-work.md."""
    with workspace.editing(ACTIVE, moves_text=True) as note:
        retired = _retire_instruction(workspace, note, "Done", session)
        if not retired:
            raise QmdError("there is no current task; `qmd memory active` records one")
        start, end = retired
        note.splice(start - 1, end, None)
    return Reply(f"✓ Moved the task to {RECENT_WORK}", {"path": RECENT_WORK})


@verb(group=Group.DORY, writes=True, tool=True, layout=DORY)
def hold(
    workspace: Workspace,
    item: Annotated[str, "What must not be done."],
    *,
    reason: Annotated[str | None, "Why."] = None,
    session: Session = "main",
) -> Reply:
    """Block something until it is released. A hold outranks every other note."""
    return add_stamped(workspace, HOLD, f"{item} — {reason}" if reason else item, session)


@verb(group=Group.DORY, writes=True, tool=True, layout=DORY)
def stage(workspace: Workspace, draft: Annotated[str, "The draft."], *, session: Session = "main") -> Reply:
    """Keep a draft until the user approves it."""
    with workspace.editing(STAGING, TITLES[STAGING], blind=True) as note:
        line = note.append(f"{stamp(workspace, session)} {plaintext.quotation(draft)}")
    return saved(note, line)


@verb(group=Group.DORY, writes=True, replaces=True, tool=True, layout=DORY)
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
            number for number, line in enumerate(note.lines) if is_item(line) and words.casefold() in line.casefold()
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
