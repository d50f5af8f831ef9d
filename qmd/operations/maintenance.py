"""`update`, `embed`, `pull`, `cleanup` and `status`."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from indexer.errors import QmdError
from indexer.models.model import Model
from indexer.monitor import warning_fields
from indexer.store import vector_records
from indexer.store.catalog import Catalog
from indexer.support.locks import file_lock
from qmd.index import freshness
from qmd.index.opened import Index

if TYPE_CHECKING:
    from indexer.writers.embed import EmbedCounts


class HookError(QmdError):
    def __init__(self, collection: str, status: int) -> None:
        super().__init__(f"Update command of '{collection}' failed with exit code {status}; nothing was indexed")
        self.status = status if 0 < status < 256 else 1


def run_hooks(index: Index, report: Callable[[str], None], only: Sequence[str] | None = None) -> None:
    for name, each in index.config.collections.items():
        if not each.hook or (only and name not in only):
            continue
        import subprocess

        report(index.masker.mask(f"Running update command: {each.hook}"))
        try:
            done = subprocess.run(
                ["bash", "-c", each.hook], cwd=each.collection.root, env=index.environment.variables, check=False,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            )  # fmt: skip
        except OSError as error:  # most likely a missing folder, which the scan reports
            index.warn(f"cannot run the update command of '{name}': {error}", "update_failed")
            continue
        for line in index.masker.mask(done.stdout.decode(errors="replace")).splitlines():
            report(line)
        if done.returncode:
            raise HookError(name, done.returncode)


def pull(index: Index, *, refresh: bool = False) -> None:
    from qmd.index.background import failures

    index.mention_foreign_models()
    for model in index.models.both:
        model.prepare(index.monitor, refresh=refresh)
    failures.forget(index, "vectors")  # a damaged model may have been the cause


def embed(
    index: Index, collections: Sequence[str] = (), *, force: bool = False, seconds: float | None = None
) -> "EmbedCounts":
    from qmd.index.background import failures
    from qmd.index.embedding import embed_pending

    scope = index.scope(collections) if collections else ()
    index.warn_if_empty()
    index.mention_foreign_models()
    if index.read(Catalog.has_entries):
        index.models.embedder.prepare(index.monitor)
        try:
            index.models.reranker.prepare(index.monitor)
        except QmdError as error:  # vectors are worth having without it
            index.monitor.check()
            index.warn(str(error), "model_unavailable")
    stop_at = time.monotonic() + seconds if seconds else None
    with file_lock(index.paths.embed_command_lock, while_waiting=index.monitor.check):
        counts = embed_pending(index, scope, force=force, stop_at=stop_at)
    failures.forget(index, "vectors")
    return counts


def cleanup(index: Index, *, dry_run: bool = False) -> int:
    """Erases from the disk what no note needs any more. Returns how many vectors that was."""
    from indexer.writers.cleanup import erase_unused, orphan_count

    space = index.space
    if not dry_run:
        index.update()
    orphans = index.read(lambda catalog: orphan_count(catalog, space))
    if not dry_run:
        erase_unused(index.paths, space, index.monitor)
    return orphans


def collection_rows(index: Index, catalog: Catalog) -> list[dict[str, Any]]:
    summaries = catalog.collection_summaries()
    rows = []
    for name, each in index.config.collections.items():
        documents, entries, updated = summaries.get(name, (0, 0, None))
        rows.append(
            {"name": name, "path": each.collection.root, "pattern": each.collection.mask, "documents": documents,
             "entries": entries, "lastUpdated": updated or None, "includeByDefault": each.is_default}
        )  # fmt: skip
    return rows


def _model_row(model: Model[Any]) -> dict[str, Any]:
    readiness = model.readiness()
    return {"source": model.spec.source, "runtime": readiness and readiness.runtime}


def status(index: Index) -> dict[str, Any]:
    from qmd.operations import inventory  # an update has no use for it

    def work(catalog: Catalog) -> dict[str, Any]:
        embedded, pending = vector_records.counts(catalog, index.space)
        if not index.paths.vector_table(index.space).exists():
            embedded, pending = 0, embedded + pending
        surveys = freshness.warn_if_behind(index, catalog, index.collections, thorough=True)
        collections = collection_rows(index, catalog)
        for row, found in zip(collections, surveys, strict=True):
            row["sources"] = inventory.sources(index, catalog, row["name"])
            row["skipped"] = inventory.skipped(index, catalog, found)
            row |= inventory.of_transcripts(index, catalog, row["name"])
        return {
            "index": str(index.paths.catalog),
            "config": str(index.location.config),
            "bytes": index.paths.size(),
            "totalDocuments": sum(each["documents"] for each in collections),
            "totalEntries": sum(each["entries"] for each in collections),
            "vectors": embedded,
            "needsEmbedding": pending,
            "hasVectorIndex": embedded > 0,
            "collections": collections,
            "models": {model.spec.role: _model_row(model) for model in index.models.both},
            **warning_fields(index.warnings),
        }

    return index.read(work)
