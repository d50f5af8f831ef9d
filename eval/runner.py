"""Asks every question of a suite under every variant."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from eval.engines import Indexing, build_engine
from eval.measures import evidence_in, file_measures, reply_measures
from eval.suites import Case, Workspace
from eval.variants import Variant
from indexer.errors import QmdError
from indexer.monitor import Monitor, code_of
from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog, Filters, open_catalog
from retrieval.engine import Engine
from retrieval.query.question import read_question, with_wordings
from retrieval.query.request import Request, read_for
from retrieval.rank.ranking import Ranking
from retrieval.reply.compose import reply_to
from retrieval.reply.files import best_files
from retrieval.reply.packer import Passage

_RANKED_FILES = 5


class Answer(NamedTuple):
    case: Case
    passages: list[Passage]
    seconds: float
    measures: dict[str, float]
    """The measures that apply to the question."""
    curve: dict[int, float]
    """Evidence recall at each budget."""

    @property
    def tokens(self) -> int:
        return sum(passage.tokens for passage in self.passages)


def curve_budgets(budget: int) -> list[int]:
    return sorted({150, 300, 600, 900, 1800, budget})


def _rank(engine: Engine, catalog: Catalog, request: Request) -> Ranking:
    ranking = engine.rank(catalog, request)
    for warning in ranking.warnings:
        if code_of(warning) != "respelled":
            raise QmdError(f"a degraded run is not scored: {warning}")
    return ranking


def passage_request(variant: Variant, case: Case) -> Request:
    """Makes the request as `memory_search` does."""
    question = with_wordings(read_question(case.question, case.now), case.also if variant.also else ())
    filters = Filters(layers=case.layers or USUAL_LAYERS)
    return Request(question, filters, variant.mode, variant.rerank, for_passages=True)


def _file_request(variant: Variant, case: Case) -> Request:
    """Makes the request as `query`, `vsearch` and `search` do."""
    question = read_for(variant.mode, case.question, case.now)
    return Request(question, Filters(layers=case.layers), variant.mode, variant.rerank, files=_RANKED_FILES)


def _answer(engine: Engine, catalog: Catalog, variant: Variant, case: Case, budget: int, *, with_files: bool) -> Answer:
    own_budget = variant.budget or budget
    started = time.perf_counter()
    ranking = _rank(engine, catalog, passage_request(variant, case))
    reply = reply_to(ranking, variant.settings, own_budget)
    seconds = time.perf_counter() - started
    measures = reply_measures(case, reply, own_budget)
    if not case.evidence:
        return Answer(case, reply.passages, seconds, measures, {})
    curve = dict.fromkeys(curve_budgets(budget), measures["evidence"])
    for size in curve.keys() - {own_budget}:
        curve[size] = evidence_in(reply_to(ranking, variant.settings, size), case)
    if with_files:
        files = best_files(_rank(engine, catalog, _file_request(variant, case)))
        measures |= file_measures(case.evidence, [hit.document.path for hit in files])
    return Answer(case, reply.passages, seconds, measures, curve)


def run(
    workspaces: Sequence[Workspace],
    variants: Sequence[Variant],
    budget: int,
    indexing: Indexing,
    monitor: Monitor,
    *,
    with_files: bool = True,
) -> dict[str, list[Answer]]:
    answers: dict[str, list[Answer]] = {variant.name: [] for variant in variants}
    total = len(variants) * sum(len(workspace.cases) for workspace in workspaces)
    for workspace in workspaces:
        for variant in variants:
            engine = build_engine(workspace.folder, variant, indexing, monitor)
            with open_catalog(engine.paths.catalog) as catalog:
                _rank(engine, catalog, passage_request(variant, workspace.cases[0]))  # loading is no part of latency
                for case in workspace.cases:
                    answer = _answer(engine, catalog, variant, case, budget, with_files=with_files)
                    answers[variant.name].append(answer)
                    monitor.progress(sum(map(len, answers.values())), total)
    return answers
