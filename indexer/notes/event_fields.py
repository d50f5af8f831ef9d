"""The fields of an event's line, such as `entities:["kiln"] mood:+1 importance:7`."""

import re

from indexer.text.analysis import fold

ORDINARY_IMPORTANCE = 5
# Left for `re` to compile at their first use, as few searches meet an event.
_ENTITIES = r"(?i)(?:entities|实体)\s*[:：]\s*[\[【]([^\]】]*)[\]】]"
_MOOD = r"(?i)(?:\bmood(?:_score)?|情绪|心情)\s*[:：=]\s*([+\-−＋－]?\s?\d)(?![\d/.]\d|\d|/)"
_IMPORTANCE = r"(?i)(?:\bimportance|重要性)\s*[:：=]\s*(\d\d?)"
QUOTES = " \t\n\"'“”"


def _mentions(text: str, english: str, chinese: str) -> bool:
    return chinese in text or english in text.lower()


def _number(field: str, text: str) -> int | None:
    found = re.search(field, text)
    return int(fold(found[1]).replace("−", "-").replace(" ", "")) if found else None


def mood_in(text: str) -> int | None:
    return _number(_MOOD, text)


def importance_in(text: str) -> int | None:
    return _number(_IMPORTANCE, text) if _mentions(text, "importance", "重要性") else None


def entities_in(text: str) -> list[str]:
    found = _mentions(text, "entities", "实体") and re.search(_ENTITIES, text)
    if not found:
        return []
    listed = re.findall(r'["“]([^"“”]+)["”]', found[1]) or re.split("[,，、]", found[1])
    return list(filter(None, (name.strip(QUOTES) for name in listed)))


def without_fields(text: str) -> str:
    for field in (_ENTITIES, _MOOD, _IMPORTANCE):
        text = re.sub(field, "", text)
    return " ".join(text.split())
