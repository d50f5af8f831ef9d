"""Features that need a first ranking: how an entry compares with its leaders, and what the reranker made of it."""

import datetime
import math
import re
from operator import add

from retrieval.query import cues
from retrieval.rank.columns import Candidates, Column, product, scaled
from retrieval.rank.features.keywords import coverage
from retrieval.rank.features.vectors import on_the_subject
from retrieval.rank.feedback import Feedback, feedback_feature
from retrieval.rank.weights import TUNED


def _bearing(candidates: Candidates) -> Column:
    """Being later tells nothing of a note on another subject. A little of the subject is enough for an update."""
    return list(map(math.sqrt, candidates[on_the_subject]))


def _later_on_the_subject(feedback: Feedback) -> Column:
    return product(feedback.lateness, feedback.candidates[_bearing])


@feedback_feature
def later(feedback: Feedback) -> Column:
    """Being later counts for a question about now, and half as much against one about the past."""
    about_now = feedback.candidates.asks(cues.ASKING_ABOUT_NOW)
    return scaled(_later_on_the_subject(feedback), about_now - feedback.candidates.asks_about_the_past / 2)


@feedback_feature
def later_change(feedback: Feedback) -> Column:
    """The entry is later, and has words of change."""
    if feedback.candidates.asks_about_the_past:
        return feedback.candidates.zeros
    pairs = zip(_later_on_the_subject(feedback), feedback.candidates.entries, strict=True)
    return [late if late and re.search(cues.TELLING_OF_A_CHANGE, entry.text.lower()) else 0.0 for late, entry in pairs]


@feedback_feature
def update(feedback: Feedback) -> Column:
    """The entry covers the question, and is later than the leaders. An undated leader is older half of the time.

    Its weight is stated, above what a fit gives: a reply that lacks an update is wrong, and not just incomplete.
    """
    candidates = feedback.candidates
    if not candidates.wants_the_newest:
        return candidates.zeros
    undated = feedback.by_day(lambda _: (1 - sum(share for _, share in feedback.days)) / 2)
    return product(map(add, feedback.lateness, undated), candidates[coverage])


@feedback_feature
def same_kind(feedback: Feedback) -> Column:
    return product(feedback.same_kind, feedback.candidates[_bearing])


@feedback_feature
def later_same_kind(feedback: Feedback) -> Column:
    return scaled(
        product(_later_on_the_subject(feedback), feedback.same_kind), not feedback.candidates.asks_about_the_past
    )


@feedback_feature
def later_similar(feedback: Feedback) -> Column:
    late = _later_on_the_subject(feedback)
    return product(late, feedback.similarity) if any(late) else late


@feedback_feature
def story_similar(feedback: Feedback) -> Column:
    story = feedback.candidates.story
    return scaled(feedback.similarity, story) if story else feedback.candidates.zeros


@feedback_feature
def same_days(feedback: Feedback) -> Column:
    """A story leaves traces for days around its leaders. Having no date is no evidence against an entry."""

    def closeness(own: datetime.date) -> float:
        return sum(share * math.exp(-abs((own - day).days) / TUNED.story_days) for day, share in feedback.days)

    best = max((closeness(day) for day, _ in feedback.days), default=0.0)
    return scaled(feedback.by_day(closeness, best), feedback.candidates.story)


@feedback_feature
def rerank(feedback: Feedback) -> Column:
    return feedback.of_logits(float)


@feedback_feature
def rerank_doubt(feedback: Feedback) -> Column:
    """The log of the reranker's probability, which tells only among the entries that it doubts."""
    return feedback.of_logits(lambda logit: min(logit, 0.0) - math.log1p(math.exp(-abs(logit))))
