"""The headings and parent items that tell a reader what a passage is about."""

import re
from datetime import date
from functools import lru_cache

from indexer.dates.patterns import CLOCK, NUMERIC_DAY, WEEKDAY_NAME
from indexer.notes.entry import CUT, HEADING_SEPARATOR, Entry
from indexer.support.strings import letters_and_digits
from indexer.text.token_cost import count_tokens
from retrieval.rank.weights import TUNED

_CLOCK = rf"(?:{CLOCK}(?:\.\d+)?|\d\d?：\d\d(?::\d\d)?)(?: ?(?:[ap]m|utc|z)\b)?"
_DATE = rf"{NUMERIC_DAY}(?!志|记(?!录))(?:t\b)?"  # the 日 of 日志 or 日记 is no part of the date
_WORDS_OF_A_LOGS_TITLE = r"daily|log|notes?|journal|diary|memory|session|日记|日志|记录|工作|每日|今日"
_OPENING_TIME = rf"(?i)^{_CLOCK}(?: ?[-–~] ?{_CLOCK})?\s[^\w\"'`*(\[（【“《$£€¥#@/.~]*"
_AFTER_THE_DAY = rf"(?i) ?(?:[(（]?(?:{WEEKDAY_NAME})[)）]?)?[-–—:：|· ]+"
_UNFINISHED_WORD = rf"[!-~]+{CUT}$"


def shown_headings(entry: Entry, path: str) -> tuple[str, ...]:
    """Returns the headings, outermost first, without those that repeat the citation or the date."""
    return _shown(entry.headings, entry.day, path.rpartition("/")[2])


def without_times(headings: tuple[str, ...]) -> tuple[str, ...]:
    """Drops the time of day that opens each heading, and the emoji after it."""
    return tuple(re.sub(_OPENING_TIME, "", heading) or heading for heading in headings)


def nearest(headings: tuple[str, ...]) -> tuple[str, ...]:
    """Keeps the innermost heading, and those above it that cost little."""
    while len(headings) > 1 and count_tokens(HEADING_SEPARATOR.join(headings)) > TUNED.brief_headings_tokens:
        headings = headings[1:]
    return headings


@lru_cache(maxsize=1024)
def _shown(headings: str, day: date | None, file_name: str) -> tuple[str, ...]:
    parts = headings.split(HEADING_SEPARATOR)
    return tuple(_trimmed(part, day) for part in parts if not _adds_nothing(part, day, file_name))


def _adds_nothing(heading: str, day: date | None, file_name: str) -> bool:
    rest = re.sub(_CLOCK, "", heading.casefold())
    if day and re.search(_DATE, rest):
        rest = re.sub(f"{_DATE}|{WEEKDAY_NAME}|{_WORDS_OF_A_LOGS_TITLE}", "", rest)
    return letters_and_digits(rest) in (
        "",
        letters_and_digits(file_name),
        letters_and_digits(file_name.rpartition(".")[0]),
    )


def _trimmed(heading: str, day: date | None) -> str:
    # The start of a word that was cut could be the start of a secret, which is masked only when whole.
    heading = re.sub(_UNFINISHED_WORD, CUT, " ".join(heading.split()))
    if not day or not heading.startswith(str(day)):
        return heading
    opening = re.compile(_AFTER_THE_DAY).match(heading, len(str(day)))
    return heading[opening.end() :] if opening else heading
