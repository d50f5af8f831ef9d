"""Features that count only if the question asks for a certain thing: a day, a cause, a time or a task."""

import datetime
import math
import re
from functools import cache

from indexer.notes import tasks
from indexer.notes.event_fields import entities_in
from indexer.text.analysis import analyse
from retrieval.query import cues
from retrieval.query.question import days_outside
from retrieval.rank.columns import Candidates, Column, feature
from retrieval.rank.weights import TUNED

_VAGUE_SPAN_DAYS = 100


@feature
def date(candidates: Candidates) -> Column:
    """Closeness to a day that the question names. People write of a thing for days before and after it."""

    @cache
    def closeness(day: datetime.date) -> float:
        values = [0.0]
        for span in candidates.question.spans:
            off = days_outside(span, day) / TUNED.date_days
            values.append(math.exp(-off) * (TUNED.vague_period if span.days >= _VAGUE_SPAN_DAYS else 1))
        return max(values)

    return [closeness(entry.day) if entry.day else 0.0 for entry in candidates.entries]


@feature
def reason(candidates: Candidates) -> Column:
    """The question asks why, and the entry or its heading gives a cause."""
    if not candidates.asks(cues.ASKING_WHY):
        return candidates.zeros
    texts = (f"{entry.headings[-20:]} {entry.text}".lower() for entry in candidates.entries)
    return [float(re.search(cues.GIVING_A_REASON, text) is not None) for text in texts]


@feature
def time_told(candidates: Candidates) -> Column:
    """The question asks when, and the entry says so."""
    if not candidates.question.asks_when:
        return candidates.zeros
    return [float(re.search(cues.TELLING_WHEN, entry.text.lower()) is not None) for entry in candidates.entries]


@feature
def task(candidates: Candidates) -> Column:
    """The question asks about tasks, and the entry is an unticked one."""
    asks = candidates.question.asks_for_tasks
    return [float(asks and tasks.is_open(entry.text)) for entry in candidates.entries]


@feature
def entities(candidates: Candidates) -> Column:
    """The question names one of the entry's `entities:[…]`."""
    terms = candidates.question.terms

    def value(text: str) -> float:
        names = [analyse(name).sequence for name in entities_in(text)]
        return float(any(name and all(term in terms for term in name) for name in names))

    return [value(entry.text) for entry in candidates.entries]
