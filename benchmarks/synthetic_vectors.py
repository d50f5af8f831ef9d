"""A million entries for the speed benchmark. Embedding them would take hours, so their vectors are made up."""

import random
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from indexer.models.interface import Floats, unit_length
from indexer.notes.parse import parse_note
from indexer.store.catalog import Catalog, Filters, open_catalog
from indexer.store.paths import IndexPaths
from indexer.store.snapshots import snapshot
from indexer.store.vectors import VectorTable
from retrieval.candidates.vectors import VectorSearch

_YEARS = 25
_BORROWED_CHARS = 8
_BATCH_ROWS = 50_000
_NEAREST = 20


def write_notes(year: Path, folder: Path, entries: int = 1_000_000) -> None:
    """Copies of the year, spread over 25 years, until they hold about this many entries.

    Each copy's number is in its titles and each line gets a few words from elsewhere, so no two share a vector.
    """
    notes = {file: file.read_text(encoding="utf-8") for file in sorted(year.rglob("*.md"))}
    sizes = {file: len(parse_note(text, file.name, None).entries) for file, text in notes.items()}
    if not any(sizes.values()):
        raise ValueError(f"there are no notes in {year}")
    prose = [line for text in notes.values() for line in text.split("\n") if _is_prose(line)]
    chance = random.Random(0)
    written = 0
    for copy in count():
        for source, text in notes.items():
            if written >= entries:
                return
            lines = []
            for line in _moved_back(text, copy % _YEARS).split("\n"):
                ending = ""
                if _is_prose(line):
                    ending = f" {chance.choice(prose)[-_BORROWED_CHARS:]}"
                elif line.startswith("# "):
                    ending = f" {copy}"
                lines.append(line + ending)
            file = folder / f"memory/{copy}" / _moved_back(source.name, copy % _YEARS)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("\n".join(lines), encoding="utf-8")
            written += sizes[source]


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _moved_back(text: str, years: int) -> str:
    return re.sub(r"\b\d{4}(?=-\d\d-\d\d)", lambda match: str(int(match[0]) - years), text)


def add_vectors(paths: IndexPaths, year_paths: IndexPaths, space: str) -> None:
    """Each entry gets the vector of the line that it was made from, moved as far as real neighbours lie apart."""
    key_blocks, vector_blocks = zip(*VectorTable(year_paths.vectors, space).blocks(), strict=True)
    real = np.concatenate(vector_blocks)
    row_of_key = {key: row for row, key in enumerate(np.concatenate(key_blocks).tolist())}
    with open_catalog(year_paths.catalog) as catalog:
        row_of_line = {line: row_of_key[key] for key, line in _lines(catalog)}
    chance = np.random.default_rng(0)
    with open_catalog(paths.catalog) as catalog:
        sources = {key: row_of_line.get(line, key % len(real)) for key, line in _lines(catalog)}
    keys = np.fromiter(sources, np.int64)
    rows = np.fromiter(sources.values(), np.int64)
    steps = _steps_to_neighbours(real)
    table = VectorTable(paths.vectors, space)
    for start in range(0, len(keys), _BATCH_ROWS):
        batch = slice(start, start + _BATCH_ROWS)
        first, second = chance.integers(len(steps), size=(2, len(rows[batch])))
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
    """From each vector to its nearest other one. Noise made of these has the size and directions of real variation."""
    cosines = real @ real.T
    np.fill_diagonal(cosines, -1)
    steps: Floats = real[cosines.argmax(axis=1)] - real
    return steps


def share_of_exact_top(paths: IndexPaths, space: str, questions: Sequence[Floats]) -> float:
    """How many of an exact scan's 20 best vectors are among the 20 best of the product's search."""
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
    """By the cosine after the mean of all vectors is taken off, as the product scores them."""
    keys = table.keys()
    mean = np.sum([vectors.sum(axis=0) for _, vectors in table.blocks()], axis=0) / len(keys)
    centred_questions = (np.stack(questions) - mean).T
    scores = np.concatenate([unit_length(vectors - mean) @ centred_questions for _, vectors in table.blocks()])
    return [set(keys[np.argsort(column)[-_NEAREST:]].tolist()) for column in scores.T]
