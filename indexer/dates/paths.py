"""The day or period that a note's path names."""

import re
from collections.abc import Sequence
from datetime import date

from indexer.dates.days import possible_days, range_from
from indexer.dates.numerals import narrow
from indexer.dates.patterns import MONTH_NAME, WRITTEN_DAY, YEAR
from indexer.dates.periods import period_in
from indexer.dates.spans import Span
from indexer.sources.conflicts import without_conflict_marks

_LONGEST_PATH = 1000
# Spellings that only a path has, each with its rewriting as a `WRITTEN_DAY`.
_NAMES_RESPELLED = (
    (rf"(?<!\d)({YEAR}[01]\d[0-3]\d)(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?(?!\d)", r"\1"),  # 202603251430
    (rf"(?<!\d)({YEAR}) (\d\d) (\d\d)(?!\d)", r"\1-\2-\3"),
    (rf"({MONTH_NAME}) (\d\d?) ?[-–~] ?(?:\1 )?(\d\d?),? ({YEAR})", r"\1 \2 \4~\3"),  # Mar 23-29, 2026
)
_FOLDERS_RESPELLED = (
    (rf"({YEAR}年?)/q[1-4]/", r"\1/"),
    (rf"({YEAR}年?)/[^/]+/(?={MONTH_NAME}[-_ ]?\d|\d\d?月\d)", r"\1/"),  # 2026/03/Mar 25
    (rf"({YEAR})[-/](\d\d)[-_. ]*{MONTH_NAME}/", r"\1/\2/"),  # 2026/03-March/25
    (rf"({YEAR})[-/](\d\d)/\2[-_.]?(\d\d)(?!\d)", r"\1/\2/\3"),  # 2026/03/03-25
    (rf"({YEAR})/(\d\d)(\d\d)$", r"\1/\2/\3"),
    (rf"({YEAR})年?/(\d\d?月)", r"\1年\2"),
    (r"月/", "月"),
)


def periods_named(path: str) -> list[Span]:
    """The span that a path names, which for a log is a single day. Two if the order of day and month is ambiguous."""
    stem = _stem(path)
    *folders, name = stem.split("/")
    days = _days_in(name)
    if not days and re.search(YEAR, stem):
        days = _days_in(_respelled(stem, _FOLDERS_RESPELLED))
    if days:
        return days
    period = period_in(name)
    if not period and folders:
        period = period_in(f"{folders[-1].removesuffix('年')}-{name}", alone=True)  # 2026/W13
    return [period] if period else []


def _stem(path: str) -> str:
    original = narrow(without_conflict_marks(path[-_LONGEST_PATH:]))
    return _respelled(re.sub(r"\.[a-zA-Z]+$", "", original), _NAMES_RESPELLED)


def _respelled(text: str, changes: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in changes:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def _days_in(text: str) -> list[Span]:
    for match in re.finditer(WRITTEN_DAY, text):
        days = possible_days(match[0])
        if days:
            return [range_from(day, match)[0] for day in days]
    return []


def is_one_day(named: Sequence[Span]) -> bool:
    return len(named) == 1 and named[0].days == 1


def day_of(path: str) -> date | None:
    """The one day that a file's name gives, else its folders (`2026/03/05.md`). A week's note has none."""
    named = periods_named(path)
    return named[0].last if is_one_day(named) else None
