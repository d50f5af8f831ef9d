"""The level at which to speak up: by the weightiest trigger, and by what is known of the user."""

import re
from datetime import datetime
from typing import NamedTuple

from indexer.store.catalog import Catalog, Document
from indexer.text.analysis import fold
from qmd.config.layouts import SEMANTIC
from qmd.memory import tables
from qmd.memory.reflecting.triggers import Trigger
from qmd.memory.reflecting.wording import USER_NAMES

_TAGS = {1: "SILENT", 2: "GENTLE_NUDGE", 3: "PROACTIVE_SUGGESTION", 4: "URGENT", 5: "STRATEGY_PROPOSAL"}
_NUDGE = 5
_SUGGESTION = 7
_URGENT = 9
_PARTS_OF_THE_DAY = {"morning|上午|早上": (6, 12), "afternoon|下午": (12, 18), "evening|night|晚上": (18, 24)}
_HOURS = re.compile(r"(\d\d?)(?::(\d\d))? ?[-–~到至] ?(\d\d?)(?::(\d\d))?")


class Level(NamedTuple):
    number: int
    reason: str

    @property
    def tag(self) -> str:
        return _TAGS[self.number]

    def __str__(self) -> str:
        return f"[[{self.tag}]] Level {self.number}: {self.reason}."


def user_properties(catalog: Catalog, documents: dict[str, Document]) -> dict[str, str]:
    """Those of the entity `User`. A later row overrides an earlier one."""
    properties: dict[str, str] = {}
    if SEMANTIC not in documents:
        return properties
    for stored in catalog.entries_of(documents[SEMANTIC].id):
        cells = tables.row_of(stored.entry.header, stored.entry.text).cells
        if cells.get("Entity", "").casefold() in USER_NAMES:
            properties |= tables.read_properties(fold(cells.get("Properties", "")).lower())
    return properties


def _is_focused(user: dict[str, str], now: datetime) -> bool:
    stated = user.get("peak_focus") or user.get("focus_time", "")
    spans: list[tuple[float, float]] = []
    for start, start_minute, end, end_minute in _HOURS.findall(stated):
        spans.append((int(start) + int(start_minute or 0) / 60, int(end) + int(end_minute or 0) / 60))
    if not spans:
        spans = [span for words, span in _PARTS_OF_THE_DAY.items() if re.search(words, stated)]
    hour = now.hour + now.minute / 60
    return any((hour - start) % 24 < (end - start) % 24 for start, end in spans)


def _takes_nudges(user: dict[str, str]) -> bool:
    """Unless memory says otherwise."""
    rate = re.match(r"\d*\.?\d+", user.get("acceptance_rate", ""))
    if not rate:
        return user.get("interruption_sensitivity") not in ("high", "高")
    share = float(rate[0])
    if share > 1:
        share /= 100
    return share > 0.5


def level_of(triggers: list[Trigger], user: dict[str, str], now: datetime, *, is_busy: bool, is_deep: bool) -> Level:
    if not triggers:
        return Level(1, "nothing has triggered")
    importance = max(trigger.importance for trigger in triggers)
    if importance >= _URGENT:
        return Level(4, "tell the user at once")
    if is_busy:
        return Level(1, "the user is busy, so only update memory")
    if importance >= _SUGGESTION and not _is_focused(user, now):
        return Level(3, "suggest something, and say why")
    if is_deep and any(trigger.is_lasting for trigger in triggers):
        return Level(5, "a habit has held for three weeks; ask before you change how you work")
    if importance < _NUDGE:
        return Level(1, "nothing is worth a message, so only update memory")
    if not _takes_nudges(user):
        return Level(1, "the user seldom welcomes a nudge, so only update memory")
    if importance >= _SUGGESTION:
        return Level(2, "these are the user's hours of focus, so a light remark at most")
    return Level(2, "a light remark, which the user may ignore")
