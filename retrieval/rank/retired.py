"""Retired text never leads the value in force. Where nothing has taken its place, it stays near the top."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

from indexer.notes.entry import HEADING_SEPARATOR, Entry, nearest_heading
from indexer.store.catalog import Catalog, Document, StoredEntry
from indexer.store.lexical import LexicalReader
from indexer.text.analysis import name_key
from retrieval.candidates.keywords import KeywordSearch
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.query.request import Request
from retrieval.rank.weights import TUNED

_MOST_RIVALS = 3
"""A retired hit gives way to no more hits than these."""
_NUMBERED = r"(?i)[\W_]*+(?:(?:adr|rfc|decision|[决決][策定])[\W_]*+)?0*(\d+)(?!\d|-\d\d-\d)"
_ABOUT_A_DECISION = (
    r"(?i)---\n|[\W_]*+(?:status|date|deciders|tags|super[sc]edes|replaces|状态|日期|取代)[*_ ]*+(?:[:：|]|$)"
)
_THE_DECISION = r"(?i)[\W\d_]*+(?:decision(?: outcome)?|[决決][策定]|结论)\W*+"


def put_behind(hits: list[Hit], similarity: Mapping[int, float], successors: "Successors") -> list[Hit]:
    """Lifts what is in force, since a retired hit that was lowered would sink among unrelated ones.

    `similarity` is each entry's to the question, 0 for an unrelated one. Relevance cannot tell what has taken a
    retired line's place, since the question often has that line's very words. A reply must keep this order.
    """
    parts: dict[tuple[int, str], list[Hit]] = {}
    for hit in hits:
        if hit.entry.retired:
            parts.setdefault((hit.document.id, hit.entry.retired), []).append(hit)
    by_id = {hit.id: hit for hit in hits}

    def lift(hit: Hit, part: str, relevance: float) -> None:
        hit = by_id.get(hit.id, hit)
        by_id[hit.id] = hit.plus(part, max(relevance - hit.relevance, 0.0))

    for retired in parts.values():
        old = retired[0]
        named = successors.in_force(old.document, old.entry.successor, set()) if old.entry.successor else []
        if named:
            best = max((by_id.get(hit.id, hit) for hit in named), key=_how_telling)
            lift(best, "successor", old.relevance + NARROW_LEAD)
            continue
        least = TUNED.retired_subject * max(similarity.get(hit.id, 0.0) for hit in retired)
        rivals = (hit for hit in hits if not hit.entry.retired and similarity.get(hit.id, 0.0) >= least > 0)
        for place, rival in enumerate(islice(rivals, _MOST_RIVALS), 1):
            lift(rival, "retired", old.relevance + NARROW_LEAD / place)
    return in_order(by_id.values())


def _how_telling(hit: Hit) -> tuple[bool, bool, bool, float]:
    """What was decided comes first, and its status and fields last, though they name what it has replaced."""
    heading = nearest_heading(hit.entry.headings)
    is_a_field = any(re.match(_ABOUT_A_DECISION, each) for each in (heading, hit.entry.text))
    return not is_a_field, bool(re.fullmatch(_THE_DECISION, heading)), bool(hit.parts), hit.relevance


def _is_called(title: str, name: str) -> bool:
    """`0009-postgres.md` and `ADR-9: Postgres` are both called `ADR 9`."""
    numbers = [found and found[1] for found in (re.match(_NUMBERED, each) for each in (title, name))]
    return numbers[0] == numbers[1] if all(numbers) else name_key(title) == name_key(name)


def _stands_under(entry: Entry, name: str) -> bool:
    """A heading such as "2. Context" is no decision's number."""
    headings = entry.headings.split(HEADING_SEPARATOR)
    return any(_is_called(each, name) for each in headings if not re.match(r"\d", each) or each == headings[0])


class Successors:
    """Finds what a retired note names as its successor."""

    def __init__(self, catalog: Catalog, request: Request, reader: LexicalReader, keywords: KeywordSearch) -> None:
        self._catalog = catalog
        self._is_visible = request.is_visible
        self._reader = reader
        self._keywords = keywords
        self._beside = cache(catalog.documents_in)

    def in_force(self, source: Document, name: str, seen: set[tuple[int, str]]) -> list[Hit]:
        """The entries of what a note names, within the search's filters. If they are retired too, their successor's."""
        seen.add((source.id, name))
        for document, entries in self._named(source, name):
            if entries and self._is_visible(document):
                live = [Hit(each.id, each.entry, document, 0.0, {}) for each in entries if not each.entry.retired]
                further = entries[0].entry.successor
                if live or not further or (document.id, further) in seen:
                    return live
                return self.in_force(document, further, seen)
        return []

    def _named(self, source: Document, name: str) -> Iterator[tuple[Document, list[StoredEntry]]]:
        """Yields what the name may mean: a file name or alias, a heading of the same note, a number or title nearby."""
        folder = source.path[: source.path.rfind("/") + 1]
        called = self._catalog.documents_by_id(self._reader.documents_named(name.rpartition("/")[2]) - {source.id})
        tail = name.lstrip("./").removesuffix(".md")
        for each in sorted(called.values(), key=lambda each: (tail not in each.path, not each.path.startswith(folder))):
            if each.collection == source.collection:
                yield each, self._entries(each)
        yield source, [each for each in self._entries(source) if _stands_under(each.entry, name)]
        for each in self._beside(source.collection, folder):
            if each.id != source.id and (_is_called(each.path[len(folder) :], name) or _is_called(each.title, name)):
                yield each, self._entries(each)

    def _entries(self, document: Document) -> list[StoredEntry]:
        return sorted(self._keywords.of_a_note(self._catalog, document.id, document.entry_count))
