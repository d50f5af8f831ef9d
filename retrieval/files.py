"""Hits as the search commands give them: the best files, or the best places in them."""

import math
from collections import defaultdict

from retrieval.engine import Ranking
from retrieval.ranking import Hit

_SHARPNESS = 1.5
_ENTRIES_A_FILE = 4


def matching(ranking: Ranking) -> list[Hit]:
    """A keyword search shows only entries that hold a word, not those that stand beside one."""
    evidence = ranking.evidence
    if evidence.vector is not None or evidence.question.is_only_a_date:
        return ranking.hits
    return [hit for hit in ranking.hits if hit.id in evidence.keyword]


def best_files(ranking: Ranking) -> list[Hit]:
    """Each file's best hit, with the relevance of the file's best few together."""
    relevances: dict[int, list[float]] = defaultdict(list)
    for hit in ranking.hits:
        relevances[hit.document.id].append(hit.relevance)
    shown = {hit.document.id: hit for hit in reversed(matching(ranking))}
    files = []
    for document_id, hit in shown.items():
        best, *others = relevances[document_id][:_ENTRIES_A_FILE]
        together = best + math.log(1 + sum(math.exp(_SHARPNESS * (other - best)) for other in others)) / _SHARPNESS
        files.append(hit.plus("rest_of_file", together - hit.relevance))
    return sorted(files, key=lambda hit: (-hit.relevance, hit.document.path, hit.document.collection))
