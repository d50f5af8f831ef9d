"""A guess at whether two different statements have one subject, by the terms that they share.

Verbs use it only to point the agent at a possible conflict or near duplicate. It never hides or removes a line.
"""

_LEAST_SHARED_TERMS = 3
_SHARED_OF_THE_SHORTER = 0.6
_SHARED_OF_THE_LONGER = 0.25


def is_same_subject(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((set(first), set(second)), key=len)
    needed = max(
        min(_LEAST_SHARED_TERMS, len(longer)),
        _SHARED_OF_THE_SHORTER * len(shorter),
        _SHARED_OF_THE_LONGER * len(longer),
    )
    return len(shorter & longer) >= needed
