"""The assistant's answer to what a user said in a transcript."""

from indexer.notes.entry import shown_tokens
from indexer.notes.transcripts.speakers import USER, speaker_of
from indexer.store.catalog import Catalog, StoredEntry
from retrieval.candidates.turns import is_advice, turns_by_line
from retrieval.hits import Hit

_OPENING_TOKENS = 160


def answer_to(catalog: Catalog, hit: Hit) -> list[StoredEntry]:
    """The opening of its conclusion. The messages before that only tell of its work, and advice can be given again."""
    if not hit.document.is_a_transcript or speaker_of(hit.entry) != USER:
        return []
    later = (turn for line, turn in turns_by_line(catalog, hit.document).items() if line > hit.entry.start_line)
    conclusion = next((turn for turn in later if turn.is_a_conclusion), None)
    if conclusion is None or is_advice(conclusion):
        return []
    opening = []
    room = _OPENING_TOKENS
    for each in catalog.entries(range(conclusion.first_id, conclusion.last_id + 1)).values():
        if room > 0:
            opening.append(each)
            room -= shown_tokens(each.entry)
    return opening
