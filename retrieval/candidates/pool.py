"""Gathering the entries worth scoring, and the raw evidence about them and their neighbours."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from indexer.notes.entry import Entry
from indexer.store.catalog import Catalog, Filters, StoredEntry, document_of
from retrieval.candidates.keywords import KeywordSearch, Term
from retrieval.query.question import Question

if TYPE_CHECKING:
    from retrieval.candidates.vectors import VectorSearch

REACH = 3
"""How many entries on either side count as neighbours."""
_SEEDS = 12
"""The neighbours of this many leaders of each list become candidates too."""
_OF_A_FURTHER_FILE = 4
_DAYS_BEFORE = 4
_DAYS_AFTER = 8
_CONVINCING_MATCH = 0.3
LEAST_REPEATS = 4
"""A line that was written this often, with whatever numbers, is a status line."""
_MOST_LOOKS_PAST_STATUS_LINES = 3
_CROWDING_SHARE = 0.25


class Evidence(NamedTuple):
    question: Question
    candidates: list[StoredEntry]
    before: dict[int, Entry]
    """Entries by id, among them the one before each strong candidate."""
    keyword: dict[int, float]
    """BM25, as a share of the best."""
    masks: dict[int, int]
    """Which of `terms` each entry holds, one bit a term."""
    heading_masks: dict[int, int]
    """The same for its headings and its note's name."""
    terms: list[Term]
    match: float
    """How much of the question the best keyword hit holds, about 0 to 1."""
    vector: dict[int, float] | None
    """Likeness in meaning, in standard deviations. None without vectors."""
    closest: float
    """The best plain cosine."""
    is_exhaustive: bool
    """Whether a deeper search would find nothing more."""
    repeats: dict[int, int]
    """How often a line was written, for the shapes of the status lines among the candidates."""

    @property
    def worth_of_all_terms(self) -> float:
        """Never 0, since shares are taken of it."""
        return sum(term.value for term in self.terms) or 1.0

    @property
    def trust(self) -> float:
        """How much the keyword list knows. Stray matches must not bury a hit in another language."""
        if self.vector is None:
            return 1.0
        return min(self.match / _CONVINCING_MATCH, 1.0)


def no_evidence(question: Question) -> Evidence:
    """For a question that is not searched for."""
    return Evidence(
        question, [], {}, {}, {}, {}, [], match=0.0, vector=None, closest=0.0, is_exhaustive=True, repeats={}
    )


def _around(ids: Iterable[int], reach: int) -> set[int]:
    near: set[int] = set()
    for entry_id in ids:
        near.update(range(entry_id - reach, entry_id + reach + 1))
    return near


def passes(entry: Entry, filters: Filters) -> bool:
    if filters.tags and not all(tag in entry.tags for tag in filters.tags):
        return False
    day_range = filters.day_range()
    if day_range is None:
        return True
    first, last = day_range
    return entry.day is not None and first <= entry.day.toordinal() <= last


def _is_front_matter(entry: Entry) -> bool:
    """It answers only by its own words, not for standing beside a hit."""
    return entry.start_line == 1 and entry.text.startswith("---")


def _sources(keywords: KeywordSearch, vectors: "VectorSearch | None") -> "list[KeywordSearch | VectorSearch]":
    return [keywords] if vectors is None else [keywords, vectors]


def from_further_files(
    keywords: KeywordSearch, vectors: "VectorSearch | None", known: Iterable[int], files: int, depth: int
) -> set[int]:
    """The best few entries of at least this many documents beyond the known ones, if as many match.

    Looking past the documents seen, and not just deeper, keeps one long file from being scored whole.
    """
    found: set[int] = set()
    seen = set(known)
    goal = len(seen) + files
    while len(seen) < goal:
        limit = max(depth, _OF_A_FURTHER_FILE * (goal - len(seen)))
        lists = [source.best(limit, outside=seen) for source in _sources(keywords, vectors)]
        if not any(lists):
            break
        for ids in lists:
            taken: Counter[int] = Counter()
            for entry_id in ids:
                document = document_of(entry_id)
                taken[document] += 1
                if taken[document] <= _OF_A_FURTHER_FILE:
                    found.add(entry_id)
            seen.update(taken)
    return found


def _as_shares(scores: dict[int, float], best: float) -> dict[int, float]:
    if not best:
        return {}
    return {entry_id: min(score / best, 1.0) for entry_id, score in scores.items()}


class Pool:
    """The candidates for one question. Each look adds to them."""

    def __init__(
        self,
        catalog: Catalog,
        question: Question,
        filters: Filters,
        keywords: KeywordSearch,
        vectors: "VectorSearch | None",
        *,
        finds_status_lines: bool,
    ) -> None:
        self._catalog = catalog
        self._question = question
        self._filters = filters
        self._keywords = keywords
        self._vectors = vectors
        self._finds_status_lines = finds_status_lines
        self._stored: dict[int, StoredEntry] = {}
        self._repeats: dict[int, int] = {}
        self._is_exhaustive = True

    def add(self, ids: Iterable[int]) -> None:
        new = self._catalog.entries(set(ids) - self._stored.keys())
        self._stored |= new
        if not self._finds_status_lines:
            return
        shapes = {each.shape for each in new.values()} - self._repeats.keys()
        repeats = self._catalog.repeats(shapes, LEAST_REPEATS)
        self._repeats |= repeats
        self._stored |= self._catalog.entries(self._catalog.newest_of_shapes(repeats, self._filters))

    def look(self, depth: int) -> None:
        # A named date gets lists of its own, so that its entries compete however common their words are.
        spans = self._question.spans
        days = [(span.first.toordinal() - _DAYS_BEFORE, span.last.toordinal() + _DAYS_AFTER) for span in spans]
        depth_for_any_day = depth // 2 + 1 if days else depth
        for source in _sources(self._keywords, self._vectors):
            self._is_exhaustive &= self._take_best(source, depth_for_any_day) < depth_for_any_day
            if days:
                self._take_best(source, depth, days)

    def look_since(self, day: date, depth: int) -> None:
        """The best entries from that day on, each with its neighbours."""
        for source in _sources(self._keywords, self._vectors):
            self._take_best(source, depth, [(day.toordinal(), date.max.toordinal())])
        self.add(_around([each.id for each in self._stored.values() if each.shape not in self._repeats], REACH))

    def _take_best(
        self, source: "KeywordSearch | VectorSearch", depth: int, days: Sequence[tuple[int, int]] = ()
    ) -> int:
        """Returns how many there were. Where status lines crowd the list, it looks again without them."""
        unlike: Collection[int] = ()
        found: dict[int, float] = {}
        for _ in range(_MOST_LOOKS_PAST_STATUS_LINES):
            found = source.best(depth, days, unlike=unlike)
            self.add(found)
            usual = [each for each in found if each in self._stored and self._stored[each].shape not in self._repeats]
            if len(found) < depth or len(found) - len(usual) < _CROWDING_SHARE * depth:
                break
            unlike = list(self._repeats)
        if not self._question.required:
            self.add(_around(usual[:_SEEDS], REACH - 1))
        return len(found)

    def evidence(self, reach: int = REACH) -> Evidence:
        """With the scores of the entries this far around the candidates."""
        keywords = self._keywords
        vectors = self._vectors
        stored = self._stored
        nearby = _around(stored, reach)
        scores, masks = keywords.inspect(nearby)
        best = max((scores.get(entry_id, 0.0) for entry_id in stored), default=0.0)

        def is_candidate(each: StoredEntry) -> bool:
            # A hit under another key was committed to Tantivy by a writer whose catalog commit we do not see.
            is_same_entry = keywords.keys.get(each.id, each.key) == each.key
            if not each.key or not is_same_entry or not passes(each.entry, self._filters):
                return False
            return each.id in scores or not _is_front_matter(each.entry)

        return Evidence(
            question=self._question,
            candidates=list(filter(is_candidate, stored.values())),
            before={entry_id: each.entry for entry_id, each in stored.items()},
            keyword=_as_shares(scores, best),
            masks=masks,
            heading_masks=keywords.in_context(stored),
            terms=keywords.tracked,
            match=best / keywords.ideal,
            vector=vectors.inspect(nearby) if vectors else None,
            closest=vectors.closest if vectors else 0.0,
            is_exhaustive=self._is_exhaustive,
            repeats=self._repeats,
        )
