"""The regular expressions for days and clock times.

They are source strings with no capturing groups, so they can stand anywhere in a larger pattern. This module compiles
and imports nothing, which keeps it cheap for a cold search. Letters are in lower case.
"""

_MONTH_NAMES = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?"),
    *("july?", "aug(?:ust)?", "sep(?:t(?:ember)?)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
MONTHS = tuple(name[:3] for name in _MONTH_NAMES)
MONTH_NAME = f"(?:{'|'.join(_MONTH_NAMES)})"
YEAR = r"(?:19|20)\d\d"
DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?"
NOT_IN_A_NUMBER = r"(?<!\d)(?<!\d\.)(?<!\bv)"
"""Goes before a date, so that the end of a longer number or of a version is not taken for one."""
RANGE_LINK = r" ?(?:~|〜|→|至|到|[-–—]{1,2}|\.\.|[-_]?(?:to|through|until)[-_]?|_) ?"

ISO_DAY = r"\d{4}-\d\d-\d\d"
"""`2026-03-05`, the one spelling that qmd writes."""
NUMERIC_DAY = rf"{YEAR}(?:[-/._]\d\d?[-/._]\d\d?(?!\d)| ?[年년] ?\d\d? ?[月월] ?\d\d?(?!\d)(?: ?[日号號일])?)"
"""`2026-03-05`, `2026/3/5`, `2026年3月5日`."""
COMPACT_DAY = rf"{YEAR}[01]\d[0-3]\d(?!\d)"
"""`20260305`."""
YEAR_LAST_DAY = rf"\d\d?(?:-\d\d?-|/\d\d?/|\.\d\d?\.|_\d\d?_){YEAR}(?![-/.]?\d\d?[-/.]\d|\d)"
"""`25-03-2026`, `03/25/2026`."""
_GAP = r"(?:\.?,? |[-_./])"
NAMED_DAY = (
    rf"(?<![a-z])(?:{MONTH_NAME}{_GAP}{DAY_OF_MONTH}{_GAP}{YEAR}"
    rf"|{DAY_OF_MONTH}(?: of |{_GAP})?{MONTH_NAME}{_GAP}?{YEAR}"
    rf"|{YEAR}{_GAP}?{MONTH_NAME}{_GAP}?{DAY_OF_MONTH}(?!:\d|, {YEAR}))(?!\d)"
)
"""`Mar 25th, 2026`, `25 March 2026`, `2026-Mar-25`."""
WRITTEN_DAY = rf"(?i:{NOT_IN_A_NUMBER}(?:{NUMERIC_DAY}|{COMPACT_DAY}|{YEAR_LAST_DAY}|{NAMED_DAY}))"
"""A day with its year, in any spelling and case. It takes a few milliseconds to compile."""

CLOCK = r"\d\d?:\d\d(?::\d\d)?"
"""`9:30`, `09:30:15`."""
LEADING_STAMP = rf"(?:\[[^\]]*\d[^\]]*\]|{CLOCK})"
"""The stamp that opens a log's line, after its bullet: a `CLOCK`, or brackets with a digit in them."""
DATE_LABEL = "(?:日期|date|created|创建时间|創建時間)"
WEEKDAY_NAME = (
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b|(?:周|星期|礼拜)[一二三四五六日天]"
)
"""`mon`, `mondays`, `周一`."""
