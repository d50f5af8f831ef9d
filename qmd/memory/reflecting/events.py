"""What happened and when: the episodes, the brain's raw log and the daily logs, as one list."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from indexer.notes.layers import EPISODIC, RAW
from indexer.notes.omissions import shown_text
from indexer.store.catalog import Catalog, Document, Filters, document_of
from indexer.text.analysis import fold
from qmd.config.layouts import BRAIN_FOLDER
from qmd.config.layouts import EPISODIC as EPISODES
from qmd.index.masked_notes import MaskedNote
from qmd.memory.reflecting.wording import USER_NAMES
from qmd.memory.selection import hits_at, is_bare_heading
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import path_finder
from qmd.secrets.masking import Masker
from retrieval.hits import Hit
from retrieval.reply.text_form import cite

USER, AGENT, SYSTEM, METRICS = "user", "agent", "system", "metrics"
SPEAKERS = (USER, AGENT, SYSTEM, METRICS)
"""The kinds of a raw line that is a turn of the conversation."""
_RAW_LOGS = (f"{BRAIN_FOLDER}/raw", f"{BRAIN_FOLDER}/archive/raw")
_PLAIN_KIND = "event"
_TURNS_MATTER_FOR = timedelta(days=7)
_MOST_ENTRIES = 20_000
_STATUS_LINE_REPEATS = 4
_COMPARED_CHARS = 40
_BULLET = r"\s*(?:(?:[-*+]|\d+[.)])\s+)?"
_STAMP = r"(?:[\[【][^\]】]*\d[^\]】]*[\]】]|\d\d?[:：]\d\d(?::\d\d)?)?\s*"
_OPENING = re.compile(rf"{_BULLET}{_STAMP}(?:[\[【](?P<kind>[^\[\]【】]{{2,80}})[\]】](?![(\]]))?[:：]?")
_RELATIVE = re.compile(rf"{_BULLET}\[T\s*([+-]\d{{1,5}}(?:\.\d+)?)\s*([mhd]?)\]", re.IGNORECASE)
_HOURS_IN = {"m": 1 / 60, "h": 1, "": 1, "d": 24}
_CONTENT = re.compile(r"(?:└─*\s*|[-*]\s+)?(?:\bContent|内容)\s*[:：]", re.IGNORECASE)
_ENTITIES = re.compile(r"(?:entities|实体)\s*[:：]\s*[\[【]([^\]】]*)[\]】]", re.IGNORECASE)
_MOOD = re.compile(r"(?:\bmood(?:_score)?|情绪|心情)\s*[:：=]\s*([+\-−＋－]?\s?\d)(?![\d/.]\d|\d|/)", re.IGNORECASE)
_IMPORTANCE = re.compile(r"(?:\bimportance|重要性)\s*[:：=]\s*(\d\d?)", re.IGNORECASE)
_STATUS_LINES_OF_A_JOB = 2
_SCHEDULED = re.compile(r"\b(?:cron|heartbeat|checkpoint)|心跳|定时任务|检查点", re.IGNORECASE)
_QUOTES = " \t\n\"'“”"


class Event(NamedTuple):
    hit: Hit
    citation: str
    moment: datetime
    """Local. Without a time of day, the latest that it can be."""
    has_time: bool
    kind: str
    """Its type or speaker, in lower case. Empty if it names none."""
    text: str
    """Without its stamp and fields, and with its secrets covered."""
    entities: tuple[str, ...]
    mood: int | None
    importance: int | None
    is_in_brain: bool
    is_status_line: bool
    """It comes again and again with other numbers, as a scheduled job writes it."""

    @property
    def section(self) -> tuple[int, str]:
        return self.hit.document.id, self.hit.entry.headings


def local_now(workspace: Workspace) -> datetime:
    return workspace.now.replace(tzinfo=None)


def last_changed(workspace: Workspace, document: Document) -> datetime:
    changed = datetime.fromisoformat(document.modified_at).astimezone(workspace.index.environment.zone)
    return min(changed.replace(tzinfo=None), local_now(workspace))


def latest_moment(day: date, clock: str | None, now: datetime) -> datetime:
    if clock:
        return datetime.combine(day, time.fromisoformat(clock))
    end_of_day = datetime.combine(day, time.max)
    return now if day == now.date() else end_of_day


def masked_text(workspace: Workspace, catalog: Catalog, hit: Hit) -> str:
    # A masker of its own, so that a reply is not marked as masked for text that it does not show.
    note = MaskedNote(Masker(enabled=workspace.index.masker.enabled), catalog, hit.document)
    return shown_text(note.part(hit.entry.text, hit.id))


def _number(field: re.Pattern[str], text: str) -> int | None:
    found = field.search(text)
    if not found:
        return None
    return int(fold(found[1]).replace("−", "-").replace(" ", ""))


def _entities(fields: str) -> tuple[str, ...]:
    found = _ENTITIES.search(fields)
    if not found:
        return ()
    listed = re.findall(r'["“]([^"“”]+)["”]', found[1]) or re.split("[,，、]", found[1])
    names = (name.strip(_QUOTES) for name in listed)
    return tuple(name for name in names if name and name.casefold() not in USER_NAMES)


def _kind_and_rest(text: str) -> tuple[str, str]:
    opening = _OPENING.match(text)
    assert opening, "every part of the pattern is optional"
    return (opening["kind"] or "").strip().casefold(), text[opening.end() :]


def _parsed(hit: Hit, citation: str, text: str, moment: datetime, *, is_in_brain: bool, is_status_line: bool) -> Event:
    kind, fields = _kind_and_rest(text)
    content = fields
    if _CONTENT.search(fields) and (_ENTITIES.search(fields) or _IMPORTANCE.search(fields) or _MOOD.search(fields)):
        fields, content = _CONTENT.split(fields, maxsplit=1)
    elif hit.document.layer == RAW:
        fields = ""  # what someone said is no field
    else:
        content = _IMPORTANCE.sub("", _MOOD.sub("", _ENTITIES.sub("", fields)))
    return Event(
        hit=hit,
        citation=citation,
        moment=moment,
        has_time=bool(hit.entry.day and hit.entry.time),
        kind="" if kind == _PLAIN_KIND else kind,
        text=" ".join(content.split()).strip(_QUOTES),
        entities=_entities(fields),
        mood=_number(_MOOD, fields),
        importance=_number(_IMPORTANCE, fields),
        is_in_brain=is_in_brain,
        is_status_line=is_status_line,
    )


def _relative_moments(workspace: Workspace, catalog: Catalog, document: Document) -> dict[int, datetime]:
    """Of the entries stamped like `[T+2h]`. The latest is taken to be as late as it can be."""
    offsets = {}
    latest = last_changed(workspace, document)
    for stored in catalog.entries_of(document.id):
        entry = stored.entry
        relative = _RELATIVE.match(entry.text)
        if relative and not entry.day:
            offsets[stored.id] = timedelta(hours=float(relative[1]) * _HOURS_IN[relative[2].lower()])
        elif offsets and entry.day:
            latest = min(latest, latest_moment(entry.day, entry.time, latest))
    last_offset = max(offsets.values(), default=timedelta())
    return {entry_id: latest - (last_offset - offset) for entry_id, offset in offsets.items()}


def _without_raw_copies(events: list[Event]) -> list[Event]:
    """`memory event` writes an episode to the raw log as well."""

    def key(event: Event) -> tuple[datetime, str, str]:
        return event.moment, event.kind, event.text[:_COMPARED_CHARS]

    copies = Counter(key(event) for event in events if event.is_in_brain and event.hit.document.layer == EPISODIC)
    kept = []
    for event in events:
        if event.hit.document.layer == RAW and copies[key(event)]:
            copies[key(event)] -= 1
        else:
            kept.append(event)
    return kept


def _status_lines(catalog: Catalog, ids: list[int]) -> set[int]:
    shapes = {}
    for stored in catalog.entries(ids).values():
        _, words = _kind_and_rest(stored.entry.text)
        if any(map(str.isdigit, words)):
            shapes[stored.id] = stored.shape
    repeated = catalog.repeats(set(shapes.values()), _STATUS_LINE_REPEATS)
    return {entry_id for entry_id, shape in shapes.items() if shape in repeated}


def _moments(
    workspace: Workspace, catalog: Catalog, documents: dict[str, Document], since: datetime
) -> dict[int, datetime]:
    """Of each entry that is an event, by its id."""
    now = local_now(workspace)
    logs = [each for path, each in documents.items() if each.layer == EPISODIC or path.lower().startswith(_RAW_LOGS)]
    if not logs:
        return {}
    filters = Filters(documents=tuple(each.id for each in logs), since=since.date(), until=now.date())
    ids = catalog.entry_ids(filters, _MOST_ENTRIES)
    if len(ids) == _MOST_ENTRIES:
        workspace.index.warn(f"only the latest {_MOST_ENTRIES:,} entries were looked at", "cut")
    moments = {}
    for entry_id, _, _, entry in catalog.entries(ids).values():
        moment = latest_moment(entry.day or now.date(), entry.time, now)
        is_an_old_turn = moment < now - _TURNS_MATTER_FOR and _kind_and_rest(entry.text)[0] in SPEAKERS
        if not is_an_old_turn and not entry.cut_before:
            moments[entry_id] = moment
    if EPISODES in documents:
        moments |= _relative_moments(workspace, catalog, documents[EPISODES])
    return {entry_id: moment for entry_id, moment in moments.items() if since <= moment <= now}


def read_events(workspace: Workspace, catalog: Catalog, documents: dict[str, Document], days: int) -> list[Event]:
    """Those of the last days, oldest first. Guides, transcripts and plans for later are none."""
    moments = _moments(workspace, catalog, documents, local_now(workspace) - timedelta(days=days))
    brain = {each.id for path, each in documents.items() if path.startswith(f"{BRAIN_FOLDER}/")}
    status_lines = _status_lines(catalog, [each for each in moments if document_of(each) not in brain])
    path_of = path_finder(workspace.index)
    events = []
    for hit in hits_at(workspace.index, catalog, sorted(moments, key=lambda each: (moments[each], each))):
        if is_bare_heading(hit):
            continue
        event = _parsed(
            hit,
            cite(path_of(hit.document), hit.entry.start_line, hit.entry.end_line),
            masked_text(workspace, catalog, hit),
            moments[hit.id],
            is_in_brain=hit.document.id in brain,
            is_status_line=hit.id in status_lines,
        )
        events.append(event)
    return _without_raw_copies(events)


def told_by_people(events: list[Event]) -> list[Event]:
    """Less the turns of conversations, and the sections of a log that scheduled jobs write."""
    status_lines = Counter(event.section for event in events if event.is_status_line)
    kept = []
    for event in events:
        is_of_a_job = status_lines[event.section] >= _STATUS_LINES_OF_A_JOB or _SCHEDULED.search(
            event.hit.entry.headings
        )
        if event.kind not in SPEAKERS and not is_of_a_job:
            kept.append(event)
    return kept
