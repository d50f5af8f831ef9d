"""A guess at whether two different statements have one subject, by the terms that they share.

Verbs use it only to point the agent at a possible conflict or near duplicate. It never hides or removes a line.
"""

_LEAST_SHARED_TERMS = 3
_SHARED_OF_THE_SHORTER = 0.6
_SHARED_OF_THE_LONGER = 0.25
_LEAST_AROUND_A_WORD = 2
_TERMS_OF_A_CHINESE_WORD = 3


def _common_opening(first: list[str], second: list[str]) -> int:
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count


def place_of_the_one_other_word(first: list[str], second: list[str]) -> int | None:
    """How many terms come before it, if the two are the same but for one word."""
    before = _common_opening(first, second)
    after = _common_opening(first[before:][::-1], second[before:][::-1])
    if before + after < _LEAST_AROUND_A_WORD:
        return None
    for terms in (first, second):
        own = terms[before : len(terms) - after]
        most = 1 if "".join(own).isascii() else _TERMS_OF_A_CHINESE_WORD
        if not 1 <= len(own) <= most:
            return None
    return before


def is_same_subject(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((set(first), set(second)), key=len)
    needed = max(
        min(_LEAST_SHARED_TERMS, len(longer)),
        _SHARED_OF_THE_SHORTER * len(shorter),
        _SHARED_OF_THE_LONGER * len(longer),
    )
    return len(shorter & longer) >= needed
