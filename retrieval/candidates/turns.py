"""The messages of a conversation in which a candidate lies."""

from functools import lru_cache

from indexer.store.catalog import Catalog, Document
from indexer.store.transcripts import Turn, turns_of

_ADVICE_CHARS = 600


@lru_cache(maxsize=300)
def _cached_turns(document: Document) -> dict[int, Turn]:
    """Starts empty, since the catalog must be no part of the key. A `Document` names its digest and how it was cut."""
    return {}


def turns_by_line(catalog: Catalog, document: Document) -> dict[int, Turn]:
    turns = _cached_turns(document)
    if not turns:
        turns.update({turn.line: turn for turn in turns_of(catalog, document.id)})
    return turns


def is_advice(turn: Turn) -> bool:
    """A long answer that took no work is mostly general advice."""
    return turn.is_a_conclusion and not turn.follows_work and turn.chars > _ADVICE_CHARS
