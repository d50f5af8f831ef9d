"""The entries that a hit brings with it into a reply."""

from typing import NamedTuple

from retrieval.hits import Hit


class Unit(NamedTuple):
    """Each list holds the hit itself, and is in the note's order."""

    needed: list[Hit]
    """The entries without which the hit would mislead."""
    topic: list[Hit]
    """The entries that are worth reading with the hit."""


def alone(hit: Hit) -> Unit:
    return Unit([hit], [hit])
