"""Finds a hit's unit among the entries around it."""

from indexer.notes import tasks
from indexer.notes.entry import shown_tokens
from indexer.notes.transcripts.speakers import USER, speaker_of
from indexer.store.catalog import Catalog, Filters, StoredEntry, first_entry_id
from retrieval.candidates.evidence import Evidence
from retrieval.candidates.pool import passes
from retrieval.candidates.turns import is_advice, turns_by_line
from retrieval.hits import Hit, Unit, alone
from retrieval.listings.tasks import Tasks
from retrieval.rank.columns import idf_share
from retrieval.rank.weights import TUNED
from retrieval.reply.headings import shown_headings
from retrieval.reply.structure import Extent, Structure

_REACHES = (16, 128, 1024)
"""How many entries to read on either side of a hit, until its unit ends among them."""
_OPENING_TOKENS = 160


class UnitReader:
    """Reads from the catalog, so it serves only while that is open."""

    def __init__(self, catalog: Catalog, filters: Filters, evidence: Evidence, known_tasks: Tasks) -> None:
        self._catalog = catalog
        self._filters = filters
        self._evidence = evidence
        self._tasks = known_tasks
        self._extents: dict[int, tuple[list[StoredEntry], Extent]] = {}

    def of(self, hit: Hit) -> Unit:
        if hit.repeats:
            return alone(hit)
        if hit.id not in self._extents:
            self._extents[hit.id] = self._extent(hit)
        around, extent = self._extents[hit.id]
        needed, topic = (around[places.start : places.stop] for places in extent)
        topic += _answer_to(self._catalog, hit)
        return Unit(self._members(hit, needed), self._members(hit, topic))

    def _extent(self, hit: Hit) -> tuple[list[StoredEntry], Extent]:
        shares = (
            idf_share(match)(match.heading_masks.get(hit.id, 0)) * match.known for match in self._evidence.matches[:1]
        )
        is_named = sum(shares) >= TUNED.names_its_heading and bool(shown_headings(hit.entry, hit.document.path))
        for reach in _REACHES:
            first = max(hit.id - reach, first_entry_id(hit.document.id))
            around = sorted(self._catalog.entries(range(first, hit.id + reach + 1)).values())
            place = hit.id - around[0].id
            extent = Structure([each.entry for each in around]).extent(place, is_named=is_named)
            if all(place - reach < places.start and places.stop <= place + reach for places in extent):
                break
        return around, extent

    def _members(self, hit: Hit, entries: list[StoredEntry]) -> list[Hit]:
        members = []
        ticks = []
        for each in entries:
            if each.id != hit.id and not passes(each.entry, self._filters):
                continue
            tick = self._tasks.tick_of(each.id) if tasks.is_open(each.entry.text) else None
            if tick:
                ticks.append(tick._replace(relevance=hit.relevance, parts={"unit": hit.relevance}))
            if each.id == hit.id:
                members.append(hit)
            elif not (tick and self._evidence.question.asks_for_tasks):
                members.append(Hit(each.id, each.entry, hit.document, hit.relevance, {"unit": hit.relevance}))
        return members + ticks


def _answer_to(catalog: Catalog, hit: Hit) -> list[StoredEntry]:
    """Returns the opening of the assistant's conclusion, if the hit is a user's message.

    The messages before the conclusion only tell of the work, and general advice can be given again.
    """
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
