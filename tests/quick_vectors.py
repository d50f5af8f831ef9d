"""An index whose vectors come from a quick stand-in for the embedder, so that a test can have thousands."""

import zlib
from concurrent.futures import Future

import numpy as np

from indexer.models.interface import Embedder, unit_length
from indexer.models.model import Model, Readiness
from indexer.models.spec import ModelSpec
from indexer.monitor import Monitor
from indexer.store import snapshots
from indexer.store.catalog import Filters, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.vectors import VectorTable
from indexer.writers.embed import embed, top_up
from retrieval.candidates.vectors import VectorSearch

DIMENSIONS = 128
EVERYTHING = Filters()
WORDS = unit_length(np.random.default_rng(0).standard_normal((8192, DIMENSIONS), np.float32))


class SumsWords(Embedder, Model):
    """As with a real model, all vectors lie near one mean."""

    location = "memory"
    spec = ModelSpec("embed", "sums-words")

    def __init__(self):
        self.texts = []

    def embed_query(self, text):
        words = WORDS[[zlib.crc32(word.encode()) % len(WORDS) for word in text.split()]]
        return unit_length(2 * WORDS[0] + unit_length(words.sum(axis=0)))

    def _embed_pieces(self, texts, *, background):
        self.texts += texts
        return np.stack([self.embed_query(text) for text in texts])

    def _fits(self, text):
        return True

    def readiness(self):
        return Readiness("python", "")

    def prepare(self, monitor, *, refresh=False):
        pass

    def load(self):
        loaded = Future()
        loaded.set_result(self)
        return loaded


class Vectors:
    def __init__(self, box):
        self.box = box
        self.paths = IndexPaths(box.catalog)
        self.model = SumsWords()
        self.table = VectorTable(self.paths.vectors, self.model.spec.id)
        self.notices = []

    def embed(self, notes=None, **options):
        self.box.index(notes or {})
        return embed(self.paths, self.model, Monitor(notify=self.notices.append), **options)

    def top_up(self, notes):
        self.box.index(notes)
        top_up(self.paths, self.model, Monitor(), 60)

    def file(self, suffix):
        return self.paths.vectors / f"{self.table.space}.{suffix}"

    def snapshot(self):
        return snapshots.snapshot(self.paths.vectors, self.table.space)

    def forget(self):
        """As in a new process."""
        snapshots._snapshots.pop((self.paths.vectors, self.table.space), None)

    def search(self, question, filters=EVERYTHING, barred=(), **options):
        with open_catalog(self.paths.catalog) as catalog:
            return VectorSearch(self.snapshot(), catalog, self.model.embed_query(question), filters, barred, **options)

    def best(self, question, limit=1):
        """The texts."""
        ids = self.search(question).best(limit)
        with open_catalog(self.paths.catalog) as catalog:
            found = catalog.entries(ids)
        return [found[entry_id].entry.text.strip("- \n") for entry_id in ids]
