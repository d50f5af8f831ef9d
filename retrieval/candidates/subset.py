"""A part of the entries that pass a search's filters, to which one look by keywords or by vectors is confined."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

Days = Sequence[tuple[int, int]]
"""Ranges of days, each as the ordinals of its first and its last."""


class Subset(NamedTuple):
    days: Days = ()
    """Empty for any day, or none."""
    without_documents: Collection[int] = ()
    without_shapes: Collection[int] = ()


EVERYTHING = Subset()
