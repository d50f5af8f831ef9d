"""A whole reply within its budget: the passages, and the line that says how far to trust them."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.monitor import Coded
from indexer.text.token_cost import count_tokens
from retrieval.listings.outline import leaves_some_out
from retrieval.query.unknown_terms import worth_naming
from retrieval.rank.confidence import Level, level_of
from retrieval.reply import text_form
from retrieval.reply.packer import Passage, PathOf, own_path
from retrieval.reply.packing import pack
from retrieval.request import Ranking
from retrieval.settings import Settings

_MOST_UNKNOWN_TERMS = 5
_MOST_FOR_A_NOTICE = 0.3
"""Of the budget. Neither the verdict nor the warnings may leave a small one without an answer."""
_DAYS_OVERFLOW = "those days hold more than fits the budget; raise it, or read their notes with memory_get"
_TASKS_OVERFLOW = "there are more open tasks than fit the budget; raise it, or name a subject"


class Verdict(NamedTuple):
    level: Level
    unknown_terms: list[str]
    line: str
    """Both, as far as the budget has room for them."""


class Reply(NamedTuple):
    passages: list[Passage]
    verdict: Verdict
    warnings: list[str]

    def as_text(self) -> str:
        return text_form.as_text(text_form.by_file([passage.quote for passage in self.passages]), self.verdict.line)


def verdict_on(ranking: Ranking, budget: int, *, is_answered: bool) -> Verdict:
    level = level_of(ranking.confidence if is_answered else 0.0)
    unknown = worth_naming(ranking.evidence.question, ranking.unknown_terms)[:_MOST_UNKNOWN_TERMS]
    lines = [text_form.verdict(level, unknown), text_form.verdict(level, ())]
    fitting = [line for line in lines if count_tokens(line) <= _MOST_FOR_A_NOTICE * budget]
    return Verdict(level, unknown, fitting[0] if fitting else "")


def reply_to(
    ranking: Ranking, settings: Settings, budget: int, path_of: PathOf = own_path, warnings: Sequence[str] = ()
) -> Reply:
    """`warnings` are those that will be printed with it, and need room."""
    for_warnings = min(count_tokens(text_form.warning_lines(warnings)), int(_MOST_FOR_A_NOTICE * budget))
    verdict = verdict_on(ranking, budget, is_answered=True)
    passages = pack(ranking, settings, budget - for_warnings - count_tokens(verdict.line), path_of)
    overflow = _DAYS_OVERFLOW if ranking.evidence.question.is_only_a_date else _TASKS_OVERFLOW
    if ranking.is_a_listing and overflow not in warnings and leaves_some_out(ranking.hits, passages):
        return reply_to(ranking, settings, budget, path_of, [*warnings, Coded(overflow, "cut")])
    return Reply(passages, verdict if passages else verdict_on(ranking, budget, is_answered=False), list(warnings))
