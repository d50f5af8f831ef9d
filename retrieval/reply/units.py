"""The entries that a hit brings with it into a reply."""

from typing import NamedTuple

from retrieval.hits import Hit


class Unit(NamedTuple):
    """Each list holds the hit itself, and is in the note's order."""

    needed: list[Hit]
    """Without these the hit would mislead."""
    topic: list[Hit]
    """These are worth reading with it."""


def alone(hit: Hit) -> Unit:
    return Unit([hit], [hit])
