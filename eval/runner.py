"""Asking every question of a suite under every variant."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eval import metrics
from eval.suites import Case, Workspace
from eval.variants import Variant
from indexer.errors import QmdError
from indexer.monitor import Monitor
from indexer.notes.layers import USUAL_LAYERS
from indexer.sources.collection import Collection
from indexer.sources.conventions import Conventions
from indexer.store.catalog import Catalog, Filters, open_catalog
from indexer.store.paths import IndexPaths
from indexer.writers.embed import embed
from indexer.writers.update import Recipe, update
from retrieval.best_files import best_files
from retrieval.engine import Engine
from retrieval.packer import Passage
from retrieval.passages import pack
from retrieval.question import read_question
from retrieval.request import Request

_RANKED_FILES = 5


class Answer(NamedTuple):
    case: Case
    passages: list[Passage]
    seconds: float
    measures: dict[str, float]
    """Empty for a question that has no answer."""
    curve: dict[int, float]
    """Evidence recall at each budget."""

    @property
    def tokens(self) -> int:
        return sum(passage.tokens for passage in self.passages)


def curve_budgets(budget: int) -> list[int]:
    return sorted({150, 300, 600, 900, 1800, budget})


def build_engine(workspace: Path, variant: Variant, conventions: Conventions, cache: Path, monitor: Monitor) -> Engine:
    """Variants share an index unless they cut entries differently, and vectors unless their model differs too."""
    name = f"{workspace.name}-{hashlib.sha256(bytes(workspace)).hexdigest()[:8]}"
    entry_tokens = variant.settings.entry_tokens
    paths = IndexPaths(cache / name / f"entries-{entry_tokens}.sqlite")
    collection = Collection("w", str(workspace), conventions)
    for tally in update(paths, lambda: [collection], Recipe(entry_tokens), monitor) or []:
        for problem in tally.problems:
            monitor.notify(problem)
    embedder = variant.models.embedder
    reranker = variant.models.reranker
    if variant.mode != "keyword":
        embedder.prepare(monitor)
        embed(paths, embedder, monitor._replace(notify=lambda _: None))
    if variant.rerank:
        reranker.prepare(monitor)
    return Engine(paths, embedder, reranker, variant.settings, conventions.precedence)


def _answer(engine: Engine, catalog: Catalog, variant: Variant, case: Case, budget: int) -> Answer:
    started = time.perf_counter()
    question = read_question(case.question, case.now, syntax=variant.mode == "keyword")
    request = Request(question, Filters(layers=case.layers or USUAL_LAYERS), variant.mode, variant.rerank)
    ranking = engine.rank(catalog, request)
    passages = pack(ranking, variant.settings, variant.budget or budget)
    seconds = time.perf_counter() - started
    if ranking.warnings:
        raise QmdError(f"a degraded run is not scored: {ranking.warnings[0]}")
    if not case.evidence:
        return Answer(case, passages, seconds, {}, {})

    def recall(returned: list[Passage]) -> float:
        snippets = [(each.best.document.path, each.marked(each.text)) for each in returned]
        return metrics.evidence_recall(case.evidence, snippets)

    curve = {size: recall(pack(ranking, variant.settings, size)) for size in curve_budgets(budget)}
    if variant.rerank or len(best_files(ranking)) < _RANKED_FILES:  # `query` reranks and looks further
        ranking = engine.rank(catalog, request._replace(files=_RANKED_FILES))
    files = [hit.document.path for hit in best_files(ranking)]
    measures = {"evidence": recall(passages), **metrics.file_measures(case.evidence, files)}
    return Answer(case, passages, seconds, measures, curve)


def run(
    workspaces: Sequence[Workspace],
    variants: Sequence[Variant],
    budget: int,
    conventions: Conventions,
    cache: Path,
    monitor: Monitor,
) -> dict[str, list[Answer]]:
    answers: dict[str, list[Answer]] = {variant.name: [] for variant in variants}
    total = len(variants) * sum(len(workspace.cases) for workspace in workspaces)
    for workspace in workspaces:
        for variant in variants:
            engine = build_engine(workspace.folder, variant, conventions, cache, monitor)
            with open_catalog(engine.paths.catalog) as catalog:
                _answer(engine, catalog, variant, workspace.cases[0], budget)  # loading is no part of latency
                for case in workspace.cases:
                    answers[variant.name].append(_answer(engine, catalog, variant, case, budget))
                    monitor.progress(sum(map(len, answers.values())), total)
    return answers
