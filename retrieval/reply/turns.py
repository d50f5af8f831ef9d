"""The assistant's answer to what a user said in a transcript."""

from itertools import dropwhile, takewhile

from indexer.notes.entry import shown_tokens
from indexer.notes.transcripts.speakers import USER, speaker_of
from indexer.store.catalog import Catalog, StoredEntry
from retrieval.hits import Hit

_REACH = 128
_OPENING_TOKENS = 160


def answer_to(catalog: Catalog, hit: Hit) -> list[StoredEntry]:
    """The opening of its last turn before the user speaks again. The turns before that only tell of its work."""
    if not hit.document.is_a_transcript or speaker_of(hit.entry) != USER:
        return []
    following = sorted(catalog.entries(range(hit.id + 1, hit.id + _REACH)).values())
    replies = list(takewhile(lambda each: not _is_the_users(each), dropwhile(_is_the_users, following)))
    opening = []
    room = _OPENING_TOKENS
    for each in replies:
        if each.entry.start_line == replies[-1].entry.start_line and room > 0:
            opening.append(each)
            room -= shown_tokens(each.entry)
    return opening


def _is_the_users(stored: StoredEntry) -> bool:
    return speaker_of(stored.entry) == USER
