"""The messages of a conversation in which a candidate lies."""

from indexer.store.catalog import Catalog, Document
from indexer.store.transcripts import Turn, turns_of
from retrieval.rank.weights import TUNED

_MOST_KNOWN = 300
_known: dict[Document, dict[int, Turn]] = {}
"""For a resident process's next search. A `Document` names its digest and how it was cut."""


def turns_by_line(catalog: Catalog, document: Document) -> dict[int, Turn]:
    turns = _known.get(document) or {turn.line: turn for turn in turns_of(catalog, document.id)}
    if len(_known) >= _MOST_KNOWN:
        _known.clear()
    _known[document] = turns
    return turns


def is_advice(turn: Turn) -> bool:
    """A long answer that took no work is mostly general advice."""
    return turn.is_a_conclusion and not turn.follows_work and turn.chars > TUNED.advice_chars
