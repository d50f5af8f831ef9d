"""Recall that nobody asked for: what in a prompt to search by, and when to speak. See docs/hooks.md."""

import re

from indexer.notes.statements import content_terms
from indexer.text.analysis import is_cjk
from indexer.text.recall_frame import CLOSING, OPENING
from indexer.text.token_cost import count_tokens, fitting_length
from retrieval.query.small_talk import is_small_talk
from retrieval.query.terms import blank_chinese_stopwords
from retrieval.rank.columns import is_question
from retrieval.rank.confidence import likelihood
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import TUNED

_LONGEST_QUESTION = 80
_MOST_QUESTIONS = 3
_PASTED = re.compile(rf"```.*?(?:```|\Z)|{OPENING}.*?{CLOSING}", re.DOTALL)
_ERROR = re.compile(
    r"(?i)(?:error|exception|fatal|panic(?:ked)?|failed|错误|异常|失败)(?:\[\w+\])?(?:[:：]| at | to )\s*\S|err! "
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")


def questions_in(prompt: str) -> list[str]:
    """Returns the likeliest first. Around pasted text, a question has a question mark, or stands last or first."""
    text = _PASTED.sub("\n", prompt).strip()
    sentences = list(filter(_has_a_subject, map(str.strip, _SENTENCE_END.split(text))))
    questions = [sentence for sentence in reversed(sentences) if is_question(sentence)]
    candidates = [*questions, *_errors_in(prompt), *sentences[-1:], *sentences[:1]]
    if sentences and count_tokens(text) <= _LONGEST_QUESTION:
        candidates.insert(0, " ".join(text.split()))
    shortened = (each[: fitting_length(each, _LONGEST_QUESTION)] for each in candidates)
    return list(dict.fromkeys(shortened))[:_MOST_QUESTIONS]


def _errors_in(prompt: str) -> list[str]:
    """To paste a trace is to ask about its error. That is its last such line or, in some languages, its first."""
    blocks = re.findall(r"(?s)```[^\n]*\n(.*?)(?:```|\Z)", prompt)
    lines = [line.strip() for block in blocks for line in block.split("\n") if _ERROR.search(line)]
    return [f"{line}?" for line in (*lines[-1:], *lines[:1])]


def _has_a_subject(sentence: str) -> bool:
    """A Chinese word has about two characters."""
    rest = blank_chinese_stopwords(sentence)
    return not is_small_talk(sentence) and sum(0.5 if is_cjk(term) else 1 for term in content_terms(rest)) >= 1


def chance_of_helping(ranking: Ranking) -> float:
    """Most prompts are no questions, so this is a model of its own."""
    seen = ranking.signals
    if not seen:
        return ranking.confidence
    values = seen.values
    if values["question_mark"] and seen.holds_every_word and "cosine" not in values:
        return 1.0  # without a known model, nothing could say more
    if values["question_mark"] and values.get("other_language") and not values["keyword"]:
        # The hook's fit leans on keywords, which know nothing here. So the models' scores alone decide.
        return likelihood(ranking.fitted.answered[seen.sources], values | {"long_question": 0.0, "other_language": 0.0})
    return likelihood(ranking.fitted.unasked[seen.sources], values)


def is_on_topic(ranking: Ranking) -> bool:
    """Judges a ranking that was made without the reranker, so that most prompts are spared its time."""
    return chance_of_helping(ranking) >= TUNED.hook_looks


def is_worth_saying(ranking: Ranking) -> bool:
    return chance_of_helping(ranking) >= TUNED.hook_speaks
