"""How questions speak of time, in English and in Simplified Chinese. The text is folded and in lower case.

A rule's named groups are those that `periods` and `relative` read. An earlier rule claims its text first.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from indexer.dates import relative
from indexer.dates.numerals import COUNTS, ORDINALS
from indexer.dates.patterns import DAY_OF_MONTH, MONTHS, RANGE_LINK, YEAR
from indexer.dates.periods import CHINESE_HALF, CHINESE_MONTH, CHINESE_QUARTER, MONTH, QUARTER
from indexer.dates.spans import Span


class Rule(NamedTuple):
    cues: str
    """Substrings, separated by `|`, one of which the text must hold. Compiling every pattern would slow a search."""
    pattern: str
    read: Callable[[relative.Groups, relative.Context], list[Span]]
    accepts: Callable[[re.Match[str]], object] = bool
    """Tells a date from the same words in another sense."""


# Chinese

_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
_OF_THE_YEAR = rf"(?:(?:(?P<year>{YEAR}|[〇零一二三四五六七八九]{{4}}) ?|(?P<year_shift>今|去|前|明|本))年度?的? ?)"
_IN_THE_MONTH = (
    rf"(?:份?的? ?(?:(?P<day>{_NUMBER}) ?[日号](?P<its_week>[那这]一?(?:周|个?星期))?"
    rf"|(?P<part>{'|'.join(relative.CHINESE_PARTS)})(?![国午心文学])"
    r"|(?P<nth>第[一二三四1-4]|最后一)(?:个(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])|个?(?:周末?|星期)))|份)?"
)
_CHINESE_SHIFT = r"(?<![早晚线网路马楼一])(?P<shift>上上|下下|上|下|这|本)个?"
_CHINESE_UNIT = "个? ?(?P<unit>天|日|周|星期|礼拜|月|年)"
_HOLIDAYS = "|".join(relative.SOLAR_HOLIDAYS | relative.LUNAR_HOLIDAYS)
_CHINESE = [
    Rule(
        "近|过去|这|前几|前两",
        rf"(?:最近|过去的?|近|这|前(?=[几两]))(?:(?P<count>{_NUMBER}|几)|(?P<halved>半)) ?{_CHINESE_UNIT}",
        relative.up_to_today,
    ),
    Rule("前", rf"(?<![\d月])(?P<count>{_NUMBER}) ?(?!日|月){_CHINESE_UNIT}[之以]?前", relative.ago),
    Rule("月", rf"{_OF_THE_YEAR}?(?<![\d第十]){CHINESE_MONTH}{_IN_THE_MONTH}", relative.within_a_year),
    Rule(
        "上月|下月|本月|这月|个月|月初|月底|月末",
        rf"(?:{_CHINESE_SHIFT}|(?<![每个])(?=月[初底末]))(?P<unit>月){_IN_THE_MONTH}",
        relative.shifted,
    ),
    Rule(
        "周|星期|礼拜",
        rf"(?:{_CHINESE_SHIFT})?(?<![每一两几])(?:周|星期|礼拜)"
        r"(?:(?:(?P<weekday>[一二三四五六日天1-7])|(?P<weekend>末))(?![次直起些个\d]))?",
        relative.within_a_week,
    ),
    Rule(
        "前天|后天|昨|今|明",
        r"(?P<shift>(?:大前|(?<![之以提目])前|(?<![之以然最])后)(?=天)|(?<![说证表发聪透])[昨今明])[天日晚早夜]",
        relative.shifted,
    ),
    Rule(
        "季|半年|春天|夏天|秋天|冬天",
        rf"{_OF_THE_YEAR}?(?:{CHINESE_QUARTER}度|{CHINESE_HALF}|(?P<season>[春夏秋冬])[天季])",
        relative.within_a_year,
    ),
    Rule(
        "年初|年中|年底|年末",
        rf"{_OF_THE_YEAR}?(?:年|(?<=年))(?P<season>[初底末]|中(?![国文心学秋]))",
        relative.within_a_year,
    ),
    Rule(_HOLIDAYS, rf"{_OF_THE_YEAR}?(?<![周期十经])(?P<holiday>{_HOLIDAYS})节?(?:假期)?", relative.within_a_year),
    Rule("年", _OF_THE_YEAR, relative.within_a_year),
    Rule("日|号", rf"(?<=[到至和与、~-])(?P<day>{_NUMBER})[日号]", relative.in_the_same_month),
]

# English

_PREPOSITION = r"\b(?:in|during|of|since|from|to|until|through|between|and|before|after|by|around) $"


def _follows(words: str, match: re.Match[str]) -> bool:
    return re.search(words, match.string[: match.start()]) is not None


def _is_qualified(match: re.Match[str]) -> bool:
    return any(match.group("shift", "year", "year_shift"))


def _is_a_month(match: re.Match[str]) -> bool:
    is_also_a_word = len(match["month"]) == 3 or match["month"] in ("march", "april", "june", "august")
    if not is_also_a_word or match["part"] or _is_qualified(match):
        return True
    return match.string.strip(" ?.") == match[0] or _follows(_PREPOSITION, match)


def _is_a_season(match: re.Match[str]) -> bool:
    return _is_qualified(match) or _follows(r"\b(?:during|over)(?: the)? $", match)


def _is_a_year(match: re.Match[str]) -> bool:
    return bool(match["part"]) or _follows(_PREPOSITION, match)


_ANY_MONTH = "|".join(MONTHS)
_MONTH = rf"{MONTH}\b\.?"
_DAY = rf"(?![4-9]\d){DAY_OF_MONTH}\b"
_UP_TO_A_DAY = rf"(?:{RANGE_LINK}(?P<last_day>{_DAY})(?! (?:{_ANY_MONTH})| [ap]m\b|:\d))?"
_YEAR = rf"(?:,? ?(?:of )?(?:(?P<year>{YEAR})\b|(?P<year_shift>last|this|next) year))?"
_PART = rf"(?:(?P<part>{'|'.join(relative.ENGLISH_PARTS)})[ -])?"
_SHIFT = r"(?:(?P<shift>last|this|next) )?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(relative.WEEKDAYS)})"
_WEEK_OF = r"(?P<its_week>(?<!first )(?<!last )week (?:of|beginning|starting) (?:the )?)?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_ENGLISH = [
    Rule(
        "day in|day of",
        rf"\b(?P<nth>{'|'.join(ORDINALS)}|last) {_WEEKDAY} (?:in|of) {_MONTH}{_YEAR}",
        relative.within_a_year,
    ),
    Rule(
        _ANY_MONTH,
        rf"\b{_WEEK_OF}(?P<day>{_DAY}) (?:of )?{_MONTH}{_YEAR}",
        relative.within_a_year,
    ),
    Rule(_ANY_MONTH, rf"\b{_WEEK_OF}{_MONTH} (?:the )?(?P<day>{_DAY}){_UP_TO_A_DAY}{_YEAR}", relative.within_a_year),
    Rule(_ANY_MONTH, rf"\b{_PART}{_SHIFT}{_MONTH}{_YEAR}", relative.within_a_year, _is_a_month),
    Rule(
        "spring|summer|autumn|fall|winter",
        rf"\b{_PART}{_SHIFT}(?P<season>spring|summer|autumn|fall|winter)\b{_YEAR}",
        relative.within_a_year,
        _is_a_season,
    ),
    Rule("q1|q2|q3|q4", rf"\b(?:in |during |(?=q\d,? (?:19|20))){QUARTER}\b{_YEAR}", relative.within_a_year),
    Rule(
        "yesterday|today|tonight|tomorrow",
        r"\b(?P<shift>day before yesterday|yesterday|today|tonight|tomorrow)\b",
        relative.shifted,
    ),
    Rule("last night", r"\b(?P<shift>last) night\b", relative.shifted),
    Rule("morning|afternoon|evening", r"\bthis (?:morning|afternoon|evening)\b", relative.shifted),
    Rule(
        "|".join(relative.WEEKDAYS),
        rf"\b(?<!every ){_SHIFT}{_WEEKDAY}\b(?: (?:of )?(?P<week_shift>last|this|next) week)?",
        relative.within_a_week,
    ),
    Rule("ago", rf"\b{_COUNT} {_UNIT} ago\b", relative.ago),
    Rule(
        "past|last",
        rf"\b(?:past|(?<=the )last|last(?! (?:day|week|month|year))) (?:{_COUNT} )?{_UNIT}(?! of)",
        relative.up_to_today,
    ),
    Rule(
        "week|month|year",
        rf"\b{_PART}(?P<shift>last|previous|this|next) (?P<unit>weekend|week|month|year)\b(?! of| before)",
        relative.shifted,
    ),
    Rule("19|20", rf"\b{_PART}(?P<year>{YEAR})\b(?![-.]\d)", relative.within_a_year, _is_a_year),
]

RULES = _CHINESE + _ENGLISH
