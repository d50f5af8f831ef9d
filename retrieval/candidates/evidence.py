"""What is known of the candidates for one question. The features read nothing else."""

from typing import NamedTuple

from indexer.notes.entry import Entry
from indexer.store.catalog import Document, StoredEntry
from indexer.store.transcripts import Turn
from retrieval.query.question import Question


class Match(NamedTuple):
    """How the terms of one wording match. Each mapping is by entry id."""

    scores: dict[int, float]
    """BM25, as a share of the best."""
    masks: dict[int, int]
    """A bit mask of the terms that the entry holds."""
    heading_masks: dict[int, int]
    """A bit mask of the terms that its headings and its note's name hold."""
    idfs: dict[str, float]
    """Each term's weight times its IDF, in the order of the bits."""
    strength: float
    """How much of the wording its best entry holds, from about 0 to 1."""
    known: float
    """The share of the wording that some note holds."""

    def terms_of(self, entry_id: int) -> int:
        """Returns a bit mask of the terms in the entry and its headings."""
        return self.masks.get(entry_id, 0) | self.heading_masks.get(entry_id, 0)


class Evidence(NamedTuple):
    question: Question
    candidates: list[StoredEntry]
    entries: dict[int, Entry]
    """The candidates, and other entries that were read beside them."""
    documents: dict[int, Document]
    other_files: set[int]
    """The documents that are not memory, in a collection that holds one."""
    matches: list[Match]
    """A match for each wording that has terms."""
    similarities: list[dict[int, float]]
    """Each entry's cosine with each embedded wording, in standard deviations above the mean."""
    mean_similarity: dict[int, float]
    closest: float
    """The best plain cosine."""
    repeats: dict[int, int]
    """How often a line was written, for the shapes of the status lines among the candidates."""
    entry_count: int
    turns: dict[int, Turn]
    """The message in which each entry of a conversation lies."""

    def holds_a_term(self, entry_id: int) -> bool:
        return any(entry_id in match.scores for match in self.matches)
