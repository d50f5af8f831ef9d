"""A whole reply within its budget: the passages, and the line that says how far to trust them."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.monitor import Coded
from indexer.text.token_cost import count_tokens
from retrieval.query.unknown_terms import worth_naming
from retrieval.rank import confidence
from retrieval.rank.confidence import Level
from retrieval.rank.ranking import Ranking
from retrieval.reply import text_form
from retrieval.reply.outline import leaves_some_out
from retrieval.reply.packer import Passage, PathOf, own_path
from retrieval.reply.packing import chance_of, pack
from retrieval.settings import Settings

_MOST_UNKNOWN_TERMS = 5
_MOST_FOR_A_NOTICE = 0.3
"""A share of the budget. Neither the verdict nor the warnings may leave a small budget without an answer."""
DAYS_OVERFLOW = "those days hold more than fits the budget; raise it, or read their notes with memory_get"
_TASKS_OVERFLOW = "there are more open tasks than fit the budget; raise it, or name a subject"


class Verdict(NamedTuple):
    level: Level
    unknown_terms: list[str]
    line: str
    """The level and the unknown terms as they are printed, as far as the budget has room for them."""
    signals: dict[str, float]
    """The values from which the reply's completeness was estimated."""


class Reply(NamedTuple):
    passages: list[Passage]
    verdict: Verdict
    warnings: list[str]

    def as_text(self) -> str:
        return text_form.as_text(text_form.by_file([passage.quote for passage in self.passages]), self.verdict.line)


def share_shown(ranking: Ranking, passages: Sequence[Passage]) -> float:
    """How much of the likely answer the passages hold. A listing is either whole or not."""
    if ranking.is_a_listing:
        return float(not leaves_some_out(ranking.hits, passages))
    return sum(chance_of(passage, ranking) for passage in passages)


def verdict_on(ranking: Ranking, budget: int, shown: float | None) -> Verdict:
    """`shown` is the reply's `share_shown`, or None if it is empty."""
    signals = confidence.reply_signals(ranking.confidence, ranking.chances, shown or 0.0, ranking.candidates.story)
    level: Level = "low"
    if shown is not None:
        complete = shown if ranking.is_a_listing else confidence.likelihood(ranking.fitted.complete, signals)
        complete = min(complete, shown) * ranking.trust_in_guesses  # a limit may leave out much
        level = confidence.level_of(ranking.confidence, complete, with_also=ranking.evidence.question.has_also)
    unknown, room = _room_for_a_verdict(ranking, budget)
    lines = [text_form.verdict(level, unknown), text_form.verdict(level, ())]
    return Verdict(level, unknown, next((line for line in lines if count_tokens(line) <= room), ""), signals)


def _room_for_a_verdict(ranking: Ranking, budget: int) -> tuple[list[str], int]:
    unknown = worth_naming(ranking.evidence.question, ranking.unknown_terms)[:_MOST_UNKNOWN_TERMS]
    longest = [count_tokens(text_form.verdict("medium", named)) for named in (unknown, ())]
    return unknown, next((tokens for tokens in longest if tokens <= _MOST_FOR_A_NOTICE * budget), 0)


def room_for_passages(ranking: Ranking, budget: int) -> int:
    return budget - _room_for_a_verdict(ranking, budget)[1]


def reply_to(
    ranking: Ranking,
    settings: Settings,
    budget: int,
    path_of: PathOf = own_path,
    warnings: Sequence[str] = (),
    limit: int | None = None,
) -> Reply:
    """`warnings` are those that will be printed with it, and need room. Only `limit` passages will be shown."""
    for_warnings = min(count_tokens(text_form.warning_lines(warnings)), int(_MOST_FOR_A_NOTICE * budget))
    passages = pack(ranking, settings, room_for_passages(ranking, budget) - for_warnings, path_of)
    if ranking.is_a_listing:
        overflow = DAYS_OVERFLOW if ranking.evidence.question.is_only_a_date else _TASKS_OVERFLOW
        if overflow not in warnings and leaves_some_out(ranking.hits, passages):
            return reply_to(ranking, settings, budget, path_of, [*warnings, Coded(overflow, "cut")], limit)
    shown = share_shown(ranking, passages[:limit]) if passages else None
    return Reply(passages, verdict_on(ranking, budget, shown), list(warnings))
