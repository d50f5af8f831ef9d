"""A trigger is a reason to speak up. What the agent has raised already stays quiet."""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from qmd.memory.reflecting.events import SYSTEM, Event
from qmd.memory.reflecting.wording import shortened

TASK_CHECK = "TASK_CHECK"
BLOCKER_HELP = "BLOCKER_HELP"
MOOD_SUPPORT = "MOOD_SUPPORT"
KNOWLEDGE_GAP = "KNOWLEDGE_GAP"
PATTERN_DETECTED = "PATTERN_DETECTED"
URGENT = "URGENT"

MOST_EVIDENCE = 3
_EVIDENCE_TOKENS = 24
_TAG = re.compile(
    rf"(?i:{TASK_CHECK}|{BLOCKER_HELP}|{MOOD_SUPPORT}|{KNOWLEDGE_GAP}|{PATTERN_DETECTED})"
    rf"|(?:(?<=\[\[)|(?<=[Rr]aised )){URGENT}"
)


class Evidence(NamedTuple):
    citation: str
    when: str
    text: str

    def __str__(self) -> str:
        return f"- {self.citation} ({self.when}) {self.text}"


class Trigger(NamedTuple):
    tag: str
    importance: int
    summary: str
    evidence: list[Evidence]
    is_lasting: bool = False
    """A habit of three weeks running."""

    def __str__(self) -> str:
        return "\n".join([f"[[{self.tag}]] {self.summary} (importance {self.importance})", *map(str, self.evidence)])

    def to_json(self) -> dict[str, Any]:
        evidence = [each._asdict() for each in self.evidence]
        return {"tag": self.tag, "importance": self.importance, "summary": self.summary, "evidence": evidence}


def evidence(citation: str, when: str, text: str) -> Evidence:
    return Evidence(citation, when, shortened(text, _EVIDENCE_TOKENS))


def evidence_of(events: list[Event]) -> list[Evidence]:
    """The latest few."""
    found = []
    for event in events[-MOST_EVIDENCE:]:
        when = f"{event.moment:%Y-%m-%d %H:%M}" if event.has_time else f"{event.moment:%Y-%m-%d}"
        found.append(evidence(event.citation, when, event.text or event.kind))
    return found


def tags_in(event: Event) -> set[str]:
    return {tag.upper() for tag in _TAG.findall(f"{event.kind} {event.text}")}


class History(NamedTuple):
    """What every trigger is sought in."""

    now: datetime
    fresh_since: datetime
    """The cycle is concerned with what has happened since."""
    events: list[Event]
    raised: list[Event]
    """The agent's records of having acted on a trigger. They are no evidence for one."""

    def within(self, span: timedelta) -> list[Event]:
        return [event for event in self.events if event.moment >= self.now - span]

    def was_raised(self, tag: str, since: datetime, subject: str = "") -> bool:
        later = (event for event in self.raised if event.moment >= since)
        return any(tag in tags_in(event) and subject.casefold() in event.text.casefold() for event in later)


def history_of(events: list[Event], now: datetime, fresh: timedelta) -> History:
    raised = [event for event in events if tags_in(event) and event.kind != SYSTEM]
    return History(now, now - fresh, [event for event in events if not tags_in(event)], raised)
