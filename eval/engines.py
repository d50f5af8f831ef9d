"""The index and the engine with which a variant searches a workspace."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from eval.suites import CONVERSATIONS, conversations_in
from eval.variants import Variant
from indexer.models.model import Model
from indexer.models.server.session import Session
from indexer.monitor import Monitor
from indexer.notes.layers import is_memory
from indexer.sources.collection import Collection
from indexer.sources.conventions import Conventions
from indexer.store.catalog import Document
from indexer.store.masking import EntryMasker, as_written
from indexer.store.paths import IndexPaths
from indexer.writers.embed import embed
from indexer.writers.reading import Recipe
from indexer.writers.reuse import reuse_vectors
from indexer.writers.update import update
from retrieval.engine import Engine


class Indexing(NamedTuple):
    conventions: Conventions
    cache: Path
    donors_of: Callable[[Path], Sequence[IndexPaths]]
    """The indexes that may already hold a workspace's vectors."""
    mask: EntryMasker
    """Hides an entry's secrets from a model on a server."""

    def mask_for(self, model: Model[Any]) -> EntryMasker:
        return self.mask if model.spec.server else as_written


def build_engine(workspace: Path, variant: Variant, indexing: Indexing, monitor: Monitor) -> Engine:
    """Variants share an index unless they cut entries differently, and vectors unless their model differs too."""
    name = f"{workspace.name}-{hashlib.sha256(bytes(workspace)).hexdigest()[:8]}"
    entry_tokens = variant.settings.entry_tokens
    paths = IndexPaths(indexing.cache / name / f"entries-{entry_tokens}.sqlite")
    conventions = indexing.conventions
    collection = Collection("w", str(workspace), conventions)
    collections = [collection]
    if conversations_in(workspace):
        pattern = f"{CONVERSATIONS}/**"
        collections = [
            collection._replace(ignore=(pattern,)),
            collection._replace(name="c", mask=pattern, transcripts=True),
        ]
    for tally in update(paths, lambda: collections, Recipe(entry_tokens), monitor) or []:
        for problem in tally.problems:
            monitor.notify(problem)
    models = variant.models
    if models.session:
        models = models._replace(session=Session(models.session.mask, paths.vector_table, monitor, stop_at=None))
    embedder = models.embedder
    reranker = models.reranker
    if variant.mode != "keyword":
        embedder.prepare(monitor)
        reuse_vectors(paths, embedder.spec.id, indexing.donors_of(workspace), monitor)
        embed(paths, embedder, monitor._replace(notify=lambda _: None), mask=indexing.mask_for(embedder))
    if variant.rerank:
        reranker.prepare(monitor)

    def holds_memory(document: Document) -> bool:
        return is_memory(collection, document.path, {})

    mask = indexing.mask_for(reranker)
    return Engine(paths, embedder, reranker, variant.settings, conventions.precedence, holds_memory, mask)
