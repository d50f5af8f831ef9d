"""Vectors for the large corpora, made from the year's, since embedding a million entries would take hours."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.models.interface import Floats, unit_length
from indexer.store.block_file import merged
from indexer.store.catalog import Catalog, Filters, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.snapshots import snapshot
from indexer.store.vectors import VectorTable
from retrieval.candidates.vectors import VectorSearch

_BATCH_ROWS = 50_000
_NEAREST = 20


def add_vectors(paths: IndexPaths, year_paths: IndexPaths, space: str) -> None:
    """Each entry gets the vector of the line that it was made from, moved as far as real neighbours lie apart."""
    real_keys, real = merged(VectorTable(year_paths.vectors, space).blocks())
    row_of_key = {key: row for row, key in enumerate(real_keys.tolist())}
    with open_catalog(year_paths.catalog) as catalog:
        row_of_line = {line: row_of_key[key] for key, line in _lines(catalog)}
    rng = np.random.default_rng(0)
    with open_catalog(paths.catalog) as catalog:
        sources = {key: row_of_line.get(line, key % len(real)) for key, line in _lines(catalog)}
    keys = np.fromiter(sources, np.int64)
    rows = np.fromiter(sources.values(), np.int64)
    steps = _steps_to_neighbours(real)
    table = VectorTable(paths.vectors, space)
    for start in range(0, len(keys), _BATCH_ROWS):
        batch = slice(start, start + _BATCH_ROWS)
        first, second = rng.integers(len(steps), size=(2, len(rows[batch])))
        noise = (steps[first] - steps[second]) * np.float32(0.5**0.5)
        table.add(keys[batch], unit_length(real[rows[batch]] + noise))


def _lines(catalog: Catalog) -> list[tuple[int, tuple[str, int]]]:
    """Each entry's key, with what its copies share: the note's name without the year, and the line's number."""
    found = []
    for document in catalog.documents():
        name = re.sub(r"^\d{4}", "", Path(document.path).name)
        found += [(each.key, (name, each.entry.start_line)) for each in catalog.entries_of(document.id) if each.key]
    return found


def _steps_to_neighbours(real: Floats) -> Floats:
    """The step from each vector to its nearest neighbour. Noise made of these is shaped like real variation."""
    cosines = real @ real.T
    np.fill_diagonal(cosines, -1)
    steps: Floats = real[cosines.argmax(axis=1)] - real
    return steps


def index_recall(paths: IndexPaths, space: str, questions: Sequence[Floats]) -> float:
    """The share of an exact scan's 20 best vectors that are among the 20 best of the product's search."""
    shares = []
    with open_catalog(paths.catalog) as catalog:
        for question, exact in zip(questions, _exact_tops(VectorTable(paths.vectors, space), questions), strict=True):
            search = VectorSearch(snapshot(paths.vectors, space), catalog, question, Filters(), ())
            best = search.best(2 * _NEAREST)  # entries may share a vector
            stored = catalog.entries(best)
            found = list(dict.fromkeys(stored[entry_id].key for entry_id in best))[:_NEAREST]
            shares.append(len(exact.intersection(found)) / len(exact))
    return float(np.mean(shares))


def _exact_tops(table: VectorTable, questions: Sequence[Floats]) -> list[set[int]]:
    """Each question's best keys, by the cosine of mean-centred vectors, as the product scores them."""
    keys = table.keys()
    mean = np.sum([vectors.sum(axis=0) for _, vectors in table.blocks()], axis=0) / len(keys)
    centred_questions = (np.stack(questions) - mean).T
    scores = np.concatenate([unit_length(vectors - mean) @ centred_questions for _, vectors in table.blocks()])
    return [set(keys[np.argsort(column)[-_NEAREST:]].tolist()) for column in scores.T]
