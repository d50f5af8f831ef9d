"""The engine knows its models only through `Model`, so a new back end needs no change to it."""

from datetime import date

import numpy as np
import pytest

from indexer.models.interface import Embedder, Reranker, unit_length
from indexer.monitor import Monitor
from indexer.store.catalog import open_catalog
from indexer.store.paths import IndexPaths
from indexer.writers.embed import embed
from retrieval.engine import Engine
from retrieval.query.question import read_question
from retrieval.query.request import Request
from retrieval.settings import Settings
from tests.retrieval.in_memory import InMemory


class CountsLetters(Embedder):
    def embed_query(self, text):
        return unit_length(np.array([text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"], np.float32))

    def _embed_pieces(self, texts, *, background):
        return np.stack([self.embed_query(text) for text in texts])

    def _fits(self, text):
        return True


class LikesZebras(Reranker):
    def score(self, question, passages):
        return np.array([100.0 * ("zebra" in passage) for passage in passages], np.float32)


@pytest.mark.slow
def test_the_engine_ranks_with_the_models_that_it_is_given(box):
    box.index({"a.md": "silent", "b.md": "zebra", "c.md": "quick fox"})
    paths = IndexPaths(box.catalog)
    engine = Engine(paths, InMemory("embed", CountsLetters()), InMemory("rerank", LikesZebras()), Settings(), ())
    assert embed(paths, engine.embedder, Monitor()) == (3, 0, 0)
    request = Request(read_question("listen", date(2026, 1, 1)))
    with open_catalog(paths.catalog) as catalog:
        by_vectors = engine.rank(catalog, request._replace(rerank=False))
        reranked = engine.rank(catalog, request)
    assert by_vectors.hits[0].entry.text == "silent"
    assert reranked.hits[0].entry.text == "zebra"
    assert by_vectors.warnings == reranked.warnings == []
    assert reranked.signals.sources == "other_models"  # the scale of an unknown model's scores says nothing
