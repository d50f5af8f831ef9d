"""Features of an entry and its note as they are written."""

import math
import re

from indexer.notes.event_fields import ORDINARY_IMPORTANCE, importance_in
from retrieval.query.small_talk import is_wrapping
from retrieval.rank.columns import Candidates, Column, feature, is_question, scaled
from retrieval.rank.weights import TUNED

_HIGHEST_IMPORTANCE = 10
_TIE_BREAK_SCALE = 1e6


@feature
def substance(candidates: Candidates) -> Column:
    """A fragment says less than a sentence."""
    return [
        math.log1p(min(tokens, TUNED.sentence_tokens)) - math.log1p(TUNED.sentence_tokens)
        for tokens in candidates.tokens
    ]


@feature
def story_length(candidates: Candidates) -> Column:
    return scaled(map(math.log1p, candidates.tokens), candidates.story)


@feature
def cut(candidates: Candidates) -> Column:
    """The entry is only a piece of a long line."""
    return [float(entry.cut_before or entry.cut_after) for entry in candidates.entries]


@feature
def bold(candidates: Candidates) -> Column:
    return [float("**" in entry.text) for entry in candidates.entries]


@feature
def opens_a_section(candidates: Candidates) -> Column:
    return [float("#" in entry.lead) for entry in candidates.entries]


@feature
def number(candidates: Candidates) -> Column:
    return [float(re.search(r"\d", entry.text) is not None) for entry in candidates.entries]


@feature
def only_asks(candidates: Candidates) -> Column:
    """The entry ends in a question."""
    return [float(is_question(entry.text)) for entry in candidates.entries]


@feature
def memory(candidates: Candidates) -> Column:
    """Counts against a file that is not memory."""
    return [-float(note in candidates.evidence.other_files) for note in candidates.notes]


@feature
def note_length(candidates: Candidates) -> Column:
    return [math.log(max(candidates.evidence.documents[note].entry_count, 1)) for note in candidates.notes]


@feature
def status_line(candidates: Candidates) -> Column:
    return [float(each.shape in candidates.evidence.repeats) for each in candidates.evidence.candidates]


@feature
def chatter(candidates: Candidates) -> Column:
    return [float(is_wrapping(entry.text)) for entry in candidates.entries]


@feature
def importance(candidates: Candidates) -> Column:
    """The entry's `importance:N`, where 5 is ordinary."""

    def value(text: str) -> float:
        stated = importance_in(text)
        return 0.0 if stated is None else min(stated, _HIGHEST_IMPORTANCE) / ORDINARY_IMPORTANCE - 1

    return [value(entry.text) for entry in candidates.entries]


@feature
def recency(candidates: Candidates) -> Column:
    """Undated notes are standing knowledge, and do not age. The later of two days to come is still the newer."""
    today = candidates.question.today
    ages = [(today - (entry.day or today)).days for entry in candidates.entries]
    return [TUNED.recency_days / (TUNED.recency_days + max(age, 0)) - min(age, 0) / _TIE_BREAK_SCALE for age in ages]
