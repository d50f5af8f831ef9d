"""The date of a note as a whole, and of its headings."""

import re
from datetime import date, tzinfo
from functools import cached_property

from indexer.dates import stamps
from indexer.dates.numerals import narrow
from indexer.dates.paths import is_one_day, periods_named
from indexer.dates.periods import period_in
from indexer.dates.spans import Span
from indexer.dates.stamps import Stamp
from indexer.dates.yearless import yearless_date
from indexer.sources.conflicts import without_conflict_marks

_LONGEST_PERIOD = 30
_A_YEAR = r"(?<![\d#])20[0-3]\d(?![\da-zA-Z])"


class NoteDates:
    """The dates of one note. Ask for its headings in reading order, since one may take its year from those above."""

    def __init__(self, text: str, path: str, title: str, fields: list[str], zone: tzinfo | None) -> None:
        self.problem: str | None = None
        self.of_the_note = Stamp()
        self.is_of_one_day = False
        """False for an undated note, and for that of a week or longer."""
        self._text = text
        self._path = path
        self._title = title
        self._zone = zone
        self._reference: date | None = None
        """The day near which a heading without a year is sought."""
        named = periods_named(path)
        self._is_a_log = is_one_day(named)
        self._date_the_note(list(filter(None, fields)), named)

    def _date_the_note(self, fields: list[str], named: list[Span]) -> None:
        for field in fields:
            declared = stamps.any_stamp(field, self._zone)
            if declared:
                self.of_the_note = declared
                self.is_of_one_day = True
                self._reference = declared.day
                return
        if len(named) == 1:
            self._take_period(named[0])
        elif named:
            self._report_ambiguity("the date in its name", [period.last for period in named])
        for field in fields:
            self._check_order(field)
            period = _period_alone(field)
            if period and not self.of_the_note.day:
                self._take_period(period)

    def _take_period(self, period: Span) -> None:
        self.of_the_note = Stamp(period.last)
        self.is_of_one_day = period.days == 1
        self._reference = period.middle

    def of_a_heading(self, title: str) -> Stamp:
        stamp = stamps.heading_stamp(title, self._zone) or Stamp()
        if stamp.day:
            self._reference = stamp.day
            return stamp
        if not any(map(str.isdigit, title)):
            return stamp
        self._check_order(title)
        period = _period_alone(title)
        if period and not self.is_of_one_day:
            self._reference = period.middle
            return self._under_the_heading(period)
        without_year = yearless_date(title)
        if not without_year:
            return stamp
        day = without_year.near(self._reference or self._hint_of_a_year)
        note_day = self.of_the_note.day
        if day and self._is_a_log and note_day and day > note_day:  # a plan, not the day of writing
            return stamp
        return stamp._replace(day=day)

    def _under_the_heading(self, period: Span) -> Stamp:
        """The stamp under a period's heading. A year gives none, and a week's note keeps its day under its month."""
        if (period.first.month, period.last.month) == (1, 12):
            return Stamp()
        return Stamp(min(period.last, self.of_the_note.day or date.max))

    @cached_property
    def _hint_of_a_year(self) -> date | None:
        """The first date in the text, else the middle of a year that the path or the title names."""
        first = stamps.first_date(self._text)
        if first:
            return first
        year = re.search(_A_YEAR, f"{without_conflict_marks(self._path)} {self._title}")
        return date(int(year[0]), 7, 1) if year else None

    def _check_order(self, text: str) -> None:
        ambiguous = stamps.ambiguous_date(text)
        if ambiguous and self.of_the_note.day not in ambiguous[1]:
            self._report_ambiguity(f"the date {ambiguous[0]}", ambiguous[1])

    def _report_ambiguity(self, subject: str, readings: list[date]) -> None:
        choices = " or ".join(map(str, readings))
        self.problem = self.problem or f"{subject} is ambiguous ({choices}) and was not used; write the year first"


def _period_alone(text: str) -> Span | None:
    if len(text) > _LONGEST_PERIOD:
        return None
    return period_in(re.sub(r"^\W+|\W+$", "", narrow(text)), alone=True)
