"""Events: the lines that `memory event` writes, and how they are read back, together with the daily logs.

- [09:10:00] [error] entities:["Atlas"] The build failed                    in RAW.md
- [2026-03-05 09:40] [error] entities:["Atlas"] mood:-2 importance:9        in EPISODIC.md
  └─ Content: "Still stuck on the build"
"""

import json
import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from indexer.dates.patterns import LEADING_STAMP
from indexer.notes.event_fields import QUOTES, entities_in, importance_in, mood_in, without_fields
from indexer.notes.layers import EPISODIC, RAW
from indexer.notes.omissions import shown_text
from indexer.notes.statements import MARKER
from indexer.store.catalog import Catalog, Document, Filters
from qmd.config import layouts
from qmd.index.masked_notes import MaskedNote
from qmd.memory.selection import hits_at, only, without_headings
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import Masker
from retrieval.hits import Hit

PLAIN_TYPE = "event"
SPEAKERS = ("user", "agent", "system", "metrics")
"""The types of the raw lines that are turns of a conversation."""
USER_NAMES = ("user", "用户")

_BRAIN = f"{layouts.BRAIN_FOLDER}/"
_RAW_LOGS = (f"{_BRAIN}raw", f"{_BRAIN}archive/raw")
_MOST_ENTRIES = 20_000
_COMPARED_CHARS = 40
_PLAIN_BRACKETS = str.maketrans("【】", "[]")
_OPENING = re.compile(rf"{MARKER}{LEADING_STAMP}?\s*(?:\[(?P<type>[^\[\]]{{2,80}})\](?![(\]]))?[:：]?")
_RELATIVE_STAMP = re.compile(rf"{MARKER}\[T\s*(?P<count>[+-]\d{{1,5}}(?:\.\d+)?)\s*(?P<unit>[mhd]?)\]", re.IGNORECASE)
_HOURS_IN = {"m": 1 / 60, "h": 1, "": 1, "d": 24}
_CONTENT = re.compile(r"(?:└─*\s*|[-*]\s+)?(?:\bContent|内容)\s*[:：]", re.IGNORECASE)


class Event(NamedTuple):
    hit: Hit
    moment: datetime
    """The local time. Without a time of day, the latest that it can be."""
    type: str
    """The type or speaker, in lower case. Empty for a plain event, and for a line of a daily log."""
    text: str
    """The masked text, without its stamp and fields."""
    entities: tuple[str, ...]
    mood: int | None
    importance: int | None

    @property
    def has_time(self) -> bool:
        return bool(self.hit.entry.day and self.hit.entry.time)


def raw_line(now: datetime, type: str, text: str, entities: list[str], mood: int) -> str:
    fields = [_entities_field(entities)] if entities else []
    if mood:
        fields.append(f"mood:{mood:+}")
    return " ".join([f"- [{now:%H:%M:%S}] [{type}]", *fields, text])


def episode_lines(now: datetime, type: str, text: str, entities: list[str], mood: int, importance: int) -> str:
    fields = f"{_entities_field(entities)} mood:{mood:+} importance:{importance}"
    return f'- [{now:%Y-%m-%d %H:%M}] [{type}] {fields}\n  └─ Content: "{text}"'


def _entities_field(entities: list[str]) -> str:
    return f"entities:{json.dumps(entities, ensure_ascii=False)}"


def local_now(workspace: Workspace) -> datetime:
    return workspace.now.replace(tzinfo=None)


def latest_moment(day: date, clock: str | None, now: datetime) -> datetime:
    if clock:
        return datetime.combine(day, time.fromisoformat(clock))
    return now if day == now.date() else datetime.combine(day, time.max)


def masked_text(workspace: Workspace, catalog: Catalog, hit: Hit) -> str:
    # With a masker of its own, so that a reply is not marked as masked for text that it does not show.
    note = MaskedNote(Masker(enabled=workspace.index.masker.enabled), catalog, hit.document)
    return shown_text(note.part(hit.entry.text, hit.id))


def _entities(fields: str) -> tuple[str, ...]:
    return tuple(name for name in entities_in(fields) if name.casefold() not in USER_NAMES)


def _parse(hit: Hit, text: str, moment: datetime, *, is_in_brain: bool) -> Event:
    opening = _OPENING.match(text.translate(_PLAIN_BRACKETS))
    assert opening, "every part of the pattern is optional"
    # In a daily log, a word in brackets is a label of the writer's own.
    type = (opening["type"] or "").strip().casefold() if is_in_brain else ""
    rest = text[opening.end() :] if is_in_brain else text
    if type in SPEAKERS and hit.document.layer == RAW:
        fields, words = "", rest  # what someone said is no field
    elif is_in_brain and hit.document.layer == EPISODIC and _CONTENT.search(rest):
        fields, words = _CONTENT.split(rest, maxsplit=1)
    else:
        fields, words = rest, without_fields(rest)
    return Event(
        hit=hit,
        moment=moment,
        type="" if type == PLAIN_TYPE else type,
        text=" ".join(words.split()).strip(QUOTES),
        entities=_entities(fields),
        mood=mood_in(fields),
        importance=importance_in(fields),
    )


def _relative_moments(workspace: Workspace, catalog: Catalog, document: Document) -> dict[int, datetime]:
    """The moments of the entries stamped like `[T+2h]`. The last of them is taken to be as late as it can be."""
    offsets = {}
    latest = workspace.last_changed(document)
    for stored in catalog.entries_of(document.id):
        entry = stored.entry
        relative = _RELATIVE_STAMP.match(entry.text)
        if relative and not entry.day:
            offsets[stored.id] = timedelta(hours=float(relative["count"]) * _HOURS_IN[relative["unit"].lower()])
        elif offsets and entry.day:
            latest = min(latest, latest_moment(entry.day, entry.time, latest))
    last_offset = max(offsets.values(), default=timedelta())
    return {entry_id: latest - (last_offset - offset) for entry_id, offset in offsets.items()}


def _without_raw_copies(events: list[Event]) -> list[Event]:
    """`memory event` writes an episode to the raw log as well."""

    def key(event: Event) -> tuple[datetime, str, str]:
        return event.moment, event.type, without_fields(event.text)[:_COMPARED_CHARS]

    copies = Counter(key(event) for event in events if event.hit.document.layer == EPISODIC)
    kept = []
    for event in events:
        if event.hit.document.layer == RAW and copies[key(event)]:
            copies[key(event)] -= 1
        else:
            kept.append(event)
    return kept


def read_events(workspace: Workspace, catalog: Catalog, documents: dict[str, Document], span: timedelta) -> list[Event]:
    """The events within that span before now, oldest first, from the episodic notes and the brain's raw log."""
    now = local_now(workspace)
    since = now - span
    logs = [each for path, each in documents.items() if each.layer == EPISODIC or path.lower().startswith(_RAW_LOGS)]
    ids = catalog.entry_ids(only(logs, Filters(since=since.date(), until=now.date())), _MOST_ENTRIES)
    if len(ids) == _MOST_ENTRIES:
        workspace.index.warn(f"only the latest {_MOST_ENTRIES:,} entries were looked at", "cut")
    relative = {}
    if layouts.EPISODIC in documents:
        relative = _relative_moments(workspace, catalog, documents[layouts.EPISODIC])
    brain = {each.id for path, each in documents.items() if path.startswith(_BRAIN)}
    events = []
    for hit in without_headings(hits_at(workspace.index, catalog, [*ids, *relative])):
        moment = latest_moment(hit.entry.day, hit.entry.time, now) if hit.entry.day else relative[hit.id]
        if since <= moment <= now and not hit.entry.cut_before:
            text = masked_text(workspace, catalog, hit)
            events.append(_parse(hit, text, moment, is_in_brain=hit.document.id in brain))
    return _without_raw_copies(sorted(events, key=lambda event: (event.moment, event.hit.id)))
