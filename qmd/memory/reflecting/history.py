"""The recent events in which triggers are sought, and what all triggers share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from indexer.store.catalog import Catalog, Document
from indexer.text.analysis import analyse, name_key
from indexer.text.token_cost import shortened
from qmd.config.layouts import SEMANTIC
from qmd.memory import tables
from qmd.memory.events import SPEAKERS, Event, local_now
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import path_finder
from retrieval.hits import Hit
from retrieval.reply.text_form import cite

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
HABIT_SPAN = 4 * WEEK

# The importance from which each level is due.
NUDGE = 5
SUGGESTION = 7
URGENT = 9

TIMES = 3
"""How often something must happen to be a blocker, a trend or a habit."""
MOST_LISTED = 3
EVIDENCE_TOKENS = 24
NAME_TOKENS = 12
_TAG = re.compile(
    r"(?i:TASK_CHECK|BLOCKER_HELP|MOOD_SUPPORT|KNOWLEDGE_GAP|PATTERN_DETECTED)|(?:(?<=\[\[)|(?<=[Rr]aised ))URGENT"
)


class Evidence(NamedTuple):
    citation: str
    when: str
    text: str


class Trigger(NamedTuple):
    tag: str
    importance: int
    summary: str
    evidence: list[Evidence]
    is_lasting: bool = False
    """Whether this is a habit of three weeks running."""

    def __str__(self) -> str:
        cited = (f"- {each.citation} ({each.when}) {each.text}" for each in self.evidence)
        return "\n".join([f"[[{self.tag}]] {self.summary} (importance {self.importance})", *cited])

    def to_json(self) -> dict[str, Any]:
        evidence = [each._asdict() for each in self.evidence]
        return {"tag": self.tag, "importance": self.importance, "summary": self.summary, "evidence": evidence}


class History:
    """The recent memory in which triggers are sought."""

    def __init__(
        self,
        workspace: Workspace,
        catalog: Catalog,
        documents: dict[str, Document],
        events: list[Event],
        fresh: timedelta,
    ) -> None:
        self.workspace = workspace
        self.catalog = catalog
        self.documents = documents
        self.now = local_now(workspace)
        self.fresh_since = self.now - fresh
        """A trigger's latest evidence must be no older than this."""
        # An event that names a trigger's tag is the agent's record of having raised it, and no evidence for one.
        self.events = [event for event in events if not _tags_in(event) and event.type not in SPEAKERS]
        self._raised = [event for event in events if _tags_in(event) and event.type != "system"]
        stored = catalog.entries_of(documents[SEMANTIC].id) if SEMANTIC in documents else ()
        rows = (tables.row_of(each.entry.header, each.entry.text).cells for each in stored)
        self.entity_rows = [cells for cells in rows if "Entity" in cells]
        self._path_of = path_finder(workspace.index)

    def within(self, span: timedelta) -> list[Event]:
        return [event for event in self.events if event.moment >= self.now - span]

    def was_raised(self, tag: str, since: datetime, subject: str = "") -> bool:
        later = (event for event in self._raised if event.moment >= since)
        return any(tag in _tags_in(event) and subject.casefold() in event.text.casefold() for event in later)

    def citation(self, hit: Hit) -> str:
        return cite(self._path_of(hit.document), hit.entry.start_line, hit.entry.end_line)

    def evidence(self, events: list[Event]) -> list[Evidence]:
        """Cite the latest few of the events."""
        found = []
        for event in events[-MOST_LISTED:]:
            when = f"{event.moment:%Y-%m-%d %H:%M}" if event.has_time else f"{event.moment:%Y-%m-%d}"
            found.append(Evidence(self.citation(event.hit), when, shortened(event.text or event.type, EVIDENCE_TOKENS)))
        return found


def _tags_in(event: Event) -> set[str]:
    return {tag.upper() for tag in _TAG.findall(f"{event.type} {event.text}")}


@lru_cache(maxsize=4096)
def _terms(text: str) -> str:
    return f" {' '.join(analyse(text).sequence)} "


def names_entity(text: str, entity: str) -> bool:
    """Whether the text holds the entity's name, in whole words."""
    return not _terms(entity).isspace() and _terms(entity) in _terms(text)


def by_subject(events: list[Event], subjects: Callable[[Event], Iterable[str]]) -> list[tuple[str, list[Event]]]:
    """Group the events by each of their subjects, the largest group first."""
    groups: defaultdict[str, dict[int, Event]] = defaultdict(dict)
    spellings = {}
    for event in events:
        for subject in subjects(event):
            groups[name_key(subject)][event.hit.id] = event
            spellings[name_key(subject)] = shortened(subject, NAME_TOKENS)
    found = [(spellings[key], list(group.values())) for key, group in groups.items()]
    return sorted(found, key=lambda pair: -len(pair[1]))


def hit_ids(events: Iterable[Event]) -> set[int]:
    return {event.hit.id for event in events}
