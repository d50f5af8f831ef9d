"""Recognises text that holds no knowledge: greetings, a pasted chat's metadata, and a record's date field."""

import re
from functools import lru_cache

from indexer.dates.patterns import DATE_LABEL, NUMERIC_DAY
from indexer.text import stopwords
from indexer.text.analysis import fold
from retrieval.query import cues

_LONGEST_SMALL_TALK = 80
_TURN = r"(?i)[-*>\s]*(?:user|assistant|human|ai|用户|助手)[*\s]*[:：]"
_FIELD = (
    rf"(?i)[-*\s]*(?:{DATE_LABEL}[*\s]*[:：][*\s]*{NUMERIC_DAY}[\s\d:]*"
    r"|session (?:key|id)[*\s]*:.*)"
)
_METADATA_LABEL = r"(?i).{0,60}(?:metadata|元数据)[^:：\n]{0,30}[:：]"
_METADATA_BLOCK = r'```(?:json)?\s*\{[^`]*"(?:message_id|sender_id|chat_id|conversation_label)"'


def is_small_talk(text: str) -> bool:
    """True for a greeting, thanks or an acknowledgement, and nothing more."""
    if len(text) > _LONGEST_SMALL_TALK:
        return False
    rest, found = re.subn(cues.SMALL_TALK, " ", fold(text).lower().replace("'", ""))
    words = re.findall(r"[^\W_]+", re.sub(cues.PARTICLES, " ", rest))
    return found > 0 and all(word in stopwords.ENGLISH for word in words)


@lru_cache(maxsize=4096)
def is_wrapping(text: str) -> bool:
    """True for a chat's metadata or small talk, and for a line that only gives a record's date."""
    text = text.strip()
    turn = re.match(_TURN, text)
    if turn and is_small_talk(text[turn.end() :]):
        return True
    if text.startswith("```"):
        return bool(re.match(_METADATA_BLOCK, text))
    return bool(re.fullmatch(_FIELD, text) or re.fullmatch(_METADATA_LABEL, text))
