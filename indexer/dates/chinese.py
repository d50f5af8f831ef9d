"""Chinese time expressions, matched after folding to Simplified."""

import re
from datetime import date, timedelta

from indexer.dates import spans
from indexer.dates.spans import EARLY, LATE, MIDDLE, Context, Rule, Span

_DIGITS = {**{char: value for value, char in enumerate("〇一二三四五六七八九")}, "零": 0, "两": 2}
_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
_YEAR = r"(?:(?P<year>(?:19|20)\d\d ?年|[〇零一二三四五六七八九]{4}年|今年|去年|前年|明年|本年)度?的? ?)"
_SHIFT = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_PARTS = {
    "初": EARLY, "上旬": EARLY, "中旬": MIDDLE, "中": MIDDLE, "下旬": LATE, "底": LATE, "末": LATE,
    "中上旬": (0.0, 2 / 3), "上中旬": (0.0, 2 / 3), "中下旬": (1 / 3, 1.0),
    "上半月": (0.0, 0.5), "下半月": (0.5, 1.0),
}  # fmt: skip
_PART = "|".join(sorted(_PARTS, key=len, reverse=True))
_IN_MONTH = (
    rf"(?:份?的? ?(?:(?P<day>{_NUMBER}) ?[日号](?P<its_week>[那这]一?(?:周|个?星期))?"
    rf"|(?P<part>{_PART})(?![国午心文学])"
    r"|(?P<week>第[一二三四1-4]|最后一)(?:个(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])|个?(?:周末?|星期)))|份)?"
)
_NAMED_DAYS = {"大前天": -3, "前天": -2, "昨": -1, "今": 0, "明": 1, "后天": 2}
_SEASONS = {"春": "spring", "夏": "summer", "秋": "autumn", "冬": "winter"}
_YEAR_SHIFT = {"今": 0, "本": 0, "去": -1, "前": -2, "明": 1}
_A_FEW = 5
_SUNDAY = 6
_PARTS_OF_A_YEAR = {"上": (1, 6), "下": (7, 6), "初": (1, 2), "中": (6, 2), "底": (11, 2), "末": (11, 2)}
"""The first month, and how many."""
_SOLAR_HOLIDAYS = {
    "元旦": (1, 1, 1), "清明": (4, 4, 3), "五一": (5, 1, 5), "劳动节": (5, 1, 5), "国庆": (10, 1, 7),
    "圣诞": (12, 24, 2),
}  # fmt: skip
"""The month, the first day, and how many days."""
_LUNAR_HOLIDAYS = {
    "除夕": (1, 0, 1), "春节": (1, 0, 8), "过年": (1, 0, 8), "元宵节": (1, 15, 1), "端午": (5, 5, 3),
    "中秋": (8, 15, 3),
}  # fmt: skip
"""Day 0 is the eve of the month."""


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.partition("十")
    if ten:
        return _DIGITS.get(tens, 1) * 10 + _DIGITS.get(ones, 0)
    return int("".join(str(_DIGITS[char]) for char in text))


def _year(match: re.Match[str], context: Context) -> int | None:
    if not match["year"]:
        return None
    name = match["year"].rstrip(" 年")
    if name in _YEAR_SHIFT:
        return context.today.year + _YEAR_SHIFT[name]
    return _number(name)


def _weekday_number(name: str) -> int:
    return _SUNDAY if name in "日天" else _number(name) - 1


def _within_month(month: Span, match: re.Match[str]) -> Span:
    if match["day"]:
        day = month.first.replace(day=_number(match["day"]))
        return spans.week(day) if match["its_week"] else spans.day(day)
    if match["week"]:
        number = None if match["week"] == "最后一" else _number(match["week"][1])
        if match["weekday"]:
            return spans.nth_weekday(month, number, _weekday_number(match["weekday"]))
        quarter = number or 4
        return month.part((quarter - 1) / 4, quarter / 4)
    return month.part(*_PARTS[match["part"]]) if match["part"] else month


def _month(match: re.Match[str], context: Context) -> list[Span]:
    month = _number(match["month"])
    if not 1 <= month <= 12:
        return []

    def build(year: int) -> Span:
        return _within_month(spans.months(year, month), match)

    return spans.in_some_year(build, _year(match, context), context)


def _relative_month(match: re.Match[str], context: Context) -> list[Span]:
    month = spans.shifted(context.today, "month", _SHIFT[match["shift"] or "本"])
    return [_within_month(month, match)]


def _bare_day(match: re.Match[str], context: Context) -> list[Span]:
    if not context.previous:
        raise ValueError("a day needs a month before it")
    return [spans.day(context.previous.last.replace(day=_number(match[1])))]


def _week(match: re.Match[str], context: Context) -> list[Span]:
    shift = match["shift"]
    name = match["weekday"]
    if name and name != "末":
        until = spans.week(context.today, _SHIFT[shift]).last if shift else context.today
        return [spans.latest_weekday(until, _weekday_number(name))]
    if not shift:  # a bare 周末 mostly means any weekend
        return []
    if name:
        return [spans.weekend(context.today, _SHIFT[shift])]
    return [spans.week(context.today, _SHIFT[shift])]


def _named_day(match: re.Match[str], context: Context) -> list[Span]:
    return [spans.shifted(context.today, "day", _NAMED_DAYS[match[1] or match[2]])]


def _ago(match: re.Match[str], context: Context) -> list[Span]:
    return [spans.shifted(context.today, _UNITS[match[2]], -_number(match[1]))]


def _trailing(match: re.Match[str], context: Context) -> list[Span]:
    amount = match[1]
    unit = _UNITS[match[2]]
    if amount == "半":
        return [spans.trailing(context.today, unit, 1).part(0.5, 1)]
    count = _A_FEW if amount == "几" else _number(amount)
    return [spans.trailing(context.today, unit, count)]


def _part_of_year(match: re.Match[str], context: Context) -> list[Span]:
    def build(year: int) -> Span:
        if match["quarter"]:
            return spans.months(year, 3 * _number(match["quarter"]) - 2, 3)
        if match["season"]:
            return spans.season(year, _SEASONS[match["season"]])
        first, count = _PARTS_OF_A_YEAR[match["half"] or match["end"]]
        return spans.months(year, first, count)

    return spans.in_some_year(build, _year(match, context), context)


def _holiday(match: re.Match[str], context: Context) -> list[Span]:
    def build(year: int) -> Span:
        if match["name"] in _SOLAR_HOLIDAYS:
            month, day, length = _SOLAR_HOLIDAYS[match["name"]]
            first = date(year, month, day)
        else:
            from lunardate import LunarDate

            month, day, length = _LUNAR_HOLIDAYS[match["name"]]
            first = LunarDate(year, month, 1).to_solar_date() + timedelta(day - 1)
        return Span(first, first + timedelta(length - 1))

    return spans.in_some_year(build, _year(match, context), context)


def _whole_year(match: re.Match[str], context: Context) -> list[Span]:
    return spans.in_some_year(lambda year: spans.months(year, 1, 12), _year(match, context), context)


_SHIFTED = r"(?<![早晚线网路马楼一])(?P<shift>上上|下下|上|下|这|本)个?"
_UNIT = "个? ?(天|日|周|星期|礼拜|月|年)"
_HOLIDAYS = "|".join([*_SOLAR_HOLIDAYS, *_LUNAR_HOLIDAYS])
RULES = [
    Rule("近|过去|这|前几|前两", rf"(?:最近|过去的?|近|这|前(?=[几两]))({_NUMBER}|几|半) ?{_UNIT}", _trailing),
    Rule("前", rf"(?<![\d月])({_NUMBER}) ?(?!日|月){_UNIT}[之以]?前", _ago),
    Rule("月", rf"{_YEAR}?(?<![\d第十])(?P<month>1[0-2]|0?\d|十[一二]?|[一二三四五六七八九]) ?月{_IN_MONTH}", _month),
    Rule(
        "上月|下月|本月|这月|个月|月初|月底|月末",
        rf"(?:{_SHIFTED}|(?<![每个])(?=月[初底末]))月{_IN_MONTH}",
        _relative_month,
    ),
    Rule(
        "周|星期|礼拜",
        rf"(?:{_SHIFTED})?(?<![每一两几])(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天末1-7](?![次直起些个\d]))?",
        _week,
    ),
    Rule(
        "前天|后天|昨|今|明",
        r"(大前天|(?<![之以提目])前天|(?<![之以然最])后天)|(?<![说证表发聪透])(昨|今|明)[天日晚早夜]",
        _named_day,
    ),
    Rule(
        "季|春|夏|秋|冬|半年|年初|年中|年底|年末",
        rf"{_YEAR}?(?:第?(?P<quarter>[一二三四1-4])季度|(?P<season>[春夏秋冬])[天季]|(?P<half>[上下])半年"
        r"|(?:年|(?<=年))(?P<end>[初底末]|中(?![国文心学])))",
        _part_of_year,
    ),
    Rule(_HOLIDAYS, rf"{_YEAR}?(?<![周期十经])(?P<name>{_HOLIDAYS})节?(?:假期)?", _holiday),
    Rule("年", _YEAR, _whole_year),
    Rule("日|号", rf"(?<=[到至和与、~-])({_NUMBER})[日号]", _bare_day),
]
