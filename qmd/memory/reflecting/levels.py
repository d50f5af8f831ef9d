"""The level at which to speak up."""

import re
from datetime import datetime
from typing import NamedTuple

from indexer.text.analysis import fold
from qmd.memory import tables
from qmd.memory.events import USER_NAMES
from qmd.memory.reflecting.history import (
    NUDGE,
    SUGGESTION,
    URGENT,
    History,
    Trigger,
)

_HOURS = re.compile(r"(\d\d?)(?::(\d\d))? ?[-–~到至] ?(\d\d?)(?::(\d\d))?")
_PARTS_OF_THE_DAY = {"morning|上午|早上": (6, 12), "afternoon|下午": (12, 18), "evening|night|晚上": (18, 24)}


class Level(NamedTuple):
    number: int
    reason: str

    @property
    def tag(self) -> str:
        return ("SILENT", "GENTLE_NUDGE", "PROACTIVE_SUGGESTION", "URGENT", "STRATEGY_PROPOSAL")[self.number - 1]

    def __str__(self) -> str:
        return f"[[{self.tag}]] Level {self.number}: {self.reason}."


def _user_properties(history: History) -> dict[str, str]:
    """The properties of the entity `User`. A later row overrides an earlier one."""
    properties: dict[str, str] = {}
    for cells in history.entity_rows:
        if cells["Entity"].casefold() in USER_NAMES:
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
    rate = re.match(r"\d*\.?\d+", user.get("acceptance_rate", ""))
    if not rate:
        return user.get("interruption_sensitivity") not in ("high", "高")
    share = float(rate[0])
    return (share / 100 if share > 1 else share) > 0.5


def level_of(history: History, triggers: list[Trigger], *, is_busy: bool, is_deep: bool) -> Level:
    """The most important trigger sets the level, and what is known of the user tempers it."""
    if not triggers:
        return Level(1, "nothing has triggered")
    importance = max(trigger.importance for trigger in triggers)
    user = _user_properties(history)
    if importance >= URGENT:
        return Level(4, "tell the user at once")
    if is_busy:
        return Level(1, "the user is busy, so only update memory")
    if importance >= SUGGESTION and not _is_focused(user, history.now):
        return Level(3, "suggest something, and say why")
    if is_deep and any(trigger.is_lasting for trigger in triggers):
        return Level(5, "a habit has held for three weeks; ask before you change how you work")
    if importance < NUDGE:
        return Level(1, "nothing is worth a message, so only update memory")
    if not _takes_nudges(user):
        return Level(1, "the user seldom welcomes a nudge, so only update memory")
    if importance >= SUGGESTION:
        return Level(2, "these are the user's hours of focus, so a light remark at most")
    return Level(2, "a light remark, which the user may ignore")
