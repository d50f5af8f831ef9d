"""Status lines, which come again and again with other numbers. One of a kind stands for the rest."""

from collections import defaultdict

from retrieval.candidates.pool import Evidence
from retrieval.hits import Hit

_KEPT_FOR_A_NAMED_TIME = 3


def fold(hits: list[Hit], evidence: Evidence) -> list[Hit]:
    """Of each kind, the newest that matches the question as well as the best does. It takes the best one's place."""
    shapes = {each.id: each.shape for each in evidence.candidates if each.shape in evidence.repeats}
    kinds: defaultdict[int, list[Hit]] = defaultdict(list)
    for hit in hits:
        if hit.id in shapes:
            kinds[shapes[hit.id]].append(hit)
    kept: dict[int, Hit] = {}
    for shape, alike in kinds.items():
        best = alike[0]
        if evidence.question.spans:  # the same words at another time are another event
            kept |= {hit.id: hit for hit in alike[:_KEPT_FOR_A_NAMED_TIME]}
            continue
        wanted = evidence.masks.get(best.id, 0)
        as_good = [hit for hit in alike if evidence.masks.get(hit.id, 0) & wanted == wanted]
        newest = max(as_good, key=lambda hit: (hit.entry.day, hit.entry.time or "", hit.id))
        kept[best.id] = newest.plus("newer", best.relevance - newest.relevance)._replace(
            repeats=evidence.repeats[shape]
        )
    return [kept.get(hit.id, hit) for hit in hits if hit.id in kept or hit.id not in shapes]
