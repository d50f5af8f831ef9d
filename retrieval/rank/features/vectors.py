"""Features of the similarity between an entry's vector and the question's."""

from retrieval.rank.columns import Candidates, Column, as_shares, feature, mean, scaled
from retrieval.rank.features.keywords import coverage, keyword


def _own_similarity(candidates: Candidates) -> Column:
    """An entry that has no vector yet is credited as its keywords suggest."""
    scores = candidates.similarity()
    best = max(scores, default=0.0)
    embedded = candidates.evidence.mean_similarity
    rows = zip(candidates.ids, scores, candidates[keyword], strict=True)
    return [score if entry_id in embedded else best * matched for entry_id, score, matched in rows]


def _share_of_similarity(candidates: Candidates) -> Column:
    """Below the mean counts as nothing: in a memory of two entries, one always is."""
    return as_shares([max(score, 0.0) for score in candidates[_own_similarity]])


@feature
def vector(candidates: Candidates) -> Column:
    return scaled(candidates[_share_of_similarity], 1 - candidates.story)


def on_the_subject(candidates: Candidates) -> Column:
    """The closeness to the question by words or by meaning, as a share of the best."""
    return list(map(max, candidates[coverage], candidates[_share_of_similarity]))


@feature
def vector_alone(candidates: Candidates) -> Column:
    """Similarity again, to the extent that the keywords match poorly."""
    return scaled(candidates[_own_similarity], 1 - candidates.trust)


@feature
def vector_neighbours(candidates: Candidates) -> Column:
    return mean([[max(value, 0.0) for value in candidates.similarity(step)] for step in (-1, 1)])


@feature
def vector_section(candidates: Candidates) -> Column:
    """The best similarity under the entry's heading."""
    sections = [
        (note, entry.headings, entry.day) for note, entry in zip(candidates.notes, candidates.entries, strict=True)
    ]
    best = dict(sorted(zip(sections, candidates[_own_similarity], strict=True), key=lambda pair: pair[1]))
    return [best[section] for section in sections]
