"""Stamps: the dates and times that say when an entry was written."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_DATE = (
    rf"(?<![\d.])(?:(?P<numeric>{_YEAR}(?:[-/._]\d\d?[-/._]\d\d?(?!\d)| ?年 ?\d\d? ?月 ?\d\d?(?: ?[日号號])?))"
    rf"|(?P<compact>{_YEAR}[01]\d[0-3]\d)(?!\d)"
    rf"|(?P<named>(?:(?:{MONTH_NAME})\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? (?:{MONTH_NAME})\.?),? {_YEAR}))"
)
_TIME = (
    r"(?P<period>上午|下午|晚上)? ?(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d)"
    r"(?: ?(?P<meridiem>[ap]m)\b)?"
)
_ZONE = r"(?P<zone>Z\b| ?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?|(?:\+| \+|(?<=:\d\d:\d\d)-|(?<=\.\d{3})-| -(?=\d{4}))\d\d:?\d\d|(?<=T\d\d:\d\d)-\d\d:\d\d)?"  # noqa: E501
_STAMP = re.compile(rf"{_DATE}(?:(?:T|,? ){_TIME}{_ZONE})?", re.IGNORECASE)
_CLOCK = re.compile(rf"(?<![\d:.]){_TIME}", re.IGNORECASE)
_DECORATION = re.compile(r"(?:\s*(?:\d{1,3}[.)]\s|\[[ xX]\]|[^\w\s]|_))*\s*")
_OPENS_WITH_A_DIGIT = re.compile(r"[\W_]*(?:[xX]\][\W_]*)?(?:[a-zA-Z]{1,9}\.? ?|[上下晚][午上] ?|T[+-])?\d")
_RELATIVE = re.compile(r"T[+-]\d+[a-z]?\]")
_DEADLINE_WORD = re.compile(r"(?:\b(?:by|until|till|before|after|due|deadline|since)|截止|截至|到期|至|到)\W*$", re.I)
_DEADLINE_SUFFIX = re.compile(r"\s*(?:[之以]?前|截止|到期|过期|due\b|deadline\b)", re.I)
_SHORT_REMARK = re.compile(r"\s*(?:[^\W\d_a-zA-Z]{1,4}|[a-zA-Z]+(?=\s*[)\]】]))\s*(?:[)\]】]|$)")
_DATE_FIELD = re.compile(r"[-*\s]*(?:日期|date|created|创建时间|創建時間)[*\s]*[:：][*\s]*(.+)", re.IGNORECASE)
_LONGEST_NAME = 300
_LONGEST_FIELD = 200
_LONGEST_LINE_STAMP = 80
_CHARS_SEARCHED_FOR_A_YEAR = 20_000


class Stamp(NamedTuple):
    day: date | None = None
    time: str | None = None
    zoned: bool = False
    """Whether the day depends on the local time zone."""

    def within(self, outer: "Stamp") -> "Stamp":
        """Complete this stamp from that of its section or file."""
        if self.day:
            return self
        return Stamp(outer.day, self.time or outer.time, outer.zoned)


def _narrow(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _day(match: re.Match[str]) -> date:
    compact = match["compact"]
    if compact:
        return date(int(compact[:4]), int(compact[4:6]), int(compact[6:]))
    numbers = [int(number) for number in re.findall(r"\d+", match["numeric"] or match["named"])]
    if match["numeric"]:
        return date(*numbers)
    month = next(number for number, name in enumerate(MONTHS, 1) if name in match["named"].lower())
    return date(numbers[1], month, numbers[0])


def _time(match: re.Match[str]) -> str:
    hour = int(match["hour"])
    meridiem = (match["meridiem"] or "").lower()
    if meridiem == "pm" or match["period"] in ("下午", "晚上"):
        hour = hour % 12 + 12
    elif meridiem == "am":
        hour %= 12
    return f"{hour:02}:{int(match['minute']):02}"


def _offset(zone: str) -> timezone:
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", zone)
    if not match:
        return timezone(timedelta())
    sign, hours, minutes = match.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if sign == "-" else offset)


def _stamp(match: re.Match[str] | None, zone: tzinfo | None) -> Stamp | None:
    if not match:
        return None
    try:
        day = _day(match)
        time = _time(match) if match["hour"] else None
        if not match["zone"]:
            return Stamp(day, time)
        moment = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=_offset(match["zone"])).astimezone(zone)
    except (ValueError, StopIteration):
        return None
    return Stamp(moment.date(), f"{moment:%H:%M}", zoned=True)


def any_stamp(text: str, zone: tzinfo | None = None) -> Stamp | None:
    """The first date in a value that is known to be one: a field or a file name."""
    return _stamp(_STAMP.search(_narrow(text[:_LONGEST_NAME])), zone)


def first_date(text: str) -> date | None:
    """The first full date near the top of a note, wherever it stands."""
    stamp = _stamp(_STAMP.search(_narrow(text[:_CHARS_SEARCHED_FOR_A_YEAR])), UTC)
    return stamp.day if stamp else None


def path_stamp(path: str) -> Stamp | None:
    """A date in the file's name, else one spelled by its folders (`2026/03/05.md`)."""
    found = any_stamp(path.rpartition("/")[2]) or any_stamp(path)
    return Stamp(found.day) if found else None


def field_stamp(line: str, zone: tzinfo | None) -> Stamp | None:
    """The date of a `**日期**:` or `Date:` line."""
    match = _DATE_FIELD.match(line[:_LONGEST_FIELD])
    return any_stamp(match[1], zone) if match else None


def line_stamp(line: str, zone: tzinfo | None) -> Stamp | None:
    """The stamp that opens a line, after any bullet, bracket or emphasis. A relative one is empty."""
    head = line[:_LONGEST_LINE_STAMP]
    if not _OPENS_WITH_A_DIGIT.match(head):
        return None
    head = _DECORATION.sub("", _narrow(head), count=1)
    match = _STAMP.match(head)
    if match:
        rest = head[match.end() :]
        opens_a_sentence = rest[:1].isalpha() or re.match(r",| (?:is|was|will)\b", rest)
        if opens_a_sentence and not match["hour"]:
            return None
        return _stamp(match, zone)
    match = _CLOCK.match(head)
    if match:
        return Stamp(None, _time(match))
    return Stamp() if _RELATIVE.match(head) else None


def without_leading_stamp(heading: str) -> str:
    """Less the dates and times that open it, such as `2026-03-05 09:00-10:30`."""
    rest = _narrow(heading)
    while True:
        rest = _DECORATION.sub("", rest, count=1)
        match = _STAMP.match(rest) or _CLOCK.match(rest)
        if not match:
            return rest
        rest = rest[match.end() :]


def dates_its_heading(match: re.Match[str]) -> bool:
    """A date does so at either end of a heading, in brackets, or before a word such as 更新; a deadline does not."""
    before = match.string[: match.start()]
    after = match.string[match.end() :].strip()
    if not any(char.isalnum() for char in before):
        return True
    if _DEADLINE_WORD.search(before) or _DEADLINE_SUFFIX.match(after):
        return False
    return not after[:1].isalnum() or after.startswith(("周", "星期")) or bool(_SHORT_REMARK.match(after))


def heading_stamp(heading: str, zone: tzinfo | None) -> Stamp | None:
    """The full date that a heading gives its section; else its time of day."""
    heading = _narrow(heading[:_LONGEST_NAME])
    match = _STAMP.search(heading)
    if match and dates_its_heading(match):
        return _stamp(match, zone)
    clock = _CLOCK.search(heading)
    return Stamp(None, _time(clock)) if clock else None
