"""Rules of order that the docs promise and no suite measures. `weights.json` has their numbers."""

import math
from collections.abc import Callable, Sequence
from datetime import date

from indexer.notes.corrected import has_the_mark
from indexer.notes.layers import precedence_rank
from retrieval.hits import NARROW_LEAD, Hit, in_order
from retrieval.rank.columns import Candidates
from retrieval.rank.features.keywords import own_coverage
from retrieval.rank.features.vectors import vector
from retrieval.rank.weights import TUNED

_TIE_BREAK_SCALE = 1e6


def _put_ahead(hits: list[Hit], name: str, gap: float, standing: Callable[[Hit], int]) -> list[Hit]:
    """Lifts the hits that have a standing and lie within `gap` of the best. The highest standing leads."""
    lifted = []
    for hit in hits:
        behind = hits[0].relevance - hit.relevance
        steps = standing(hit) if behind < gap else 0
        lifted.append(hit.plus(name, behind * (1 - 1 / _TIE_BREAK_SCALE) + NARROW_LEAD * steps) if steps else hit)
    return in_order(lifted)


def holds_first(hits: list[Hit], precedence: Sequence[str]) -> list[Hit]:
    """`precedence` lists the notes that lead, in their order."""
    return _put_ahead(
        hits,
        "precedence",
        TUNED.precedence,
        lambda hit: len(precedence) - precedence_rank(precedence, hit.document.path),
    )


def corrections_first(hits: list[Hit], candidates: Candidates) -> list[Hit]:
    """A fact that was corrected on purpose leads the older notes, which often repeat its old value."""
    if not candidates.wants_the_newest or not any(has_the_mark(hit.entry.text) for hit in hits):
        return hits
    closeness = dict(zip(candidates.ids, map(max, candidates[own_coverage], candidates[vector]), strict=True))
    since = hits[0].entry.day or date.min

    def is_the_correction(hit: Hit) -> bool:
        is_on_the_subject = closeness.get(hit.id, 0.0) >= TUNED.corrected_subject
        return has_the_mark(hit.entry.text) and is_on_the_subject and (hit.entry.day or date.min) >= since

    return _put_ahead(hits, "corrected", TUNED.corrected, is_the_correction)


def files_judged_whole(hits: list[Hit]) -> list[Hit]:
    """A file's best entry gains from its next best. In a long page, the evidence is spread over several."""
    of_files: dict[int, list[Hit]] = {}
    for hit in hits:
        of_files.setdefault(hit.document.id, []).append(hit)
    judged = []
    for best, *others in of_files.values():
        odds = sum(math.exp(hit.relevance - best.relevance) for hit in others[: TUNED.file_entries])
        judged += [best.plus("file", math.log1p(odds)), *others]
    return in_order(judged)
