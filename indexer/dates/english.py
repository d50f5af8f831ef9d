"""English time expressions, matched in lower case."""

import re
from datetime import date, timedelta

from indexer.dates import spans
from indexer.dates.spans import EARLY, LATE, MIDDLE, Context, Rule, Span

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_A_YEAR = timedelta(365)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": None}
_COUNTS = {
    "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "ten": 10, "eleven": 11, "twelve": 12, "couple of": 2, "few": 3,
}  # fmt: skip
_SHIFT = {"last": -1, "previous": -1, "this": 0, "next": 1}
_PARTS = {
    "early": EARLY, "beginning of": EARLY, "start of": EARLY, "mid": MIDDLE, "middle of": MIDDLE, "late": LATE,
    "end of": LATE, "first half of": (0.0, 0.5), "second half of": (0.5, 1.0), "first week of": (0.0, 0.25),
    "second week of": (0.25, 0.5), "third week of": (0.5, 0.75), "last week of": (0.75, 1.0),
}  # fmt: skip
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept|{'|'.join(name[:3] for name in _MONTHS)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? ?(?:of )?(?P<year>(?:19|20)\d\d\b|(?:last|this|next) year))?"
_PART = rf"(?:(?P<part>{'|'.join(_PARTS)})[ -])?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_PREPOSITION = r"\b(?:in|during|of|since|from|to|until|through|between|and|before|after|by|around) $"


def _year(match: re.Match[str], context: Context) -> int | None:
    name = match["year"]
    if not name:
        return None
    if name.isdecimal():
        return int(name)
    return context.today.year + _SHIFT[name.removesuffix(" year")]


def _month_number(match: re.Match[str]) -> int:
    return [name[:3] for name in _MONTHS].index(match["month"][:3]) + 1


def _count(match: re.Match[str]) -> int:
    return _COUNTS.get(match["count"] or "one") or int(match["count"])


def _part(span: Span, match: re.Match[str]) -> Span:
    return span.part(*_PARTS[match["part"]]) if match["part"] else span


def _date(match: re.Match[str], context: Context) -> list[Span]:
    def build(year: int) -> Span:
        first = date(year, _month_number(match), int(match["day"]))
        last = first.replace(day=int(match["until"] or match["day"]))
        return Span(first, max(first, last))

    return spans.in_some_year(build, _year(match, context), context)


def _week_of(match: re.Match[str], context: Context) -> list[Span]:
    return [spans.week(day.first, 0) for day in _date(match, context)]


def _weekday_of_a_month(match: re.Match[str], context: Context) -> list[Span]:
    def build(year: int) -> Span:
        month = spans.months(year, _month_number(match))
        return spans.nth_weekday(month, _ORDINALS[match["ordinal"]], _WEEKDAYS.index(match["weekday"]))

    return spans.in_some_year(build, _year(match, context), context)


def _relative(found: list[Span], match: re.Match[str], context: Context) -> list[Span]:
    """ "Last June" has ended and "next June" has not begun."""
    if match["shift"] == "last" and found[0].last >= context.today:
        return [Span(found[0].first - _A_YEAR, found[0].last - _A_YEAR)]
    if match["shift"] == "next":
        return [Span(found[0].first + _A_YEAR, found[0].last + _A_YEAR)]
    return found


def _month(match: re.Match[str], context: Context) -> list[Span]:
    is_also_a_word = len(match["month"]) == 3 or match["month"] in ("march", "april", "june", "august")
    has_cue = match["part"] or match["shift"] or match["year"] or match.string.strip(" ?.") == match[0]
    if is_also_a_word and not has_cue and not re.search(_PREPOSITION, match.string[: match.start()]):
        return []
    number = _month_number(match)
    found = spans.in_some_year(lambda year: _part(spans.months(year, number), match), _year(match, context), context)
    return _relative(found, match, context)


def _season(match: re.Match[str], context: Context) -> list[Span]:
    follows_a_preposition = re.search(r"\b(?:during|over)(?: the)? $", match.string[: match.start()])
    if not (match["shift"] or match["year"] or follows_a_preposition):
        return []
    name = match["season"].replace("fall", "autumn")
    found = spans.in_some_year(lambda year: _part(spans.season(year, name), match), _year(match, context), context)
    return _relative(found, match, context)


def _quarter(match: re.Match[str], context: Context) -> list[Span]:
    first_month = 3 * int(match["quarter"]) - 2
    return spans.in_some_year(lambda year: spans.months(year, first_month, 3), _year(match, context), context)


def _weekday(match: re.Match[str], context: Context) -> list[Span]:
    today = context.today
    weekday = _WEEKDAYS.index(match["weekday"])
    shift = match["shift"]
    if match["week"] or shift in ("this", "next"):
        week = spans.week(today, _SHIFT[match["week"] or shift])
        return [spans.latest_weekday(week.last, weekday)]
    if not shift:
        return [spans.latest_weekday(today, weekday)]
    # On a Friday, "last Wednesday" is two days ago to some and nine to others.
    latest = spans.latest_weekday(today - timedelta(1), weekday)
    of_last_week = spans.latest_weekday(spans.week(today, -1).last, weekday)
    return list(dict.fromkeys([latest, of_last_week]))


def _named_day(match: re.Match[str], context: Context) -> list[Span]:
    offset = _NAMED_DAYS.get(match[1], 0)
    return [spans.shifted(context.today, "day", offset)]


def _calendar_unit(match: re.Match[str], context: Context) -> list[Span]:
    if match["unit"] == "weekend":
        return [spans.weekend(context.today, _SHIFT[match["shift"]])]
    return [_part(spans.shifted(context.today, match["unit"], _SHIFT[match["shift"]]), match)]


def _ago(match: re.Match[str], context: Context) -> list[Span]:
    return [spans.shifted(context.today, match["unit"], -_count(match))]


def _trailing(match: re.Match[str], context: Context) -> list[Span]:
    return [spans.trailing(context.today, match["unit"], _count(match))]


def _whole_year(match: re.Match[str], _: Context) -> list[Span]:
    if not match["part"] and not re.search(_PREPOSITION, match.string[: match.start()]):
        return []
    return [_part(spans.months(int(match["year"]), 1, 12), match)]


_ANY_MONTH = "|".join(name[:3] for name in _MONTHS)
_SHIFTED = r"(?:(?P<shift>last|this|next) )?"
_UNTIL = r"(?: ?(?:-|to) ?(?P<until>[0-3]?\d)(?:st|nd|rd|th)?\b(?! (?:" + _ANY_MONTH + ")))?"
_WEEK_OF = r"(?<!first )(?<!last )\bweek (?:of|beginning|starting) (?:the )?"
RULES = [
    Rule("week ", rf"{_WEEK_OF}{_DAY}{_UNTIL} (?:of )?{_MONTH}{_YEAR}", _week_of),
    Rule("week ", rf"{_WEEK_OF}{_MONTH} {_DAY}{_UNTIL}{_YEAR}", _week_of),
    Rule(
        "day in|day of",
        rf"\b(?P<ordinal>{'|'.join(_ORDINALS)}) (?P<weekday>{'|'.join(_WEEKDAYS)}) (?:in|of) {_MONTH}{_YEAR}",
        _weekday_of_a_month,
    ),
    Rule(_ANY_MONTH, rf"\b{_DAY}{_UNTIL} (?:of )?{_MONTH}{_YEAR}", _date),
    Rule(_ANY_MONTH, rf"\b{_MONTH} (?:the )?{_DAY}{_UNTIL}{_YEAR}", _date),
    Rule(_ANY_MONTH, rf"\b{_PART}{_SHIFTED}{_MONTH}{_YEAR}", _month),
    Rule(
        "spring|summer|autumn|fall|winter",
        rf"\b{_PART}{_SHIFTED}(?P<season>spring|summer|autumn|fall|winter)\b{_YEAR}",
        _season,
    ),
    Rule("q1|q2|q3|q4", rf"\b(?:in |during |(?=q\d,? (?:19|20)))q(?P<quarter>[1-4])\b{_YEAR}", _quarter),
    Rule("day", r"\b(day before yesterday|yesterday|today)\b", _named_day),
    Rule("night|tomorrow|this ", r"\b(last night|tonight|tomorrow|this (?:morning|afternoon|evening))\b", _named_day),
    Rule(
        "day",
        rf"\b(?<!every ){_SHIFTED}(?P<weekday>{'|'.join(_WEEKDAYS)})\b(?: (?:of )?(?P<week>last|this|next) week)?",
        _weekday,
    ),
    Rule("ago", rf"\b{_COUNT} {_UNIT} ago\b", _ago),
    Rule(
        "past|last",
        rf"\b(?:past|last(?= {_COUNT.replace('?P<count>', '?:')} )|(?<=the )last) (?:{_COUNT} )?{_UNIT}(?! of)",
        _trailing,
    ),
    Rule(
        "week|month|year",
        rf"\b{_PART}(?P<shift>last|previous|this|next) (?P<unit>weekend|week|month|year)\b(?! of| before)",
        _calendar_unit,
    ),
    Rule("19|20", rf"\b{_PART}(?P<year>(?:19|20)\d\d)\b(?![-.]\d)", _whole_year),
]
