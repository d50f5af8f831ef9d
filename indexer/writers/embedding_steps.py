"""Running the embedder over entries in small steps, and gathering the vectors into batches to be saved."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.errors import BadTextError, QmdError
from indexer.models.interface import Embedder
from indexer.models.model import Model
from indexer.monitor import Monitor
from indexer.notes.entry import embedded_text
from indexer.store.block_file import NOTHING, Block, merged
from indexer.store.catalog import Catalog, StoredEntry, document_of
from indexer.store.entry_columns import EntryColumns
from indexer.store.lance import have_unit_length
from indexer.store.masking import EntryMasker
from indexer.store.vector_records import record_skipped_keys, skipped_keys

_FIRST_SAVE_SECONDS = 1.0
_SAVE_SECONDS = 4.0
_SAVE_ROWS = 2048


class Steps(NamedTuple):
    catalog: Catalog
    embedder: Model[Embedder]
    monitor: Monitor
    mask: EntryMasker
    size: int
    """The entries of one step."""
    stop_at: float | None
    """Checked after each step."""
    pauses_for_searches: bool = False

    def batches(self, pending: EntryColumns) -> Iterator[Block]:
        """The new vectors. If the model fails or the caller cancels, those made so far come before the error."""
        unsaved: list[Block] = []
        total = len(pending.ids)
        save_at = time.monotonic() + _FIRST_SAVE_SECONDS
        for start in range(0, total, self.size):
            try:
                self.monitor.check()
                self.monitor.progress(start, total)
                block = self._embed(pending.taken(slice(start, start + self.size)))
            except QmdError:
                if unsaved:
                    yield merged(unsaved)
                raise
            if len(block.keys):
                unsaved.append(block)
            now = time.monotonic()
            is_last = start + self.size >= total or (self.stop_at is not None and now >= self.stop_at)
            if unsaved and (is_last or len(unsaved) * self.size >= _SAVE_ROWS or now > save_at):
                yield merged(unsaved)
                unsaved = []
                save_at = time.monotonic() + _SAVE_SECONDS
            if is_last:
                self.monitor.progress(total, total)
                return

    def _embed(self, entries: EntryColumns) -> Block:
        expected = dict(zip(entries.ids.tolist(), entries.keys.tolist(), strict=True))
        # An entry that an update has changed meanwhile is left to the next run.
        unchanged = [stored for stored in self.catalog.entries(expected).values() if stored.key == expected[stored.id]]
        if not unchanged:
            return NOTHING
        texts = [embedded_text(self.mask(self.catalog, stored.id, stored.entry)) for stored in unchanged]
        try:
            vectors = self.embedder.load().result().embed_documents(texts, background=self.pauses_for_searches)
        except BadTextError as error:
            if len(unchanged) == 1:
                self._skip(unchanged[0], error)
                return NOTHING
            middle = len(entries.ids) // 2
            return merged(self._embed(entries.taken(half)) for half in (slice(middle), slice(middle, None)))
        if not have_unit_length(vectors):  # stored, it would spoil every score
            raise QmdError(f"{self.embedder.spec.source} gave a vector that is zero or not a number; see `qmd doctor`")
        return Block(np.array([stored.key for stored in unchanged], np.int64), vectors)

    def _skip(self, stored: StoredEntry, error: BadTextError) -> None:
        space = self.embedder.spec.id
        record_skipped_keys(self.catalog, space, skipped_keys(self.catalog, space) | {stored.key})
        for document in self.catalog.documents_by_id([document_of(stored.id)]).values():
            place = f"{document.path}#L{stored.entry.start_line} in '{document.collection}'"
            self.monitor.notify(f"skipped {place}, so only keywords find it: {error}")
