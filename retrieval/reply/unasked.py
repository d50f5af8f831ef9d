"""Recall that nobody asked for: what in a prompt to search by, and when to speak. docs/hooks.md has the figures."""

import math
import re

from indexer.text.recall_frame import CLOSING, OPENING
from indexer.text.token_cost import count_tokens, fitting_length
from retrieval.query.small_talk import is_small_talk
from retrieval.rank.confidence import words_in
from retrieval.request import Ranking

_LONGEST_QUESTION = 80
_MOST_QUESTIONS = 3
_QUESTION_MARKS = ("?", "？")
_PASTED = re.compile(rf"```.*?(?:```|\Z)|{OPENING}.*?{CLOSING}", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")

# Most prompts are no questions, so the bar lies above the one at which a search would answer.
_CLOSE_IN_MEANING = 0.07
_CLOSE_TO_ONE_ENTRY = 0.02
_CLOSER_BY_CHANCE = 0.02
_LEAST_CONFIDENCE = 0.65
_CLOSE_IN_WORDS = 0.5
_FEWEST_WORDS = 3
_FEWEST_WORDS_OF_A_QUESTION = 1.5


def questions_in(prompt: str) -> list[str]:
    """The likeliest first. Around pasted text, what is asked has a question mark, or stands last or first."""
    text = _PASTED.sub("\n", prompt).strip()
    sentences = list(filter(_has_a_subject, map(str.strip, _SENTENCE_END.split(text))))
    if not sentences:
        return []
    questions = [sentence for sentence in reversed(sentences) if sentence.endswith(_QUESTION_MARKS)]
    candidates = [*questions, sentences[-1], sentences[0]]
    if count_tokens(text) <= _LONGEST_QUESTION:
        candidates.insert(0, " ".join(text.split()))
    shortened = (each[: fitting_length(each, _LONGEST_QUESTION)] for each in candidates)
    return list(dict.fromkeys(shortened))[:_MOST_QUESTIONS]


def _has_a_subject(sentence: str) -> bool:
    return not is_small_talk(sentence) and words_in(sentence) >= 1


def is_on_topic(ranking: Ranking, cosine_margin: float | None, entry_count: int) -> bool:
    """Whether the memory speaks of the question's subject. It needs no reranker, so most prompts are spared that."""
    if ranking.is_a_listing or not ranking.hits:
        return bool(ranking.hits)
    if cosine_margin is None:
        return _is_close_in_words(ranking)
    bar = _above_chance(entry_count)
    return cosine_margin >= bar or (cosine_margin >= bar / 2 and _is_close_in_words(ranking))


def _above_chance(entry_count: int) -> float:
    """The more entries there are, up to a few hundred, the closer one of them comes to any prompt."""
    return min(_CLOSE_TO_ONE_ENTRY + _CLOSER_BY_CHANCE * math.log10(entry_count + 1), _CLOSE_IN_MEANING)


def _is_close_in_words(ranking: Ranking) -> bool:
    text = ranking.evidence.question.text
    fewest_words = _FEWEST_WORDS_OF_A_QUESTION if text.endswith(_QUESTION_MARKS) else _FEWEST_WORDS
    return ranking.evidence.match >= _CLOSE_IN_WORDS and words_in(text) >= fewest_words and not ranking.unknown_terms


def is_worth_saying(ranking: Ranking) -> bool:
    return ranking.confidence >= _LEAST_CONFIDENCE
