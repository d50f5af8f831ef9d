"""`archive`: moving what has aged out of the way. Archives stay searchable, and nothing is deleted."""

from datetime import date, timedelta
from itertools import groupby
from typing import Annotated, NamedTuple

from indexer.dates.paths import day_of
from indexer.dates.stamps import heading_stamp
from indexer.notes.parse import parse_note
from qmd.config.layouts import LAYOUTS, LOG_ARCHIVE, LOGS, AgingLog
from qmd.memory import tree
from qmd.memory.editing.citations import CitedNote
from qmd.memory.note_heat import long_cold
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Group, Reply, plan_reply, verb
from qmd.memory.workspace import Workspace

_LOG_DAYS = 30
_AGING_LOGS = [log for layout in reversed(LAYOUTS.values()) for log in layout.aging_logs]


def _line_days(workspace: Workspace, note: NoteFile) -> list[date | None]:
    """The day of each line. Front matter and undated headings have none; markup goes with the line before it."""
    zone = workspace.index.environment.zone
    blocks = note.blocks()
    known: dict[int, date | None] = {}
    for entry in parse_note(note.text, note.path, zone).entries:
        if blocks and entry.start_line > blocks[0].start:
            known.update(dict.fromkeys(range(entry.start_line - 1, entry.end_line), entry.day))
    sections: list[tuple[int, date | None]] = [(0, None)]
    for heading in (block for block in blocks if block.kind == "heading"):
        sections = [(level, day) for level, day in sections if level < heading.level]
        stamp = heading_stamp(heading.title, zone)
        known[heading.start] = (stamp and stamp.day) or sections[-1][1]
        sections.append((heading.level, known[heading.start]))
    days = []
    day = None
    for number in range(len(note.lines)):
        day = known.get(number, day)
        days.append(day)
    return days


class _DatedLines(NamedTuple):
    day: date
    start: int
    end: int

    @property
    def lines(self) -> range:
        return range(self.start, self.end)


def _lines_before(workspace: Workspace, note: NoteFile, cutoff: date) -> list[_DatedLines]:
    found = []
    start = 0
    for day, lines in groupby(_line_days(workspace, note)):
        end = start + len(list(lines))
        if day and day < cutoff:
            found.append(_DatedLines(day, start, end))
        start = end
    return found


def _copy_lines(
    workspace: Workspace, note: CitedNote, parts: list[_DatedLines], aged: list[range], target: str
) -> None:
    with workspace.editing(target) as archived:
        present = archived.text
        for part in parts:
            text = note.carried(part.lines, aged).strip("\n")
            if not text.startswith("#"):
                text = f"## {part.day}\n\n{text}"
            if f"{text}\n" not in present:
                archived.append(text)


def _free_to_go(note: CitedNote, aged: list[_DatedLines]) -> list[_DatedLines]:
    """The aged lines, except a secret's label while a line that stays still repeats the secret."""
    bared = {note.lines_of(each).start for each in note.bared_in(note.without([part.lines for part in aged]))}
    return [part for part in aged if bared.isdisjoint(part.lines)]


def _archive_lines(workspace: Workspace, log: AgingLog, *, apply: bool) -> list[str]:
    steps: list[str] = []
    with workspace.editing(log.path, moves_text=True) as note:
        aged = _lines_before(workspace, note, workspace.today - timedelta(log.kept_days))
        if not aged:
            return steps
        cited = CitedNote(note)
        aged = _free_to_go(cited, aged)
        if aged:
            workspace.refuse_read_only(log.path)
        for month, of_month in groupby(sorted(aged), key=lambda part: f"{part.day:%Y-%m}"):
            parts = list(of_month)
            target = f"{log.archive_stem}-{month}.md"
            steps.append(f"move {len(parts)} dated parts of {log.path}, older than {log.kept_days} days → {target}")
            if apply:  # the archive first: a crash may then leave a copy, which the next run skips, but loses nothing
                _copy_lines(workspace, cited, parts, [part.lines for part in aged], target)
        if apply:
            for part in reversed(aged):
                note.splice(part.start, part.end, None)
    return steps


def _old_logs(workspace: Workspace) -> list[str]:
    """The daily logs that are due for the archive, if the workspace has one."""
    if not (workspace.root / LOG_ARCHIVE).is_dir():
        return []
    cutoff = workspace.today - timedelta(_LOG_DAYS)
    logs = (path for path in workspace.documents() if path.rpartition("/")[0] == LOGS)
    return [path for path in logs if (day_of(path) or cutoff) < cutoff]


@verb(group=Group.TIDY, writes=True)
def archive(
    workspace: Workspace,
    path: Annotated[str | None, "One note. If left out, whatever has aged."] = None,
    *,
    cold: Annotated[bool, "Also the notes that have been cold for 90 days."] = False,
    apply: Apply = False,
) -> Reply:
    """Archive a note, or what has aged: the raw log after 7 days, episodes and daily logs after 30."""
    steps = []
    with workspace.locked():
        if path:
            paths = [tree.existing_note(workspace, path)]
        else:
            paths = _old_logs(workspace)
            if cold:
                paths += [note.path for note in long_cold(workspace, workspace.documents())]
            for log in _AGING_LOGS:
                if workspace.exists(log.path):
                    steps += _archive_lines(workspace, log, apply=apply)
        steps += tree.carry_out(workspace, {each: tree.archive_path(workspace, each) for each in paths}, apply=apply)
    return plan_reply(steps, apply=apply)
