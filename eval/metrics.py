"""The measures of one answer, and the comparison of two settings."""

import re
from collections.abc import Sequence
from statistics import fmean

import ir_measures
from scipy import stats

from eval.suites import Label

FILE_MEASURES = {
    "hit@1": ir_measures.Success @ 1,
    "recall@5": ir_measures.R @ 5,
    "recall@10": ir_measures.R @ 10,
    "mrr": ir_measures.RR,
    "ndcg@10": ir_measures.nDCG @ 10,
}
_SHORTEST_PIECE = 12


def evidence_recall(evidence: Sequence[Label], snippets: Sequence[tuple[str, str]]) -> float:
    """The share of the evidence lines' characters among the (path, snippet) pairs; for a span, whether it is there."""
    return fmean(_share_returned(label, [text for path, text in snippets if path == label.path]) for label in evidence)


def _share_returned(label: Label, snippets: list[str]) -> float:
    lines = [line for snippet in snippets for line in snippet.split("\n")]
    pieces = {piece.strip() for line in lines for piece in (line, *re.split("[…•]+", line))}
    # A short piece could stand in the line by chance.
    found = [piece for piece in pieces if len(piece) >= min(len(label.text), _SHORTEST_PIECE) and piece in label.text]
    if label.span is not None:
        return float(any(label.span in piece for piece in found))
    returned: set[int] = set()
    for piece in found:
        start = label.text.index(piece)
        returned.update(range(start, start + len(piece)))
    return len(returned) / len(label.text)


def file_measures(evidence: Sequence[Label], paths: Sequence[str]) -> dict[str, float]:
    judgements = {"q": {label.path: 1 for label in evidence}}
    run = {"q": {path: float(-rank) for rank, path in enumerate(paths)}}
    values = ir_measures.calc_aggregate(list(FILE_MEASURES.values()), judgements, run) if paths else {}
    return {name: float(values.get(measure, 0.0)) for name, measure in FILE_MEASURES.items()}


def paired_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float] | None:
    """The mean of `second - first` and its 95% t interval. None with fewer than two pairs."""
    differences = [after - before for before, after in zip(first, second, strict=True)]
    if len(differences) < 2:
        return None
    mean = fmean(differences)
    margin = float(stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences))
    return mean, mean - margin, mean + margin
