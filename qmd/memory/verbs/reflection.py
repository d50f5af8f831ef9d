"""`reflect`: the context of a cycle of reflection, and the reasons that it finds to speak up."""

from datetime import timedelta
from typing import Annotated, NamedTuple

from indexer.errors import QmdError
from indexer.store.catalog import Catalog, Document
from indexer.text.token_cost import count_tokens
from qmd.config.layouts import BRAIN
from qmd.memory.editing.history import is_history
from qmd.memory.open_items import open_items
from qmd.memory.reflecting import context, levels
from qmd.memory.reflecting.blockers import blockers
from qmd.memory.reflecting.events import local_now, read_events
from qmd.memory.reflecting.gaps import knowledge_gaps
from qmd.memory.reflecting.habits import habits
from qmd.memory.reflecting.idle_tasks import idle_items, idle_task
from qmd.memory.reflecting.moods import falling_mood
from qmd.memory.reflecting.triggers import Trigger, history_of
from qmd.memory.registry import Reply, verb
from qmd.memory.verbs.contexts import PRESETS, context_reply, warn_of_unshown_holds
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages
from retrieval.reply.text_form import warning_lines

_TRIGGERS_SHARE = 0.55
_TOKENS_OF_LATER_WARNINGS = 20


class _Cycle(NamedTuple):
    days_read: int
    fresh: timedelta
    """A trigger's latest evidence is no older."""


_CYCLES = {
    "micro": _Cycle(7, timedelta(days=1)),
    "short": _Cycle(42, timedelta(days=1)),
    "deep": _Cycle(42, timedelta(days=7)),
}


def _heading(workspace: Workspace, level: levels.Level, triggers: list[Trigger], shown: int) -> str:
    lines = [str(level), *map(str, triggers[:shown])]
    if shown < len(triggers):
        left_out = ", ".join(dict.fromkeys(trigger.tag for trigger in triggers[shown:]))
        lines.append(f"({len(triggers) - shown} more did not fit: {left_out})")
    if triggers:
        recording_verb = "event" if workspace.has_layout(BRAIN) else "save"
        lines.append(
            f'Once you have dealt with one, quiet it with `memory {recording_verb} "Raised TAG: its subject"`.'
        )
    return "\n".join(lines) + "\n\n"


@verb(tool=True)
def reflect(
    workspace: Workspace,
    cycle: Annotated[str, "micro (after a turn, 600 tokens), short (hourly, 1000) or deep (daily, 1800)."],
    *,
    message: Annotated[str | None, "What the user has just said, to check for names that memory lacks."] = None,
    busy: Annotated[bool, "The user is busy, so only what is urgent is worth saying."] = False,
) -> Reply:
    """Look over recent memory for reasons to speak up: idle tasks, repeated errors, mood, unknown names and habits."""
    if cycle not in _CYCLES:
        raise QmdError(f"unknown cycle '{cycle}'; choose from {', '.join(_CYCLES)}")
    index = workspace.index
    settings = _CYCLES[cycle]
    budget = PRESETS[cycle]
    now = local_now(workspace)
    said = index.masker.mask(message or "")
    search_passages.prepare(index)
    items = open_items(workspace) if cycle != "micro" else []
    documents = _memory_notes(workspace)

    def work(catalog: Catalog) -> Reply:
        events = read_events(workspace, catalog, documents, settings.days_read)
        history = history_of(events, now, settings.fresh)
        triggers = [
            *blockers(history),
            *falling_mood(history),
            *idle_task(workspace, catalog, documents, history),
            *knowledge_gaps(workspace, catalog, history, said),
        ]
        if cycle != "micro":
            triggers += idle_items(workspace, items, documents, history)
            triggers += habits(history)
        triggers.sort(key=lambda trigger: -trigger.importance)
        user = levels.user_properties(catalog, documents)
        level = levels.level_of(triggers, user, now, is_busy=busy, is_deep=cycle == "deep")
        parts = context.parts_of(cycle, workspace, catalog, documents, events, said)
        room = budget - count_tokens(warning_lines(index.warnings)) - _TOKENS_OF_LATER_WARNINGS
        shown = len(triggers)
        while shown > 1 and count_tokens(_heading(workspace, level, triggers, shown)) > room * _TRIGGERS_SHARE:
            shown -= 1
        heading = _heading(workspace, level, triggers, shown)
        sections = context.sections_of(workspace, catalog, parts, room - count_tokens(heading))
        warn_of_unshown_holds(workspace, parts[0].hits, sections[0][1])
        return context_reply(
            [(heading, []), *sections],
            budget,
            cycle=cycle,
            level=level.number,
            tag=level.tag,
            triggers=[trigger.to_json() for trigger in triggers[:shown]],
        )

    return index.read(work)


def _memory_notes(workspace: Workspace) -> dict[str, Document]:
    """In a folder that follows no layout, all notes. What was corrected or forgotten must not come back."""
    documents = {path: each for path, each in workspace.documents().items() if not is_history(path)}
    return {path: each for path, each in documents.items() if workspace.index.is_memory(each)} or documents
