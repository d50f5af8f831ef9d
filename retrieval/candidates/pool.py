"""Gathers the entries worth scoring: the best by keywords and by vectors, of any day, the days named or later."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import date
from typing import TYPE_CHECKING

from indexer.notes.entry import Entry
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from indexer.store.transcripts import Turn
from retrieval.candidates import status_lines
from retrieval.candidates.evidence import Evidence, Match
from retrieval.candidates.keywords import KeywordSearch
from retrieval.candidates.subset import Days, Subset
from retrieval.candidates.turns import turns_by_line
from retrieval.query.request import Request

if TYPE_CHECKING:
    from retrieval.candidates.vectors import VectorSearch

_REACH = 3
"""How many entries on either side count as neighbours."""
_PLACES_FOR_A_SEED = 10
"""The neighbours of the first tenth of each list become candidates too."""
_PLACES_FOR_A_LATER_NOTE = 4
_LEADERS = 3
_OF_A_FURTHER_FILE = 4
_DAY_REACH = 8
_MOST_LOOKS_PAST_STATUS_LINES = 3
_CROWDING_SHARE = 0.25


def _around(ids: Iterable[int], reach: int) -> set[int]:
    near: set[int] = set()
    for entry_id in ids:
        near.update(range(entry_id - reach, entry_id + reach + 1))
    return near


def passes(entry: Entry, filters: Filters) -> bool:
    """Checks the filters on tags and days. The others apply to whole documents."""
    if filters.tags and not all(tag in entry.tags for tag in filters.tags):
        return False
    day_range = filters.day_range()
    if day_range is None:
        return True
    first, last = day_range
    return entry.day is not None and first <= entry.day.toordinal() <= last


def other_files(documents: Collection[Document], is_memory: Callable[[Document], bool]) -> set[int]:
    """Returns the documents that are not memory, in the collections that hold one."""
    memory = {document.id for document in documents if is_memory(document)}
    workspaces = {document.collection for document in documents if document.id in memory}
    return {document.id for document in documents if document.collection in workspaces} - memory


def _without_bystanders(candidates: list[StoredEntry], evidence: Evidence) -> list[StoredEntry]:
    """Drops the entries whose whole section holds no match, for a search that has only keywords to judge by."""
    matching = {(document_of(each.id), each.entry.headings) for each in candidates if evidence.holds_a_term(each.id)}
    return [each for each in candidates if (document_of(each.id), each.entry.headings) in matching]


class Pool:
    """The candidates for one request. Each look adds to them."""

    def __init__(
        self, catalog: Catalog, request: Request, keywords: list[KeywordSearch], vectors: "list[VectorSearch]"
    ) -> None:
        self._catalog = catalog
        self._request = request
        self._keywords = keywords
        self._vectors = vectors
        self._sources: list[KeywordSearch | VectorSearch] = [*keywords, *vectors]
        self._stored: dict[int, StoredEntry] = {}
        self._documents: dict[int, Document] = {}
        self._hidden: set[int] = set()
        self._repeats: dict[int, int] = {}

    def gather(self, depth: int) -> None:
        """The wordings share the depth."""
        question = self._request.question
        depth = depth // max(len(self._keywords), len(self._vectors), 1) + 1
        # A named date gets lists of its own, so that its entries compete however common their words are.
        days = [(span.first.toordinal() - _DAY_REACH, span.last.toordinal() + _DAY_REACH) for span in question.spans]
        lists = [self._take_best(source, depth // 2 + 1 if days else depth) for source in self._sources]
        for source, found in zip(self._sources, lists, strict=True):
            if days:
                self._take_best(source, depth, days)
            elif self._request.for_passages and len(found) >= depth:
                self._take_later_notes(source, found, depth // _PLACES_FOR_A_LATER_NOTE + 1)
        while (lacking := self._request.files - len(self._documents)) > 0 and self._take_further_files(lacking, depth):
            pass

    def _add(self, ids: Iterable[int]) -> None:
        new = self._catalog.entries(set(ids) - self._stored.keys())
        if self._request.for_passages:
            shapes = {each.shape for each in new.values()} - self._repeats.keys()
            repeats = self._catalog.repeats(shapes, status_lines.LEAST_REPEATS)
            self._repeats |= repeats
            new |= self._catalog.entries(self._catalog.newest_of_shapes(repeats, self._request.filters))
        self._stored |= new
        unseen = set(map(document_of, new)) - self._documents.keys() - self._hidden
        visible = filter(self._request.is_visible, self._catalog.documents_by_id(unseen).values())
        self._documents |= {document.id: document for document in visible}
        self._hidden |= unseen - self._documents.keys()

    def _take_best(self, source: "KeywordSearch | VectorSearch", depth: int, days: Days = ()) -> list[int]:
        """Adds a source's best entries and their neighbours. If status lines crowd the list, it looks past them."""
        subset = Subset(days)
        for _ in range(_MOST_LOOKS_PAST_STATUS_LINES):
            found = list(source.best(depth, subset))
            self._add(found)
            usual = [each for each in found if each in self._stored and self._stored[each].shape not in self._repeats]
            if len(found) < depth or len(found) - len(usual) < _CROWDING_SHARE * depth:
                break
            subset = Subset(days, without_shapes=list(self._repeats))
        if not self._request.question.required:
            self._add(_around(usual[: depth // _PLACES_FOR_A_SEED + 1], _REACH - 1))
        return found

    def _take_later_notes(self, source: "KeywordSearch | VectorSearch", found: list[int], depth: int) -> None:
        """A note that changes a value often lacks the question's words, and lies far down a list of all days."""
        days = [self._stored[each].entry.day for each in found if each in self._stored]
        since = max(list(filter(None, days))[:_LEADERS], default=None)
        if since:
            self._take_best(source, depth, [(since.toordinal(), date.max.toordinal())])

    def _take_further_files(self, files: int, depth: int) -> bool:
        """Looking past the documents seen, and not just deeper, keeps one long file from being scored whole."""
        seen = self._documents.keys() | self._hidden
        for source in self._sources:
            taken: Counter[int] = Counter()
            firsts = []
            for entry_id in source.best(max(depth, _OF_A_FURTHER_FILE * files), Subset(without_documents=seen)):
                taken[document_of(entry_id)] += 1
                if taken[document_of(entry_id)] <= _OF_A_FURTHER_FILE:
                    firsts.append(entry_id)
            self._add(firsts)
        return len(self._documents) + len(self._hidden) > len(seen)

    def evidence(self, is_memory: Callable[[Document], bool], entry_count: int) -> Evidence:
        nearby = _around(self._stored, _REACH)
        matches = [self._match(keywords, nearby) for keywords in self._keywords]
        similarities = [vectors.inspect(nearby) for vectors in self._vectors]
        embedded = set(nearby if similarities else ()).intersection(*similarities)
        evidence = Evidence(
            question=self._request.question,
            candidates=[],
            entries={entry_id: each.entry for entry_id, each in self._stored.items()},
            documents=self._documents,
            other_files=other_files(self._documents.values(), is_memory),
            matches=matches,
            similarities=similarities,
            mean_similarity={
                each: sum(scores[each] for scores in similarities) / len(similarities) for each in embedded
            },
            closest=max((vectors.closest for vectors in self._vectors), default=0.0),
            repeats=self._repeats,
            entry_count=entry_count,
            turns=self._turns(),
        )
        candidates = [each for each in sorted(self._stored.values()) if self._is_a_candidate(each, evidence)]
        if not self._vectors:
            candidates = _without_bystanders(candidates, evidence)
        return evidence._replace(candidates=status_lines.folded(candidates, evidence))

    def _turns(self) -> dict[int, Turn]:
        spoken = {
            each.id: turns_by_line(self._catalog, each) for each in self._documents.values() if each.is_a_transcript
        }
        stored = (each for each in self._stored.values() if document_of(each.id) in spoken)
        return {each.id: spoken[document_of(each.id)][each.entry.start_line] for each in stored}

    def _match(self, keywords: KeywordSearch, nearby: set[int]) -> Match:
        scores, masks = keywords.inspect(nearby)
        best = max((scores.get(entry_id, 0.0) for entry_id in self._stored), default=0.0)
        shares = {entry_id: min(score / best, 1.0) for entry_id, score in scores.items()} if best else {}
        idfs = {term.text: term.value for term in keywords.tracked}
        return Match(shares, masks, keywords.in_context(self._stored), idfs, best / keywords.ideal, keywords.known)

    def _is_a_candidate(self, each: StoredEntry, evidence: Evidence) -> bool:
        # A hit under another key was committed to Tantivy by a writer whose catalog commit we do not see.
        if not each.key or any(keywords.keys.get(each.id, each.key) != each.key for keywords in self._keywords):
            return False
        if document_of(each.id) in self._hidden or not passes(each.entry, self._request.filters):
            return False
        is_front_matter = each.entry.start_line == 1 and each.entry.text.startswith("---")
        return not is_front_matter or evidence.holds_a_term(each.id)
