"""Keyword evidence: BM25 scores, and which of the question's terms each entry holds."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tantivy import Query

from indexer.store.catalog import Catalog, Filters, StoredEntry
from indexer.store.lexical import CONTEXT, LexicalReader, any_of, none_of
from indexer.text.analysis import WORD_MARK
from retrieval.candidates.subset import EVERYTHING, Subset
from retrieval.candidates.term_sums import Summand, TermSum
from retrieval.query.question import Question, Wording
from retrieval.query.terms import GUESS_WEIGHT

_MOST_TERMS = 160
_MOST_CONTEXT_TERMS = 640
_TRACKED_TERMS = 24  # a float32 score holds this many bits exactly
_COMPLETIONS = 6
_HEADING_WEIGHT = 0.3
_NEXT_TO_NOTHING = 1e-9  # and not 0, since scores are divided by it


class Term(NamedTuple):
    text: str
    query: Query
    weight: float
    value: float
    """The term's weight times its IDF."""
    frequency: int
    """An upper bound on the number of entries that the term matches."""


def _as_masks(scores: dict[int, float]) -> dict[int, int]:
    return dict(zip(scores, map(int, scores.values()), strict=True))


class KeywordSearch:
    """The search for one wording."""

    def __init__(self, reader: LexicalReader, question: Question, wording: Wording, filters: Filters) -> None:
        self._reader = reader
        self.ideal = _NEXT_TO_NOTHING
        """About the score of an entry that holds the whole question."""
        self.absent: list[str] = []
        """The stems of the question with which no word in an entry even begins."""
        self.completed: list[str] = []
        """The stems that no entry holds, and that were taken for the start of longer words."""
        self._conditions = reader.conditions(filters)
        self.excluded_documents: set[int] = set()
        for phrase in question.excluded:
            self.excluded_documents |= reader.documents_matching(reader.phrase(phrase))
        if self.excluded_documents:
            self._conditions.append(none_of(reader.among("document", self.excluded_documents)))
        terms = sorted(self._terms(wording), key=lambda term: -term.value)[:_MOST_TERMS]
        self.known = sum(term.value for term in terms) / self.ideal
        """The share of the wording that some note holds."""
        self.tracked = [term for term in terms if not term.text.startswith(WORD_MARK)][:_TRACKED_TERMS]
        in_body = [Summand(Query.boost_query(term.query, term.weight), term.frequency) for term in terms]
        self._sum = TermSum(reader, [*in_body, *self._context_summands(wording)], self._require(question))
        self.keys = self._sum.keys
        self._bits = self._as_bits(Summand(term.query, term.frequency) for term in self.tracked)
        self._context_bits = self._as_bits(self._in_context(term.text) for term in self.tracked)

    def _as_bits(self, summands: Iterable[Summand]) -> TermSum:
        """Returns a sum whose score is a bit mask of the summands that an entry matches."""
        bits = []
        for bit, each in enumerate(summands):
            bits.append(Summand(Query.const_score_query(each.query, 2**bit), each.frequency))
        return TermSum(self._reader, bits)

    def _in_context(self, text: str) -> Summand:
        return Summand(self._reader.term(text, CONTEXT), self._reader.frequency(text, CONTEXT))

    def _idf(self, frequency: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (self._reader.size - frequency + 0.5) / (frequency + 0.5))

    def _terms(self, wording: Wording) -> Iterable[Term]:
        reader = self._reader
        for text, weight in wording.terms.items():
            frequency = reader.frequency(text)
            most_matches = frequency
            query = reader.term(text)
            if not frequency and text in wording.stems:
                longer_words = reader.completions(text, _COMPLETIONS)
                if longer_words:
                    query = Query.disjunction_max_query([reader.term(word) for word in longer_words])
                    frequencies = list(map(reader.frequency, longer_words))
                    frequency = max(frequencies)
                    most_matches = sum(frequencies)
                    weight *= GUESS_WEIGHT
                    self.completed.append(text)
                else:
                    self.absent.append(text)
            if frequency or not text.startswith(WORD_MARK):  # most substrings are no words
                self.ideal += weight * self._idf(frequency)
            if frequency:
                yield Term(text, query, weight, weight * self._idf(frequency), most_matches)

    def _context_summands(self, wording: Wording) -> Iterable[Summand]:
        for text, weight in list(wording.terms.items())[:_MOST_CONTEXT_TERMS]:
            if frequency := self._reader.frequency(text, CONTEXT):
                yield Summand(Query.boost_query(self._reader.term(text, CONTEXT), weight * _HEADING_WEIGHT), frequency)

    def _require(self, question: Question) -> Query | None:
        """Confines the search to the documents that hold its phrases. Returns a query for any of those."""
        if not question.required:
            return None
        reader = self._reader
        groups = [[reader.phrase(phrase) for phrase in group] for group in question.required]
        documents: set[int] = set()
        for group in groups:
            documents |= set.intersection(*map(reader.documents_matching, group))
        self._conditions.append(reader.among("document", documents))
        return any_of(phrase for group in groups for phrase in group)

    def best(self, limit: int, subset: Subset = EVERYTHING) -> dict[int, float]:
        """Returns the BM25 scores of the best entries, best first."""
        conditions = list(self._conditions)
        if subset.without_shapes:
            conditions.append(none_of(self._reader.shaped(subset.without_shapes)))
        if subset.days:
            conditions.append(any_of(self._reader.between(first, last) for first, last in subset.days))
        if subset.without_documents:
            conditions.append(none_of(self._reader.among("document", subset.without_documents)))
        return self._sum.best(conditions, limit)

    def of_a_note(self, catalog: Catalog, document: int, limit: int) -> list[StoredEntry]:
        """Returns a note's entries, with the best matches first. An empty note has one entry without words."""
        query = any_of([self._sum.query, Query.const_score_query(Query.all_query(), _NEXT_TO_NOTHING)])
        conditions = [*self._conditions, self._reader.among("document", [document])]
        with_words = self._entries(catalog, query, conditions, limit)
        return with_words or list(catalog.entries(self._reader.search(query, conditions, 1).ids).values())

    def holding(self, catalog: Catalog, term: str, limit: int) -> list[StoredEntry]:
        """Returns entries that hold the term, if only in their headings or their note's name."""
        query = any_of([self._reader.term(term), self._reader.term(term, CONTEXT)])
        return self._entries(catalog, query, self._conditions, limit)

    def _entries(self, catalog: Catalog, query: Query, conditions: Sequence[Query], limit: int) -> list[StoredEntry]:
        """Leaves out the entries that are only markup, and those that the catalog does not confirm."""
        hits = self._reader.search(query, conditions, limit)
        keys = {entry_id: key for entry_id, key in zip(hits.ids, hits.keys, strict=True) if key}
        stored = catalog.entries(keys)
        return [stored[each] for each in keys if each in stored and stored[each].key == keys[each]]

    def inspect(self, ids: Collection[int]) -> tuple[dict[int, float], dict[int, int]]:
        """Returns the scores of these entries, and for each a bit mask of the tracked terms that it holds."""
        return self._sum.of(ids), _as_masks(self._bits.of(ids))

    def in_context(self, ids: Collection[int]) -> dict[int, int]:
        """Returns a bit mask for each entry, of the tracked terms that its headings or its note's name hold."""
        return _as_masks(self._context_bits.of(ids))
