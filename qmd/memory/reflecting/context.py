"""What each cycle reads: which entries of each layer, in which order, and with what share of the budget."""

import re
from datetime import timedelta
from typing import NamedTuple

from indexer.notes.layers import EPISODIC, RAW, SEMANTIC, WORKING
from indexer.store.catalog import Catalog, Document, Filters
from indexer.text.token_cost import count_tokens
from qmd.config import layouts
from qmd.index.filters import make_filters
from qmd.memory.reflecting.events import METRICS, Event, local_now, told_by_people
from qmd.memory.selection import hits_at, is_bare_heading
from qmd.memory.verbs.contexts import LAYER_TITLES, cited_section, latest_episodes, working_hits
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages
from qmd.operations.recalled import RecalledPassage
from retrieval.hits import Hit
from retrieval.reply.packing import worthwhile

_LATEST_EPISODES = 3
_SHORT_SPAN = timedelta(hours=4)
_DAY = timedelta(days=1)
_MOST_HITS = 200
_EVENTS_SOUGHT = 12
_MOST_QUERY_CHARS = 600
_USUAL_IMPORTANCE = 5
_CONFLICTS = re.compile(r"(?:^|> )\W*Conflicts", re.IGNORECASE)

Section = tuple[str, list[RecalledPassage]]


class Part(NamedTuple):
    layer: str
    hits: list[Hit]
    share: float
    """Of the room that the parts before it have left."""


def _knowledge_rows(workspace: Workspace, catalog: Catalog, documents: dict[str, Document]) -> list[Hit]:
    if layouts.SEMANTIC not in documents:
        return []
    ids = [each.id for each in catalog.entries_of(documents[layouts.SEMANTIC].id) if each.key]
    return [hit for hit in hits_at(workspace.index, catalog, ids) if not is_bare_heading(hit)]


def _related_knowledge(workspace: Workspace, catalog: Catalog, events: list[Event], message: str) -> list[Hit]:
    """By keywords alone, so that a reflection never waits for a model."""
    subjects = dict.fromkeys(" ".join(event.entities) or event.text for event in events[:_EVENTS_SOUGHT])
    query = " ".join([message, *subjects])[:_MOST_QUERY_CHARS].strip()
    if not query:
        return []
    index = workspace.index
    filters = make_filters(index, {"layers": (SEMANTIC,)})
    ranking = search_passages.rank(index, catalog, query, filters, mode="keyword", rerank=False, respell=False)
    hits = worthwhile(ranking)
    return [hit for hit in hits if index.is_memory(hit.document) and not is_bare_heading(hit)]


def _hits(events: list[Event]) -> list[Hit]:
    return [event.hit for event in events[:_MOST_HITS]]


def parts_of(
    cycle: str,
    workspace: Workspace,
    catalog: Catalog,
    documents: dict[str, Document],
    events: list[Event],
    message: str,
) -> list[Part]:
    yesterday = local_now(workspace) - _DAY
    episodes = [event for event in told_by_people(events) if event.hit.document.layer == EPISODIC]
    episodes.reverse()
    own = Filters(documents=tuple(each.id for each in documents.values()) or (0,))
    working = working_hits(workspace, catalog, own, [])
    if cycle == "micro":
        latest = _hits(episodes[:_LATEST_EPISODES]) or latest_episodes(workspace, catalog, own)
        return [Part(WORKING, working, 1.0), Part(EPISODIC, latest, 1.0)]
    if cycle == "short":
        recent = [event for event in episodes if event.moment >= local_now(workspace) - _SHORT_SPAN]
        knowledge = _related_knowledge(workspace, catalog, recent, message)
        return [Part(WORKING, working, 0.25), Part(SEMANTIC, knowledge, 0.5), Part(EPISODIC, _hits(recent), 1.0)]
    rows = _knowledge_rows(workspace, catalog, documents)
    conflicts = [hit for hit in rows if _CONFLICTS.search(hit.entry.headings)]
    knowledge = [*conflicts[::-1], *_related_knowledge(workspace, catalog, episodes, message), *rows][:_MOST_HITS]
    episodes.sort(key=lambda event: (event.moment < yesterday, -(event.importance or _USUAL_IMPORTANCE)))
    raw = [event for event in reversed(events) if event.hit.document.layer == RAW and event.moment >= yesterday]
    return [
        Part(WORKING, working, 0.15),
        Part(SEMANTIC, knowledge, 0.4),
        Part(EPISODIC, _hits(episodes), 0.8 if raw else 1.0),
        Part(RAW, _hits([event for event in raw if event.kind != METRICS]), 1.0),
    ]


def sections_of(workspace: Workspace, catalog: Catalog, parts: list[Part], room: int) -> list[Section]:
    sections = []
    for part in parts:
        section = cited_section(workspace, catalog, LAYER_TITLES[part.layer], part.hits, int(room * part.share))
        room -= count_tokens(section[0])
        sections.append(section)
    return sections
