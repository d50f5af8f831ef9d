"""What a line claims, as far as its wording shows: its terms, its values, and what it says has been replaced."""

import re
from datetime import date
from functools import cached_property, lru_cache
from operator import add

from indexer.dates.days import MONTH_NAME, MONTHS
from indexer.dates.stamps import any_stamp
from indexer.notes.entry import HEADING_SEPARATOR, Entry
from indexer.notes.omissions import shown_text
from indexer.text import stopwords
from indexer.text.analysis import fold, is_cjk, units, word_terms
from qmd.memory import tables
from retrieval.rank.feedback import kinds_of_value

UNVERIFIED = re.compile(r"待验证\s*[(（]([^)）]{8,30})[)）]")

_BOOKKEEPING_COLUMNS = ("Confidence", "Evidence Count", "Updated", "Last Verified")
_OPENING = re.compile(r"^[\s>*+-]*(?:\d+[.)]\s)?(?:\[[^\]]*\d[^\]]*\]|\d\d?:\d\d(?::\d\d)?(?=\s))?")
_DATE = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?")
_MONTH = rf"(?P<month>{MONTH_NAME})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DAYS_OF_A_YEAR = (re.compile(rf"\b{_DAY} (?:of )?{_MONTH}(?![a-z])"), re.compile(rf"\b{_MONTH} {_DAY}\b"))
_NO_SUBJECT = re.compile(r"\b(?:notes?|preferences?|facts?|misc\w*|general|other)\b|备注|笔记|偏好|其他|杂项")
"""Headings that name no subject."""
_TAG = re.compile(r"(?<!\S)#[^\W\d]\S*")
_BETWEEN_PARTICLES = re.compile("[^的了是在]+")
_NUMBER = re.compile(r"\d+(?:[.:,]\d+)*")
_WEEKDAY = re.compile(stopwords.WEEKDAYS)
_CHANGE = re.compile(stopwords.TELLING_OF_A_CHANGE)
_HINT_OF_A_CHANGE = re.compile(
    r"\b(?:(?<!from )now|new|instead|updat\w+|correct\w+)\b|现在|新的|更新|换(?![成用为到])"
    r"|(?<=\d) ?(?:到|至|to) ?(?=\d)"
)
"""A log is full of these, though nothing has changed."""
_NEGATING_WORD = r"\b(?:not|no|never|cannot|nobody|nothing|none|\w+n['’]t)\b"
_NEGATION = re.compile(rf"{_NEGATING_WORD}|[不没勿]|(?<![特区分级类告性识个差])别(?![的人])|禁止")
_NO_TERM = re.compile(f"{stopwords.WEEKDAYS}|{_NEGATING_WORD}|不")
_PAST = re.compile(r"\b(?:was|were|had|went|did)\b|昨[天晚]|当时|刚才")
_LABEL = re.compile(r"([^:,.;。]{1,40}?)(?<!\d):(?!//)|([^:,.;。]{1,40}?):\s")
_CLAUSE = r"[^,;()。]{1,30}"
_FORMER = re.compile(
    rf"\bfrom (?!now|today|tomorrow|here|this|next){_CLAUSE}?(?= to )|[^\s,;()。]{{1,12}} ?(?=→|->)"
    r"|\b(?:instead of|rather than|replacing|no longer|used to be|previously|formerly|(?:up|down) from)(?: \S+){1,2}"
    rf"|\(was {_CLAUSE}|[从由](?![今明现下]){_CLAUSE}?(?=[改换迁搬挪调升降涨减增提缩延切])"
    rf"|(?:不再|取代|代替|原来|原先|以前){_CLAUSE}|(?<=[,;。])[^,;。]{{1,6}}(?=不用?再)"
)
_MAY_NAME_A_FORMER = re.compile(
    "from |→|->|instead of|rather than|replacing|no longer|used to|previously|formerly|was "
    "|[从由]|不用?再|取代|代替|原[来先]|以前"
)
"""Far quicker than `_FORMER`, which few lines match."""
_INCOMING = re.compile(
    r"(?:\b(?:switch|mov|chang|migrat|renam|upgrad|downgrad)\w+ (?:\S+ ){0,6}?to |→ ?|-> ?"
    r"|[改换迁搬挪][用成为到至发走叫] ?)(?:the |an? )?([^\s,;()。]+)"
)


def _terms_in(text: str) -> list[str]:
    """In order, without numbers, weekdays and negations. Chinese goes by pairs of characters."""
    terms: list[str] = []
    for unit in units(_NO_TERM.sub(" ", text)):
        if is_cjk(unit):
            for run in _BETWEEN_PARTICLES.findall(unit):
                terms += list(map(add, run, run[1:])) or [run]
        elif unit.lower() not in stopwords.ENGLISH:
            terms += [term for term in word_terms(unit)[0] if not term.isdigit()]
    return terms


@lru_cache(maxsize=4096)
def _terms_of_headings(headings: str) -> frozenset[str]:
    return frozenset(_terms_in(_NO_SUBJECT.sub(" ", _DATE.sub(" ", fold(headings).lower()))))


def _values_in(text: str) -> frozenset[str]:
    """Numbers and weekdays, each in one spelling."""
    values = {number.replace(",", "").lstrip("0") or "0" for number in _NUMBER.findall(text)}
    for name in _WEEKDAY.findall(text):
        if name.isascii():
            values.add(name[:3])
        else:
            place = "一二三四五六日".index(name[-1].replace("天", "日"))
            values.add(("mon", "tue", "wed", "thu", "fri", "sat", "sun")[place])
    return frozenset(values)


def _as_one_value(day: re.Match[str]) -> str:
    return f"{MONTHS.index(day['month'][:3]) + 1}.{int(day['day'])}"


def _plain_text(entry: Entry) -> str:
    """Folded and in lower case, without markup, stamps and tags. A row's first cell becomes its label."""
    text = shown_text(entry.text, " ")
    if entry.header:
        cells = tables.row_of(entry.header, text).cells
        if "Subject" in cells and "Relation" in cells:  # a subject has many relations
            cells["Subject"] += f" {cells.pop('Relation')}"
        label, *rest = [cell for column, cell in cells.items() if column not in _BOOKKEEPING_COLUMNS] or [""]
        text = ": ".join(filter(None, [label, ", ".join(rest)]))
    text = _OPENING.sub("", fold(UNVERIFIED.sub("", text)).lower())
    text = _TAG.sub("", _DATE.sub(" ", text))
    for pattern in _DAYS_OF_A_YEAR:
        text = pattern.sub(_as_one_value, text)
    return " ".join(text.replace("*", "").replace("`", "").split())


class Claim:
    """Each part is worked out when it is first asked for, as most lines are like no fact."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    @cached_property
    def text(self) -> str:
        return _plain_text(self._entry)

    @cached_property
    def _current(self) -> str:
        if not _MAY_NAME_A_FORMER.search(self.text):
            return self.text
        return _FORMER.sub(" ", self.text)

    @cached_property
    def sequence(self) -> list[str]:
        return _terms_in(self._current)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.sequence)

    @cached_property
    def heading_terms(self) -> frozenset[str]:
        """Those of its nearest heading or parent item."""
        return _terms_of_headings(self._entry.headings.rpartition(HEADING_SEPARATOR)[2])

    @property
    def subject_terms(self) -> frozenset[str]:
        """Those of all that it stands under."""
        return _terms_of_headings(self._entry.headings)

    @cached_property
    def values(self) -> frozenset[str]:
        return _values_in(self._current)

    @cached_property
    def kinds(self) -> frozenset[str]:
        return kinds_of_value(self._current)

    @cached_property
    def label(self) -> str:
        """What it opens with, before a colon."""
        found = _LABEL.match(self.text)
        if not found:
            return ""
        return found[0].rstrip(": ")

    @cached_property
    def former(self) -> frozenset[str]:
        """The terms and values that it says no longer hold, as "Redis" in "moved from Redis to PostgreSQL"."""
        if self._current == self.text:
            return frozenset()
        words = " ".join(_FORMER.findall(self.text))
        return (_values_in(words) - self.values) | (frozenset(_terms_in(words)) - self.terms)

    @cached_property
    def incoming(self) -> frozenset[str]:
        """The terms that it says a thing has changed to."""
        return frozenset(_terms_in(" ".join(_INCOMING.findall(self.text))))

    @cached_property
    def change(self) -> float:
        """How plainly it tells of a change, from 0 to 1."""
        if not _CHANGE.search(self.text):
            return 0.0
        if _CHANGE.search(_HINT_OF_A_CHANGE.sub(" ", self.text)):
            return 1.0
        return 0.5

    @cached_property
    def days(self) -> list[date]:
        """The full dates in its text."""
        stamps = map(any_stamp, _DATE.findall(self._entry.text))
        return [stamp.day for stamp in stamps if stamp and stamp.day]

    @cached_property
    def recounts(self) -> bool:
        """It tells what happened once, rather than what holds."""
        return _PAST.search(self._current) is not None

    @cached_property
    def is_negated(self) -> bool:
        return _NEGATION.search(self._current) is not None

    def agrees_with(self, other: "Claim") -> bool:
        """Whether the other holds all its values, or its only ones of that kind."""
        if self.values <= other.values:
            return True
        weekdays = {value for value in self.values if value.isalpha()}
        return bool(other.values) and other.values <= self.values and not weekdays

    def could_replace_a_value_of(self, other: "Claim") -> bool:
        """It has another number for a number, or other weekdays for a weekday."""
        sorts = {value.isalpha() for value in self.values} & {value.isalpha() for value in other.values}
        return bool(sorts) and not other.agrees_with(self)

    def values_unlike(self, other: "Claim") -> int:
        """How many values the other has in place of its own. With several, they are more likely two records."""
        return min(len(self.values - other.values), len(other.values - self.values))

    def retires(self, other: "Claim") -> bool:
        """Whether it names something that the other holds as no longer so."""
        return not (self.former.isdisjoint(other.values) and self.former.isdisjoint(other.terms))
