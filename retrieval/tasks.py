"""To-do items: which are open, and which a later note has ticked."""

import re
from collections.abc import Iterable
from datetime import date

from indexer.store.catalog import StoredEntry, document_of
from retrieval.similarity import content_terms, is_duplicate, place_of_the_one_other_word

_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[([ xX])\]")
_SHARED_OF_THE_SHORTER = 0.5
_LEAST_SHARED = 3


def is_open(text: str) -> bool:
    box = _BOX.match(text)
    return box is not None and box[1] == " "


def _words(text: str) -> list[str]:
    return content_terms(_BOX.sub("", text, count=1))


def _moment(task: StoredEntry) -> tuple[date, str]:
    return task.entry.day or date.min, task.entry.time or ""


def _is_later(tick: StoredEntry, task: StoredEntry) -> bool:
    """A ticked item beside it in its own list is another task."""
    if document_of(tick.id) == document_of(task.id) and tick.entry.day == task.entry.day:
        return tick.id > task.id and tick.entry.headings != task.entry.headings
    return _moment(tick) > _moment(task)


def _likeness(task: list[str], tick: list[str]) -> float:
    """0 unless they are one task. People reword an item as they tick it, but keep its numbers."""
    if is_duplicate(task, tick):
        return 1.0
    if place_of_the_one_other_word(task, tick):  # another person or month; but the first word may be a past tense
        return 0.0
    numbers = [{word for word in words if word.isdigit()} for words in (task, tick)]
    if all(numbers) and numbers[0].isdisjoint(numbers[1]):
        return 0.0
    shared = len(set(task) & set(tick))
    share = shared / max(min(len(set(task)), len(set(tick))), 1)
    return share if shared >= _LEAST_SHARED and share >= _SHARED_OF_THE_SHORTER else 0.0


def ticked_later(tasks: Iterable[StoredEntry]) -> dict[int, StoredEntry]:
    """For each open item among the tasks that a later one ticks, that one. A tick closes the items most like it."""
    boxed = [(task, _words(task.entry.text)) for task in tasks if _BOX.match(task.entry.text)]
    holding: dict[str, list[tuple[StoredEntry, list[str]]]] = {}
    for task, words in boxed:
        if is_open(task.entry.text):
            for word in set(words):
                holding.setdefault(word, []).append((task, words))
    closed: dict[int, StoredEntry] = {}
    for tick, tick_words in boxed:
        if is_open(tick.entry.text):
            continue
        rarest = sorted(
            (word for word in set(tick_words) if word in holding), key=lambda word: (len(holding[word]), word)
        )
        earlier = {
            task.id: words for word in rarest[:_LEAST_SHARED] for task, words in holding[word] if _is_later(tick, task)
        }
        likeness = {task_id: _likeness(words, tick_words) for task_id, words in earlier.items()}
        best = max(likeness.values(), default=0.0)
        closed |= {task_id: tick for task_id, value in likeness.items() if value and value == best}
    return closed
