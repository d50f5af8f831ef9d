"""The answer to a question that is only a date, or only a filter: the summary and the events of those days."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, groupby

from indexer.dates.spans import Span
from indexer.notes.entry import HEADING_SEPARATOR, Entry
from indexer.notes.layers import RAW
from indexer.notes.transcripts.speakers import USER
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from retrieval.candidates.evidence import Evidence
from retrieval.candidates.status_lines import LEAST_REPEATS
from retrieval.candidates.turns import turns_by_line
from retrieval.hits import Hit, in_order, penalty_at
from retrieval.query import cues
from retrieval.query.request import Request

_MOST_ENTRIES = 5000
_FEW = 5
"""A day with more events than this shows no more status lines than this, the rarest first."""
# These turn an entry's place in the listing into a relevance, which is all that later stages read.
_DAY_TIE_BREAK_SCALE = 1e5
_LATER_READING_PENALTY = 1.5
_SPELLED_DATE_PENALTY = 2


def list_entries(catalog: Catalog, request: Request, evidence: Evidence, barred: Collection[int]) -> list[Hit]:
    """Lists the days' entries, with the days taking turns. Entries that spell the date out come after."""
    hits: dict[int, Hit] = {}
    readings = [_narrowed(request.filters, span) for span in evidence.question.spans] or [request.filters]
    for hit in chain(_of_those_days(catalog, readings, barred), _spelling_the_date(evidence)):
        hits.setdefault(hit.id, hit)
    visible = set(filter(request.is_visible, {hit.document for hit in hits.values()}))
    return in_order(hit for hit in hits.values() if hit.document in visible)


def _narrowed(filters: Filters, span: Span) -> Filters:
    since = max(span.first, filters.since or span.first)
    until = min(span.last, filters.until or span.last)
    return filters._replace(since=since, until=until)


def _of_those_days(catalog: Catalog, readings: list[Filters], barred: Collection[int]) -> Iterator[Hit]:
    """`readings` are the things that the question may mean, likeliest first."""
    days = 0
    for number, reading in enumerate(readings):
        penalty = _LATER_READING_PENALTY if number else 0.0
        ids = catalog.entry_ids(reading, -1 if RAW in reading.layers else _MOST_ENTRIES)  # few of a conversation stay
        documents = catalog.documents_by_id(set(map(document_of, ids)).difference(barred))
        listed = {
            each.id: _exchanges(catalog, each)
            for each in documents.values()
            if each.is_a_transcript and not reading.tags
        }
        ids = [
            each for each in ids if document_of(each) in documents and each in listed.get(document_of(each), (each,))
        ]
        del ids[_MOST_ENTRIES:]
        entries = catalog.entries(ids)
        routine = catalog.repeats({each.shape for each in entries.values()}, LEAST_REPEATS)
        for _, of_a_day in groupby((entries[entry_id] for entry_id in ids), key=lambda each: each.entry.day):
            days += 1
            for place, (each, repeats) in enumerate(_by_importance(list(of_a_day), routine), 1):
                relevance = -penalty - penalty_at(place) - days / _DAY_TIE_BREAK_SCALE
                parts = {"status" if each.shape in routine and not is_in_a_summary(each.entry) else "date": relevance}
                yield Hit(each.id, each.entry, documents[document_of(each.id)], relevance, parts, repeats)


def _exchanges(catalog: Catalog, conversation: Document) -> set[int]:
    """Chooses an entry for each exchange: the opening of the conclusion if that took work, and else the user's."""
    chosen: list[int] = []
    for turn in turns_by_line(catalog, conversation).values():
        if turn.speaker == USER:
            chosen.append(turn.first_id)
        elif turn.is_a_conclusion and turn.follows_work:
            chosen[-1:] = [turn.first_id]
    return set(chosen)


def _by_importance(day: Sequence[StoredEntry], routine: Mapping[int, int]) -> list[tuple[StoredEntry, int]]:
    """Orders a day: its summary, its events, and the last of each status line with how often that was written."""
    summary = [each for each in day if is_in_a_summary(each.entry)]
    rest = [each for each in day if not is_in_a_summary(each.entry)]
    events = [each for each in rest if each.shape not in routine]
    written = Counter(each.shape for each in rest)
    last_of_each = {each.shape: each for each in rest if each.shape in routine}.values()
    status = sorted(last_of_each, key=lambda each: (written[each.shape], routine[each.shape]))
    if len(summary) + len(events) > _FEW:
        del status[_FEW:]
    folded = [(each, written[each.shape] if written[each.shape] > 1 else 0) for each in status]
    return [(each, 0) for each in summary + events] + folded


def _spelling_the_date(evidence: Evidence) -> Iterator[Hit]:
    """The entries that hold every word of the date."""
    match = evidence.matches[0]
    wanted = [term for term in evidence.question.terms if term.isalnum() or term.isascii()]
    if not wanted or len(match.idfs) < len(wanted):
        return
    for each in evidence.candidates:
        if match.masks.get(each.id) == 2 ** len(match.idfs) - 1:
            relevance = match.scores.get(each.id, 0.0) - _SPELLED_DATE_PENALTY
            yield Hit(each.id, each.entry, evidence.documents[document_of(each.id)], relevance, {"keyword": relevance})


def is_in_a_summary(entry: Entry) -> bool:
    """True under a heading such as "Day summary", unless that is the title of the whole note."""
    below_the_title = entry.headings.partition(HEADING_SEPARATOR)[2] or entry.headings
    return re.search(cues.SUMMARY, below_the_title.casefold()) is not None
