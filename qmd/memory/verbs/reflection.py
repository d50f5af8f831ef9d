"""`reflect`: the reasons to speak up that a cycle of reflection finds, and the context that it reads."""

from typing import Annotated

from indexer.errors import QmdError
from indexer.notes.event_fields import ORDINARY_IMPORTANCE
from indexer.notes.layers import EPISODIC, RAW, SEMANTIC, WORKING
from indexer.store.catalog import Catalog, Document
from indexer.text.token_cost import count_tokens
from qmd.config import layouts
from qmd.index.scope.filters import make_filters
from qmd.memory.context import LATEST_EPISODES, LAYER_TITLES, PRESETS, Context, latest_episodes, working_hits
from qmd.memory.editing.history import is_history
from qmd.memory.events import Event, read_events
from qmd.memory.open_items import open_items
from qmd.memory.reflecting.history import DAY, HABIT_SPAN, HOUR, WEEK, History, Trigger
from qmd.memory.reflecting.levels import Level, level_of
from qmd.memory.reflecting.triggers import find_triggers
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.selection import hits_at, only, without_headings
from qmd.memory.tables import lists_conflicts
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages
from retrieval.hits import Hit
from retrieval.reply.packing import worthwhile
from retrieval.reply.text_form import warning_lines

_TRIGGERS_SHARE = 0.55
_TOKENS_OF_LATER_WARNINGS = 20
_MOST_HITS = 200
_EVENTS_SOUGHT = 12
_MOST_QUERY_CHARS = 600


@verb(group=Group.CORRECT, tool=True)
def reflect(
    workspace: Workspace,
    cycle: Annotated[str, "micro (after a turn, 600 tokens), short (hourly, 1000) or deep (daily, 1800)."],
    *,
    message: Annotated[str | None, "What the user has just said, to check for entities that memory only names."] = None,
    busy: Annotated[bool, "The user is busy, so only what is urgent is worth saying."] = False,
) -> Reply:
    """Look over recent memory for reasons to speak up: idle tasks, repeated errors, mood, unknown names and habits."""
    if cycle not in PRESETS:
        raise QmdError(f"unknown cycle '{cycle}'; choose from {', '.join(PRESETS)}")
    index = workspace.index
    budget = PRESETS[cycle]
    said = index.masker.mask(message or "")
    search_passages.prepare(index)
    items = [] if cycle == "micro" else open_items(workspace)
    documents = _memory_notes(workspace)

    def work(catalog: Catalog) -> Reply:
        events = read_events(workspace, catalog, documents, WEEK if cycle == "micro" else HABIT_SPAN)
        history = History(workspace, catalog, documents, events, WEEK if cycle == "deep" else DAY)
        triggers = find_triggers(history, items, said, with_habits=cycle != "micro")
        level = level_of(history, triggers, is_busy=busy, is_deep=cycle == "deep")
        sections = _sections(cycle, history, events[::-1], said)
        room = budget - count_tokens(warning_lines(index.warnings)) - _TOKENS_OF_LATER_WARNINGS
        shown = len(triggers)
        while shown > 1 and count_tokens(_heading(workspace, level, triggers, shown)) > room * _TRIGGERS_SHARE:
            shown -= 1
        context = Context(workspace, catalog, room)
        context.add_text(_heading(workspace, level, triggers, shown))
        for layer, hits, share in sections:
            context.add_section(LAYER_TITLES[layer], hits, context.room * share)
        listed = [trigger.to_json() for trigger in triggers[:shown]]
        return context.reply(budget, cycle=cycle, level=level.number, tag=level.tag, triggers=listed)

    return index.read(work)


def _memory_notes(workspace: Workspace) -> dict[str, Document]:
    """The notes that are memory or, in a folder with no layout, all. What was forgotten must not come back."""
    documents = {path: each for path, each in workspace.documents().items() if not is_history(path)}
    return {path: each for path, each in documents.items() if workspace.index.is_memory(each)} or documents


def _heading(workspace: Workspace, level: Level, triggers: list[Trigger], shown: int) -> str:
    lines = [str(level), *map(str, triggers[:shown])]
    if shown < len(triggers):
        left_out = ", ".join(dict.fromkeys(trigger.tag for trigger in triggers[shown:]))
        lines.append(f"({len(triggers) - shown} more did not fit: {left_out})")
    if triggers:
        recording_verb = "event" if workspace.has_layout(layouts.BRAIN) else "save"
        lines.append(
            f'Once you have dealt with one, quiet it with `memory {recording_verb} "Raised TAG: its subject"`.'
        )
    return "\n".join(lines) + "\n\n"


def _sections(cycle: str, history: History, events: list[Event], message: str) -> list[tuple[str, list[Hit], float]]:
    """What a cycle reads of `events`, which are newest first: each layer, its hits, and its share of the room left."""
    workspace, catalog, now = history.workspace, history.catalog, history.now
    own = only(history.documents.values())
    working = working_hits(workspace, catalog, own)
    episodes = [event for event in events if event.hit.document.layer == EPISODIC]
    if cycle == "micro":
        latest = _hits(episodes[:LATEST_EPISODES]) or latest_episodes(workspace, catalog, own)
        return [(WORKING, working, 1.0), (EPISODIC, latest, 1.0)]
    if cycle == "short":
        recent = [event for event in episodes if event.moment >= now - 4 * HOUR]
        related = _related_knowledge(history, recent, message)
        return [(WORKING, working, 0.25), (SEMANTIC, related, 0.5), (EPISODIC, _hits(recent), 1.0)]
    table = only(each for path, each in history.documents.items() if path == layouts.SEMANTIC)
    rows = without_headings(hits_at(workspace.index, catalog, sorted(catalog.entry_ids(table))))
    conflicts = [hit for hit in reversed(rows) if lists_conflicts(hit.entry.headings)]
    knowledge = [*conflicts, *_related_knowledge(history, episodes, message), *rows][:_MOST_HITS]
    episodes.sort(key=lambda event: (event.moment < now - DAY, -(event.importance or ORDINARY_IMPORTANCE)))
    raw = [event for event in events if event.hit.document.layer == RAW and event.moment >= now - DAY]
    return [
        (WORKING, working, 0.15),
        (SEMANTIC, knowledge, 0.4),
        (EPISODIC, _hits(episodes), 0.8 if raw else 1.0),
        (RAW, _hits([event for event in raw if event.type != "metrics"]), 1.0),
    ]


def _hits(events: list[Event]) -> list[Hit]:
    return [event.hit for event in events[:_MOST_HITS]]


def _related_knowledge(history: History, events: list[Event], message: str) -> list[Hit]:
    """Search by keywords alone, so that a reflection never waits for a model."""
    subjects = dict.fromkeys(" ".join(event.entities) or event.text for event in events[:_EVENTS_SOUGHT])
    query = " ".join([message, *subjects])[:_MOST_QUERY_CHARS].strip()
    if not query:
        return []
    index = history.workspace.index
    filters = make_filters(index, {"layers": (SEMANTIC,)})
    ranking = search_passages.rank(index, history.catalog, query, filters, mode="keyword", rerank=False, respell=False)
    return without_headings(hit for hit in worthwhile(ranking) if index.is_memory(hit.document))
