"""Making the vectors that an index lacks, for `qmd embed` and for the background job."""

from typing import TYPE_CHECKING

from indexer.store.catalog import Catalog
from qmd.index.opened import Index

if TYPE_CHECKING:
    from indexer.writers.embed import EmbedCounts


def embed_pending(
    index: Index, scope: tuple[str, ...] = (), *, force: bool = False, stop_at: float | None = None
) -> "EmbedCounts":
    """Embeds the entries of `scope`, or of all collections, that lack a vector. Fetches no model."""
    from indexer.writers import embed as embedding

    def run() -> "EmbedCounts":
        own = scope
        if index.models.embedder.spec.server and not scope:  # a server is sent nothing that this caller may not see
            is_shared = any(map(index.found.belongs_to_another, index.read(Catalog.collection_names)))
            if is_shared and force:  # no vector of the old model may stay
                index.update((), spare_others=False)
            own = tuple(index.collections) if is_shared and not force else ()
        return embedding.embed(
            index.paths,
            index.models.embedder,
            index.monitor,
            collections=own,
            force=force,
            stop_at=stop_at,
            mask=index.mask_for("embed"),
            is_memory=index.is_memory,
        )

    return index.with_repair(run)
