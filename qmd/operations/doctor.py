"""`qmd doctor`: checking the config, the models and the index, without changing anything."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.local.loader import gpu_driver_is_present
from indexer.models.model import Model
from indexer.models.spec import DEFAULT_MODELS
from indexer.store import vector_records
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.lexical_folder import verify_checksums
from indexer.store.schema import UnbuiltIndexError
from indexer.support.cores import core_count
from indexer.writers import repair
from indexer.writers.survey import survey
from qmd.index.opened import Index


class Finding(NamedTuple):
    subject: str
    detail: str
    mark: str = "✓"

    @property
    def is_damage(self) -> bool:
        return self.mark == "✗"


def _advice(subject: str, detail: str) -> Finding:
    return Finding(subject, detail, "⚠")


def _damage(subject: str, problem: object, command: str = "") -> Finding:
    return Finding(subject, f"{problem}. Next: `{command}`" if command else str(problem), "✗")


def examine(open_index: Callable[[], Index]) -> Iterator[Finding]:
    yield Finding("SQLite runtime", sqlite3.sqlite_version)
    try:
        index = open_index()
    except QmdError as error:
        yield _damage("index config", error)
        return
    count = len(index.collections)
    if count:
        noun = "collection" if count == 1 else "collections"
        yield Finding("index config", f"{count} {noun} configured in {index.location.config}")
    else:
        yield _advice("index config", "no collections configured. Next: `qmd init` or `qmd collection add .`")
    yield from _models(index)
    try:
        with open_catalog(index.paths.catalog) as catalog:
            problem = catalog.damage()
            if problem:
                raise DamagedIndexError(f"{index.paths.catalog} is damaged ({problem})")
            yield Finding("catalog", f"{index.paths.catalog}, {catalog.entry_count()} entries")
            yield _keyword_index(index, catalog)
            yield _vectors(index, catalog)
            yield from _files(index, catalog)
    except UnbuiltIndexError as error:
        yield _advice("catalog", f"missing: {error}. Next: `qmd update`")
    except DamagedIndexError as error:
        yield _damage("catalog", error, "qmd update --rebuild")
    except QmdError as error:
        yield _damage("catalog", error)


def _models(index: Index) -> Iterator[Finding]:
    index.mention_foreign_models()
    host = index.models.host
    for model in index.models.both:
        if model.spec.server:
            yield from _server(model)
        else:
            yield from _model(model)
    if host.allow_gpu and gpu_driver_is_present():
        yield Finding("device mode", "GPU, if torch was built for CUDA")
    else:
        yield Finding("device mode", f"CPU, {core_count()} threads")


def _model(model: Model[Any]) -> Iterator[Finding]:
    source = model.spec.source
    problem = model.damage()
    if problem:
        remedy = "`qmd pull --refresh`"
        if model.spec.role == "embed":
            remedy += ", then `qmd embed -f` to replace the vectors that it may have made"
        yield _damage("model cache", f"{source} is damaged ({problem}). Next: {remedy}")
        return
    readiness = model.readiness()
    if not readiness:
        yield _advice("model cache", f"{source} is not prepared in {model.location}. Next: `qmd pull`")
        return
    yield Finding("model cache", f"{source} runs on {readiness.runtime} ({readiness.detail})")
    if model.answering_score() is None:
        yield _uncalibrated(source, "the default models, and for copies of them")


def _server(model: Model[Any]) -> Iterator[Finding]:
    from indexer.models import probe

    role, name, _ = model.spec
    subject = f"{role} server"
    problem = model.damage()
    if problem:
        yield _damage(subject, problem)
        return
    try:
        runner = model.load().result()
        finds_the_answers = probe.finds_the_answers(runner)
    except QmdError as error:
        yield _damage(subject, error)
        return
    if finds_the_answers:
        yield Finding(subject, f"{model.location} answers with {name}")
    else:
        yield _advice(subject, f"{model.location} answers, but {name} ranks a probe wrongly. Check how it is served")
    is_the_default = probe.answers_as_the_default(role, runner)
    if model.spec.names_the_default and not is_the_default:
        yield _advice("calibration", f"{name} does not score as the default of that name. Serve it under another")
    elif not model.spec.names_the_default:
        default = DEFAULT_MODELS[role]
        yield _uncalibrated(name, f"{default}, if the server has it under that name")


def _uncalibrated(source: str, known_for: str) -> Finding:
    return _advice(
        "calibration",
        f"the scale of {source}'s scores is not known, so `memory_search` can less often tell that the memory "
        f"holds no answer. It is known for {known_for}",
    )


def _keyword_index(index: Index, catalog: Catalog) -> Finding:
    try:
        verify_checksums(index.paths.lexical, everything=True)
        repair.check_lexical(index.paths, catalog)
    except DamagedIndexError as error:
        return _damage("keyword index", error, "qmd update --rebuild")
    except QmdError as error:
        return _damage("keyword index", error)
    if catalog.dirty():
        return _advice("keyword index", "an update is running, or was stopped half-way. Next: `qmd update`")
    return Finding("keyword index", "whole, and in step with the catalog")


def _vectors(index: Index, catalog: Catalog) -> Finding:
    from indexer.store.vectors import VectorTable

    space = index.space
    try:
        stored = set(VectorTable(index.paths.vectors, space).keys().tolist())
    except DamagedIndexError as error:
        return _damage("vectors", error, "qmd embed")
    except QmdError as error:
        return _damage("vectors", error)
    lost = len(set(vector_records.recorded_keys(catalog, space)) - stored)
    if lost:
        return _damage("vectors", f"{lost} are missing from {index.paths.vectors}", "qmd embed")
    pending = len({key for _, key, *_ in catalog.entry_keys()} - stored)
    if pending:
        return _advice("embedding freshness", f"{pending} entries need embeddings. Next: `qmd embed`")
    return Finding("embedding freshness", f"all entries have a vector ({len(stored)})")


def _files(index: Index, catalog: Catalog) -> Iterator[Finding]:
    for name, collection in index.collections.items():
        found = survey(catalog, collection, index.recipe.names())
        subject = f"collection {name}"
        yield from (_advice(subject, problem) for problem in found.problems)
        behind = found.behind
        if found.error:
            yield _damage(subject, found.error)
        elif behind:
            yield _advice(subject, f"the index is behind by {behind} files. Next: `qmd update`")
        else:
            yield Finding(subject, f"{found.unchanged} files, all current")
