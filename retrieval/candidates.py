"""Gathering the entries worth scoring, and the raw evidence about them and their neighbours."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from indexer.notes.entry import Entry
from indexer.store.catalog import Catalog, Filters, StoredEntry, document_of
from retrieval.keywords import KeywordSearch, Term
from retrieval.question import Question

if TYPE_CHECKING:
    from retrieval.dense import VectorSearch

REACH = 3
"""How many entries on either side count as neighbours."""
_SEEDS = 12
"""The neighbours of this many leaders of each list become candidates too."""
_OF_A_FURTHER_FILE = 4
_DAYS_BEFORE = 4
_DAYS_AFTER = 8
_CONVINCING_MATCH = 0.3


class Evidence(NamedTuple):
    question: Question
    candidates: list[StoredEntry]
    before: dict[int, Entry]
    """Entries by id, among them the one before each strong candidate."""
    keyword: dict[int, float]
    """BM25, as a share of the best."""
    masks: dict[int, int]
    """Which of `terms` each entry holds, one bit a term."""
    terms: list[Term]
    match: float
    """How much of the question the best keyword hit holds, about 0 to 1."""
    vector: dict[int, float] | None
    """Likeness in meaning, in standard deviations. None without vectors."""
    closest: float
    """The best plain cosine."""
    is_exhaustive: bool
    """Whether a deeper search would find nothing more."""

    @property
    def trust(self) -> float:
        """How much the keyword list knows. Stray matches must not bury a hit in another language."""
        if self.vector is None:
            return 1.0
        return min(self.match / _CONVINCING_MATCH, 1.0)


def _around(ids: Iterable[int], reach: int) -> set[int]:
    return {entry_id + step for entry_id in ids for step in range(-reach, reach + 1)}


def _passes(entry: Entry, filters: Filters) -> bool:
    if not all(tag in entry.tags for tag in filters.tags):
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


def _best_lists(
    question: Question, keywords: KeywordSearch, vectors: "VectorSearch | None", depth: int
) -> tuple[list[dict[int, float]], bool]:
    """The best entries of each source, and whether those are all that match."""
    # A named date gets lists of its own, so that its entries compete however common their words are.
    days = [(span.first.toordinal() - _DAYS_BEFORE, span.last.toordinal() + _DAYS_AFTER) for span in question.spans]
    depth_for_any_day = depth // 2 + 1 if days else depth
    lists = []
    is_exhaustive = True
    for source in _sources(keywords, vectors):
        of_any_day = source.best(depth_for_any_day)
        is_exhaustive &= len(of_any_day) < depth_for_any_day
        lists.append(of_any_day)
        if days:
            lists.append(source.best(depth, days))
    return lists, is_exhaustive


def _as_shares(scores: dict[int, float], best: float) -> dict[int, float]:
    if not best:
        return {}
    return {entry_id: min(score / best, 1.0) for entry_id, score in scores.items()}


def gather(
    catalog: Catalog,
    question: Question,
    filters: Filters,
    keywords: KeywordSearch,
    vectors: "VectorSearch | None",
    depth: int,
    further: Iterable[int] = (),
) -> Evidence:
    lists, is_exhaustive = _best_lists(question, keywords, vectors, depth)
    pool = set(further).union(*lists)
    if not question.required:
        seeds = [entry_id for found in lists for entry_id in list(found)[:_SEEDS]]
        pool |= _around(seeds, REACH - 1)
    nearby = _around(pool, REACH)
    scores, masks = keywords.inspect(nearby)
    best = max((scores.get(entry_id, 0.0) for entry_id in pool), default=0.0)
    stored = catalog.entries(pool)

    def is_candidate(each: StoredEntry) -> bool:
        # A hit under another key was committed to Tantivy by a writer whose catalog commit we do not see.
        is_same_entry = keywords.keys.get(each.id, each.key) == each.key
        if not each.key or not is_same_entry or not _passes(each.entry, filters):
            return False
        return each.id in scores or not _is_front_matter(each.entry)

    return Evidence(
        question=question,
        candidates=list(filter(is_candidate, stored.values())),
        before={entry_id: each.entry for entry_id, each in stored.items()},
        keyword=_as_shares(scores, best),
        masks=masks,
        terms=keywords.tracked,
        match=best / keywords.ideal,
        vector=vectors.inspect(nearby) if vectors else None,
        closest=vectors.closest if vectors else 0.0,
        is_exhaustive=is_exhaustive,
    )
