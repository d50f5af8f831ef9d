"""The daily logs: where a day's log lies, and which notes belong to a day."""

from datetime import date
from typing import Annotated

from indexer.dates.paths import day_of
from indexer.dates.spans import Span
from indexer.notes.layers import is_generated
from qmd.config.layouts import EVOLUTION_PREFIX, LOGS
from qmd.index.scope.filters import read_span
from qmd.memory.on_disk import notes_on_disk
from qmd.memory.registry import Reply, saved
from qmd.memory.workspace import Workspace

When = Annotated[str | None, "A date, or words such as yesterday, 'last Wednesday' or 上周三. Today if left out."]


def log_path(day: date) -> str:
    return f"{LOGS}/{day}.md"


def notes_of(workspace: Workspace, span: Span) -> list[str]:
    """The notes named for those days, oldest first. A day's log has the shortest path, so it leads."""

    def is_wanted(path: str) -> bool:
        day = day_of(path)
        if day is None or not span.first <= day <= span.last:
            return False
        return not path.startswith(EVOLUTION_PREFIX) and not is_generated(workspace.notes, path)

    paths = [path for path, _ in notes_on_disk(workspace, is_wanted)]
    return sorted(paths, key=lambda path: (day_of(path), len(path)))


def replace_in_log(workspace: Workspace, when: str | None, title: str, body: str) -> Reply:
    day = read_span(when or workspace.today, workspace.today).first
    with workspace.editing(log_path(day), f"# {day}", blind=True) as note:
        line = note.replace_section(title, body)
    return saved(note, line)
