"""A run's figures, as the JSON from which the table and the page are drawn."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

from eval.measures import FILE_MEASURES, REPLY_SHARES, REPLY_SIZES
from eval.runner import Answer
from indexer.sources.decode import decode

_COMPARED = ("evidence", *FILE_MEASURES, "complete")
_MEASURES = ("evidence", *FILE_MEASURES, *REPLY_SHARES, *REPLY_SIZES)
_WORST = 10

Mask = Callable[[str, str], str]
"""Takes a passage and its whole note, and gives the passage without secrets."""


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _values(answers: Sequence[Answer], measure: str) -> list[float]:
    return [answer.measures[measure] for answer in answers if measure in answer.measures]


def paired_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float] | None:
    """The mean of `second - first` and its 95% t interval. None with fewer than two pairs."""
    differences = [after - before for before, after in zip(first, second, strict=True)]
    if len(differences) < 2:
        return None
    mean = fmean(differences)
    margin = float(stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences))
    return mean, mean - margin, mean + margin


def _differences(answers: Sequence[Answer], baseline: Sequence[Answer]) -> dict[str, dict[str, float]]:
    differences = {}
    for measure in _COMPARED:
        interval = paired_interval(_values(baseline, measure), _values(answers, measure))
        if interval:
            differences[measure] = dict(zip(("mean", "low", "high"), interval, strict=True))
    return differences


def _figures(answers: Sequence[Answer], baseline: Sequence[Answer] | None) -> dict[str, Any]:
    p50, p95 = np.percentile([answer.seconds * 1000 for answer in answers], [50, 95]).tolist()
    return {
        "questions": len(answers),
        **{measure: _mean(_values(answers, measure)) for measure in _MEASURES},
        "tokens": _mean([answer.tokens for answer in answers if answer.case.evidence]),
        "tokensUnanswerable": _mean([answer.tokens for answer in answers if not answer.case.evidence]),
        "p50Ms": p50,
        "p95Ms": p95,
        "difference": _differences(answers, baseline) if baseline else {},
    }


def _quoted(answer: Answer, path: str, line: int, text: str, mask: Mask) -> dict[str, Any]:
    whole = decode((answer.case.folder / path).read_bytes()).text
    return {"path": path, "line": line, "text": mask(text, whole)}


def _miss(answer: Answer, mask: Mask) -> dict[str, Any]:
    return {
        "id": answer.case.id,
        "question": answer.case.question,
        "evidence": answer.measures["evidence"],
        "wanted": [_quoted(answer, each.path, each.line, each.text, mask) for each in answer.case.evidence[:4]],
        "returned": [
            _quoted(answer, each.best.document.path, each.start_line, each.text, mask) for each in answer.passages[:3]
        ],
    }


def summarise(suite: str, budget: int, runs: Mapping[str, list[Answer]], mask: Mask) -> dict[str, Any]:
    """Differences are against the first setting, paired by question."""
    first = next(iter(runs.values()))
    types = sorted({answer.case.type for answer in first})
    settings = []
    for name, answers in runs.items():
        baseline = None if answers is first else first
        answerable = [answer for answer in answers if answer.case.evidence]
        budgets = sorted(answerable[0].curve) if answerable else []
        worst = sorted(
            (each for each in answerable if each.measures["evidence"] < 1),
            key=lambda each: (each.measures["evidence"], each.measures.get("mrr", 0.0)),
        )
        settings.append(
            {
                "name": name,
                "overall": _figures(answers, baseline),
                "byType": {
                    kind: _figures(_of_type(answers, kind), baseline and _of_type(baseline, kind)) for kind in types
                },
                "curve": [
                    {"budget": size, "evidence": fmean(answer.curve[size] for answer in answerable)} for size in budgets
                ],
                "worstMisses": [_miss(answer, mask) for answer in worst[:_WORST]],
            }
        )
    return {"suite": suite, "budget": budget, "settings": settings}


def _of_type(answers: Sequence[Answer], kind: str) -> list[Answer]:
    return [answer for answer in answers if answer.case.type == kind]
