"""Stamps: the dates and times that say when an entry was written."""

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from indexer.dates.days import possible_days, range_from
from indexer.dates.numerals import narrow
from indexer.dates.patterns import DATE_LABEL, WRITTEN_DAY

_TIME = (
    r"(?P<period>上午|下午|晚上)? ?(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d)"
    r"(?: ?(?P<meridiem>[ap]m)\b)?"
)
_ZONE = (
    r"(?P<zone>Z\b| ?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?"
    # A minus opens an offset only where it cannot link two times, as it does in 09:00-10:30.
    r"|(?: ?\+|(?<=:\d\d:\d\d)-|(?<=\.\d{3})-| -(?=\d{4}))\d\d:?\d\d|(?<=T\d\d:\d\d)-\d\d:\d\d)?"
)
_STAMP = re.compile(rf"(?P<day>{WRITTEN_DAY})(?:(?:T|,? ){_TIME}{_ZONE})?", re.IGNORECASE)
_CLOCK = re.compile(rf"(?<![\d:.]){_TIME}", re.IGNORECASE)
_DECORATION = re.compile(r"(?:\s*(?:\d{1,3}[.)]\s|\[[ xX]\]|[^\w\s]|_))*\s*")
_OPENS_WITH_A_DIGIT = re.compile(r"[\W_]*(?:[xX]\][\W_]*)?(?:[a-zA-Z]{1,9}\.? ?|[上下晚][午上] ?|T[+-])?\d")
_RELATIVE = re.compile(r"T[+-]\d+[a-z]?\]")
_DEADLINE_WORD = re.compile(r"(?:\b(?:by|until|till|before|after|due|deadline|since)|截止|截至|到期|至|到)\W*$", re.I)
_VERSION_WORD = re.compile(r"(?:\b(?:version|release|build|(?:upgraded?|updated?) to)|版本号?|升级|@)[ :]*$", re.I)
_DEADLINE_SUFFIX = re.compile(r"\s*(?:[之以]?前|截止|到期|过期|due\b|deadline\b)", re.I)
_SHORT_REMARK = re.compile(r"\s*(?:[^\W\d_a-zA-Z]{1,4}|[a-zA-Z]+(?=\s*[)\]】]))\s*(?:[)\]】]|$)")
_DATE_FIELD = re.compile(rf"[-*\s]*{DATE_LABEL}[*\s]*[:：][*\s]*(.+)", re.IGNORECASE)
_FIRST_EVENING_HOUR = 5
_LONGEST_HEADING = 300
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


def opening_of(text: str) -> str:
    """The part of a heading or field in which a date is sought, in narrow characters."""
    return narrow(text[:_LONGEST_HEADING])


def _time(match: re.Match[str]) -> str:
    hour = int(match["hour"])
    meridiem = (match["meridiem"] or "").lower()
    if match["period"] == "晚上" and hour % 12 < _FIRST_EVENING_HOUR:  # 晚上 1:30 is after midnight
        hour %= 12
    elif meridiem == "pm" or match["period"] in ("下午", "晚上"):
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


def _stamp(match: re.Match[str], zone: tzinfo | None) -> Stamp | None:
    """The stamp of a matched date, or of a range's last day. None for an impossible or ambiguous day."""
    days = possible_days(match["day"])
    if len(days) != 1:
        return None
    if not match["hour"]:
        return Stamp(range_from(days[0], match)[0].last)
    time = _time(match)
    if not match["zone"]:
        return Stamp(days[0], time)
    try:
        moment = datetime.fromisoformat(f"{days[0]}T{time}").replace(tzinfo=_offset(match["zone"])).astimezone(zone)
    except ValueError:
        return None
    return Stamp(moment.date(), f"{moment:%H:%M}", zoned=True)


def any_stamp(text: str, zone: tzinfo | None = None) -> Stamp | None:
    """The first date in a value that is known to be one, such as a field's."""
    match = _STAMP.search(opening_of(text))
    return _stamp(match, zone) if match else None


def ambiguous_date(text: str) -> tuple[str, list[date]] | None:
    """The first date of a field or heading and its two readings, if it is one such as `03-04-2026`."""
    match = _STAMP.search(opening_of(text))
    if match and len(possible_days(match["day"])) > 1 and _dates_its_section(match):
        return match["day"], possible_days(match["day"])
    return None


def first_date(text: str) -> date | None:
    """The first full date near the top of a note, even in prose. An ambiguous one still gives the right year."""
    matches = _STAMP.finditer(narrow(text[:_CHARS_SEARCHED_FOR_A_YEAR]))
    return next((day for match in matches for day in possible_days(match["day"])), None)


def field_value(line: str) -> str:
    """The value of a `**日期**:` or `Date:` line. Empty for any other line."""
    match = _DATE_FIELD.match(line[:_LONGEST_FIELD])
    return match[1] if match else ""


def field_stamp(line: str, zone: tzinfo | None) -> Stamp | None:
    value = field_value(line)
    return any_stamp(value, zone) if value else None


def line_stamp(line: str, zone: tzinfo | None) -> Stamp | None:
    """The stamp that opens a line, after any bullet, bracket or emphasis. `[T+5m]` gives an empty stamp."""
    head = line[:_LONGEST_LINE_STAMP]
    if not _OPENS_WITH_A_DIGIT.match(head):
        return None
    head = _DECORATION.sub("", narrow(head), count=1)
    match = _STAMP.match(head)
    if match:
        rest = head[_end_of_dates(match) :]
        opens_a_sentence = rest[:1].isalpha() or re.match(r",| (?:is|was|will)\b", rest)
        if opens_a_sentence and not match["hour"]:
            return None
        return _stamp(match, zone)
    match = _CLOCK.match(head)
    if match:
        return Stamp(None, _time(match))
    return Stamp() if _RELATIVE.match(head) else None


def without_leading_stamp(heading: str) -> str:
    """The heading without the dates and times that open it, such as `2026-03-05 09:00-10:30`."""
    rest = narrow(heading)
    while True:
        rest = _DECORATION.sub("", rest, count=1)
        match = _STAMP.match(rest) or _CLOCK.match(rest)
        if not match:
            return rest
        rest = rest[match.end() :]


def without_stamps(text: str) -> str:
    """The text with a space for each full date and each time of day."""
    return _CLOCK.sub(" ", _STAMP.sub(" ", opening_of(text)))


def dates_its_heading(before: str, after: str) -> bool:
    """Whether the date between these two parts of a heading dates the section.

    It does at either end of the heading, in brackets, or before a word such as 更新. A deadline does not.
    """
    after = after.strip()
    if not any(char.isalnum() for char in before):
        return True
    opens_a_bracket = before.endswith(("(", "[", "【"))
    if _DEADLINE_WORD.search(before) or _DEADLINE_SUFFIX.match(after):
        return False
    is_set_apart = not after[:1].isalnum() or after.startswith(("周", "星期"))
    return opens_a_bracket or is_set_apart or bool(_SHORT_REMARK.match(after))


def _end_of_dates(match: re.Match[str]) -> int:
    days = possible_days(match["day"])
    return range_from(days[0], match)[1] if days else match.end()


def _dates_its_section(match: re.Match[str]) -> bool:
    before = match.string[: match.start()]
    if re.fullmatch(r"[\d.]+", match[0]) and _VERSION_WORD.search(before):
        return False
    return dates_its_heading(before, match.string[_end_of_dates(match) :])


def heading_stamp(heading: str, zone: tzinfo | None) -> Stamp | None:
    """The full date that a heading gives its section; else its time of day."""
    heading = opening_of(heading)
    end_of_the_last = 0
    for match in _STAMP.finditer(heading):
        if match.start() >= end_of_the_last and _dates_its_section(match):
            return _stamp(match, zone)
        end_of_the_last = _end_of_dates(match)
    clock = _CLOCK.search(heading)
    return Stamp(None, _time(clock)) if clock else None
