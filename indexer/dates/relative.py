"""Reading the time expressions that depend on today, alike for English and Chinese.

A reader is given the named groups that a rule matched, and returns the spans that they may mean, likeliest first.
It rejects the match by returning none, or by raising `ValueError`.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from indexer.dates import spans
from indexer.dates.numerals import counts, number
from indexer.dates.periods import period_of
from indexer.dates.spans import Span

Groups = Mapping[str, str]

_SHIFTS = {
    "last": -1, "previous": -1, "this": 0, "next": 1,
    "day before yesterday": -2, "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1,
    "上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2,
    "大前": -3, "前": -2, "昨": -1, "去": -1, "今": 0, "明": 1, "后": 2,
}  # fmt: skip
"""How many days, weeks, months or years from the present one."""
_CHINESE_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_EARLY = (0.0, 1 / 3)
_MIDDLE = (1 / 3, 2 / 3)
_LATE = (2 / 3, 1.0)
ENGLISH_PARTS = {
    "early": _EARLY, "beginning of": _EARLY, "start of": _EARLY, "mid": _MIDDLE, "middle of": _MIDDLE, "late": _LATE,
    "end of": _LATE, "first half of": (0.0, 0.5), "second half of": (0.5, 1.0), "first week of": (0.0, 0.25),
    "second week of": (0.25, 0.5), "third week of": (0.5, 0.75), "last week of": (0.75, 1.0),
}  # fmt: skip
CHINESE_PARTS = {
    "中上旬": (0.0, 2 / 3), "上中旬": (0.0, 2 / 3), "中下旬": (1 / 3, 1.0), "上半月": (0.0, 0.5), "下半月": (0.5, 1.0),
    "上旬": _EARLY, "中旬": _MIDDLE, "下旬": _LATE, "初": _EARLY, "中": _MIDDLE, "底": _LATE, "末": _LATE,
}  # fmt: skip
"""Longer words come first, so that a pattern tries them first."""
_PARTS = ENGLISH_PARTS | CHINESE_PARTS

_SEASONS = {
    "spring": (3, 3), "summer": (6, 3), "autumn": (9, 3), "fall": (9, 3), "winter": (12, 3),
    "春": (3, 3), "夏": (6, 3), "秋": (9, 3), "冬": (12, 3), "初": (1, 2), "中": (6, 2), "底": (11, 2), "末": (11, 2),
}  # fmt: skip
"""The first month and the number of months, also for the start, middle and end of a year (年初)."""
SOLAR_HOLIDAYS = {
    "元旦": (1, 1, 1), "清明": (4, 4, 3), "五一": (5, 1, 5), "劳动节": (5, 1, 5), "国庆": (10, 1, 7),
    "圣诞": (12, 24, 2),
}  # fmt: skip
"""The month, the first day and the number of days."""
LUNAR_HOLIDAYS = {
    "除夕": (1, 0, 1), "春节": (1, 0, 8), "过年": (1, 0, 8), "元宵节": (1, 15, 1), "端午": (5, 5, 3),
    "中秋": (8, 15, 3),
}  # fmt: skip
"""The same in the lunar calendar, where day 0 is the eve of the month."""

_LOOK_AHEAD = timedelta(days=45)
_YEARS_BACK = 4  # far enough to meet a 29 February


class Context(NamedTuple):
    today: date
    previous: Span | None
    """The question's expression before this one, which lends its year and month."""


def within_a_year(groups: Groups, context: Context) -> list[Span]:
    """A day, period, season or holiday, whose year may be given, relative (`去年`) or left out."""
    years = _likely_years(groups, context)
    shift = groups.get("shift")
    # "Last June" has ended, and "next June" has not begun.
    if shift == "next" or (shift == "last" and _in_year(years[0], groups).last >= context.today):
        years = [years[0] + _SHIFTS[shift]]
    return [_in_year(year, groups) for year in years]


def _likely_years(groups: Groups, context: Context) -> list[int]:
    """With no year named, the latest in which the span has begun is likeliest, and then the next if it is close."""
    today, previous = context
    if "year" in groups:
        return [number(groups["year"])]
    if "year_shift" in groups:
        return [today.year + _SHIFTS[groups["year_shift"]]]
    if previous and previous.first.year != today.year:
        return [previous.first.year]
    starts = {}
    for year in range(today.year - _YEARS_BACK, today.year + 2):
        with suppress(ValueError):  # 29 February
            starts[year] = _in_year(year, groups).first
    begun = [year for year, start in starts.items() if start <= today]
    return begun[-1:] + [year for year, start in starts.items() if today < start <= today + _LOOK_AHEAD]


def _in_year(year: int, groups: Groups) -> Span:
    if "holiday" in groups:
        return _holiday(year, groups["holiday"])
    whole = spans.months(year, *_SEASONS[groups["season"]]) if "season" in groups else period_of(year, groups)
    return _narrowed(whole, groups)


def _holiday(year: int, name: str) -> Span:
    if name in SOLAR_HOLIDAYS:
        month, day, length = SOLAR_HOLIDAYS[name]
        first = date(year, month, day)
    else:
        from lunardate import LunarDate

        month, day, length = LUNAR_HOLIDAYS[name]
        first = LunarDate(year, month, 1).to_solar_date() + timedelta(day - 1)
    return Span(first, first + timedelta(length - 1))


def _narrowed(whole: Span, groups: Groups) -> Span:
    """The part of a period that the groups name: some of its days, its second Sunday, its first week or its end."""
    if "day" in groups:
        first = whole.first.replace(day=number(groups["day"]))
        last = first.replace(day=number(groups.get("last_day", groups["day"])))
        return spans.week(first) if "its_week" in groups else Span(first, max(first, last))
    if "nth" in groups:
        is_last = groups["nth"] in ("last", "最后一")
        nth = 4 if is_last else number(groups["nth"].removeprefix("第"))
        if "weekday" not in groups:
            return whole.part((nth - 1) / 4, nth / 4)
        return spans.latest_weekday(whole.last if is_last else whole.first.replace(day=7 * nth), _weekday(groups))
    return whole.part(*_PARTS[groups["part"]]) if "part" in groups else whole


def _weekday(groups: Groups) -> int:
    name = groups["weekday"]
    if name in ("日", "天"):
        name = "sunday"
    return WEEKDAYS.index(name) if name in WEEKDAYS else number(name) - 1


def _unit(groups: Groups) -> str:
    unit = groups.get("unit", "day")
    return _CHINESE_UNITS.get(unit, unit)


def _from_today(today: date, unit: str, count: int) -> Span:
    """The whole day, week, weekend, month or year that lies `count` of them from today."""
    if unit == "day":
        return spans.day(today + timedelta(count))
    if unit == "week":
        return spans.week(today, count)
    if unit == "weekend":
        return spans.week(today, count).part(5 / 7, 1)
    if unit == "month":
        return spans.months(today.year, today.month + count)
    return spans.months(today.year + count, 1, 12)


def shifted(groups: Groups, context: Context) -> list[Span]:
    """`yesterday`, `early next month`, `上个月5号`."""
    whole = _from_today(context.today, _unit(groups), _SHIFTS[groups.get("shift", "this")])
    return [_narrowed(whole, groups)]


def within_a_week(groups: Groups, context: Context) -> list[Span]:
    """`last Wednesday`, `Friday next week`, `上周`, `上周末`."""
    today = context.today
    shift = groups.get("week_shift") or groups.get("shift")
    if "weekday" not in groups:
        unit = "weekend" if "weekend" in groups else "week"
        return [_from_today(today, unit, _SHIFTS[shift])] if shift else []  # a bare 周末 mostly means any weekend
    until = [spans.week(today, _SHIFTS[shift]).last if shift else today]
    if shift == "last" and "week_shift" not in groups:
        until.insert(0, today - timedelta(1))  # on a Friday, "last Wednesday" is two days ago to some, nine to others
    return [spans.latest_weekday(day, _weekday(groups)) for day in until]


def ago(groups: Groups, context: Context) -> list[Span]:
    """`two weeks ago`, `三天前`."""
    earliest, latest = sorted(_from_today(context.today, _unit(groups), -each) for each in counts(groups["count"]))
    return [Span(earliest.first, latest.last)]


def up_to_today(groups: Groups, context: Context) -> list[Span]:
    """`the past 3 days`, `最近半年`."""
    days = max(counts(groups.get("count", "1"))) * _DAYS_IN[_unit(groups)]
    span = Span(context.today - timedelta(days), context.today)
    return [span.part(0.5, 1) if "halved" in groups else span]


def in_the_same_month(groups: Groups, context: Context) -> list[Span]:
    """The `8日` of `3月5日到8日`."""
    if not context.previous:
        return []
    return [spans.day(context.previous.last.replace(day=number(groups["day"])))]
