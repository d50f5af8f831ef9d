"""A whole reply within its budget: the passages, and the line that says how far to trust them."""

from typing import NamedTuple

from indexer.text.token_cost import count_tokens
from retrieval import text_form
from retrieval.confidence import Level, level_of
from retrieval.packer import Passage, PathOf, own_path
from retrieval.passages import pack
from retrieval.request import Ranking
from retrieval.settings import Settings

_MOST_UNKNOWN_TERMS = 5
_VERDICT_SHARE = 0.3
"""The last line gives way where it would take more of the budget than this."""


class Verdict(NamedTuple):
    level: Level
    unknown_terms: list[str]
    line: str
    """Both, as far as the budget has room for them."""


class Reply(NamedTuple):
    passages: list[Passage]
    verdict: Verdict

    def as_text(self) -> str:
        return text_form.as_text(text_form.by_file([passage.quote for passage in self.passages]), self.verdict.line)


def verdict_on(ranking: Ranking, budget: int, *, is_answered: bool) -> Verdict:
    level = level_of(ranking.confidence if is_answered else 0.0)
    unknown = list(ranking.unknown_terms[:_MOST_UNKNOWN_TERMS])
    lines = [text_form.verdict(level, unknown), text_form.verdict(level, ())]
    fitting = [line for line in lines if count_tokens(line) <= _VERDICT_SHARE * budget]
    return Verdict(level, unknown, fitting[0] if fitting else "")


def reply_to(ranking: Ranking, settings: Settings, budget: int, path_of: PathOf = own_path) -> Reply:
    verdict = verdict_on(ranking, budget, is_answered=True)
    passages = pack(ranking, settings, budget - count_tokens(verdict.line), path_of)
    return Reply(passages, verdict if passages else verdict_on(ranking, budget, is_answered=False))
