"""Moving what has aged out of the way. Archives stay searchable, and nothing is deleted."""

from datetime import date, timedelta
from itertools import groupby
from typing import Annotated

from indexer.notes.parse import parse_note
from indexer.notes.stamps import heading_stamp, path_stamp
from qmd.memory.layouts import EPISODIC, RAW, RECENT_WORK
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Reply, plan_reply, verb
from qmd.memory.verbs import tree
from qmd.memory.verbs.reports import long_cold
from qmd.memory.workspace import Workspace

_LOG_DAYS = 30
_KEPT_DAYS = {
    RAW: (7, ".brain/archive/RAW"),
    EPISODIC: (30, ".brain/archive/EPISODIC"),
    RECENT_WORK: (2, "memory/archive/recent-work"),
}


def _line_days(workspace: Workspace, note: NoteFile) -> list[date | None]:
    """The day of each line. Front matter and undated headings have none; markup goes with the line before it."""
    zone, days = workspace.index.environment.zone, dict[int, date | None]()
    blocks = note.blocks()
    for entry in parse_note(note.text, note.path, zone).entries:
        if blocks and entry.start_line > blocks[0].start:
            days.update(dict.fromkeys(range(entry.start_line - 1, entry.end_line), entry.day))
    sections: list[tuple[int, date | None]] = [(0, None)]
    for block in (block for block in blocks if block.kind == "heading"):
        sections = [section for section in sections if section[0] < block.level]
        stamp = heading_stamp(block.title, zone)
        sections.append((block.level, (stamp and stamp.day) or sections[-1][1]))
        days[block.start] = sections[-1][1]
    every: list[date | None] = [None]
    for number in range(len(note.lines)):
        every.append(days.get(number, every[-1]))
    return every[1:]


def _archive_lines(workspace: Workspace, path: str, *, apply: bool) -> list[str]:
    kept_days, stem = _KEPT_DAYS[path]
    cutoff, steps = workspace.today - timedelta(kept_days), []
    with workspace.editing(path) as note:
        runs, start = [], 0
        for day, lines in groupby(_line_days(workspace, note)):
            end = start + len(list(lines))
            if day and day < cutoff:
                runs.append((day, start, end))
            start = end
        for month, of_month in groupby(sorted(runs), key=lambda run: f"{run[0]:%Y-%m}"):
            chunks = [(day, "\n".join(note.lines[start:end]).strip("\n")) for day, start, end in of_month]
            steps.append(f"move {len(chunks)} dated parts of {path}, older than {kept_days} days → {stem}-{month}.md")
            if apply:  # the archive first: a crash may then leave a copy, which the next run skips, but loses nothing
                with workspace.editing(f"{stem}-{month}.md") as archived:
                    present = archived.text
                    for day, chunk in chunks:
                        if (dated := chunk if chunk.startswith("#") else f"## {day}\n\n{chunk}") + "\n" not in present:
                            archived.append(dated)
        for _, start, end in reversed(runs) if apply else ():
            note.splice(start, end, None)
    return steps


def _old_logs(workspace: Workspace) -> list[str]:
    """Only where the layout has an archive for them."""
    if not (workspace.root / "memory/archive").is_dir():
        return []
    stamps = {path: path_stamp(path) for path in workspace.documents() if path.rpartition("/")[0] == "memory"}
    return [
        path for path, stamp in stamps.items() if stamp and stamp.day and (workspace.today - stamp.day).days > _LOG_DAYS
    ]


@verb(writes=True)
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
            paths = _old_logs(workspace) + (
                [note.path for note in long_cold(workspace, workspace.documents())] if cold else []
            )
            steps = [
                step
                for log in _KEPT_DAYS
                if workspace.exists(log)
                for step in _archive_lines(workspace, log, apply=apply)
            ]
        steps += tree.carry_out(workspace, {each: tree.archive_path(workspace, each) for each in paths}, apply=apply)
    return plan_reply(steps, apply=apply)
