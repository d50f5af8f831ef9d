"""What the reranker reads: the likeliest entries of the first ranking, as far as its time allows."""

from collections import Counter
from collections.abc import Callable

from indexer.notes.entry import Entry, embedded_text
from indexer.notes.omissions import shown_text
from indexer.text.token_cost import count_tokens, fitting_length
from retrieval.query.request import Request
from retrieval.rank.columns import Candidates, Column, best_first, is_question
from retrieval.rank.weights import TUNED

Masking = Callable[[int, Entry], Entry]

_MOST_OF_A_FILE = 5
_TOKENS_PER_HIT = 110
_QUESTION_TOKENS = 96
_REPLY_CONTEXT_CHARS = 140


def passages_to_read(
    candidates: Candidates, chances: Column, request: Request, depth: int, mask: Masking
) -> tuple[str, dict[int, str]]:
    """Returns the question and the entries' texts. Long ones are fewer than `depth`, since time goes by tokens."""
    question = request.question.text
    question = question[: fitting_length(question, _QUESTION_TOKENS)]
    places = best_first(chances)
    allowance = depth * _TOKENS_PER_HIT
    if request.for_passages:
        places = places[:1] + [place for place in places[1:] if chances[place] >= TUNED.worth_reranking]
    texts: dict[int, str] = {}
    taken: Counter[int] = Counter()
    for place in places:
        taken[candidates.notes[place]] += 1
        if request.files and taken[candidates.notes[place]] > _MOST_OF_A_FILE:
            continue
        entry_id = candidates.ids[place]
        texts[entry_id] = _as_read(entry_id, candidates.evidence.entries, mask)
        allowance -= count_tokens(question) + count_tokens(texts[entry_id])
        if allowance <= 0 or len(texts) == depth:
            break
    return question, texts


def _as_read(entry_id: int, entries: dict[int, Entry], mask: Masking) -> str:
    """Returns the entry with its date, and with the question that it replies to."""
    entry = mask(entry_id, entries[entry_id])
    before = entries.get(entry_id - 1)
    if before and is_question(before.text):
        before = mask(entry_id - 1, before)
        entry = entry._replace(text=f"{shown_text(before.text)[-_REPLY_CONTEXT_CHARS:]}\n{entry.text}")
    return f"{entry.day or ''} {embedded_text(entry)}".strip()
