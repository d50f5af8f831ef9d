"""The lines' stored vectors, made fit to be compared with one another."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from indexer.errors import QmdError
from indexer.models.interface import Floats, unit_length
from indexer.monitor import Coded
from indexer.store.keys import Keys, places_in
from indexer.store.snapshots import LargeTable, Snapshot, snapshot
from qmd.index import freshness
from qmd.index.opened import Index
from qmd.memory.reviewing.lines import Line

_PRIOR = 4
"""A handful of vectors says little about their mean."""
_ROWS_AT_A_TIME = 256


class Meanings(NamedTuple):
    """A row of unit length for each line. One that has no vector has zeros, and so is like no other."""

    facts: Floats
    logs: Floats


def read_meanings(index: Index, facts: Sequence[Line], logs: Sequence[Line]) -> Meanings:
    lines = [*facts, *logs]
    try:
        vectors = _stored_vectors(index, lines)
    except QmdError as error:
        _warn(index, lines, f"this review compares words alone: {error}")
        vectors = np.zeros((len(lines), 1), np.float32)
    # Notes of one kind share a title and a manner, and lines of one language share that. Neither is their subject.
    groups = np.array([line.in_cjk for line in lines], np.int64)
    groups[len(facts) :] += 2
    centred = _centred(vectors, groups)
    return Meanings(centred[: len(facts)], centred[len(facts) :])


def _warn(index: Index, lines: Sequence[Line], problem: str) -> None:
    collections = tuple(sorted({line.document.collection for line in lines}))
    freshness.pass_on_warnings(index, [Coded(f"{problem}; run `qmd embed`", "vectors_missing")], collections)


def _stored_vectors(index: Index, lines: Sequence[Line]) -> Floats:
    stored = snapshot(index.paths.vectors, index.space)
    rows = places_in(stored.keys, np.array([line.vector_key for line in lines], np.int64))
    is_embedded = rows >= 0
    if not is_embedded.any():
        raise QmdError("there are no vectors yet")
    missing = np.count_nonzero(~is_embedded)
    if missing:
        _warn(index, lines, f"{missing} entries have no vector yet and are compared by words alone")
    found = _vectors_at(stored, rows[is_embedded])
    vectors = np.zeros((len(lines), found.shape[1]), np.float32)
    vectors[is_embedded] = found
    return vectors


def _vectors_at(stored: Snapshot, rows: Keys) -> Floats:
    if not isinstance(stored.stored, LargeTable):
        return np.concatenate(stored.held)[rows]
    table = stored.stored
    distinct, places = np.unique(rows, return_inverse=True)
    is_fresh = distinct >= len(table.keys)
    parts = []
    if not is_fresh.all():
        parts.append(table.vectors_at(distinct[~is_fresh]))
    if is_fresh.any():
        parts.append(stored.fresh.vectors[distinct[is_fresh] - len(table.keys)])
    return np.concatenate(parts)[places]


def _centred(vectors: Floats, groups: Keys) -> Floats:
    is_embedded = vectors.any(axis=1)
    mean = vectors.sum(axis=0) / max(np.count_nonzero(is_embedded), 1)
    centred = np.zeros_like(vectors)
    for group in np.unique(groups):
        members = is_embedded & (groups == group)
        own_mean = (vectors[members].sum(axis=0) + _PRIOR * mean) / (np.count_nonzero(members) + _PRIOR)
        centred[members] = vectors[members] - own_mean
    return unit_length(centred)


def cosine_rows(first: Floats, second: Floats) -> Iterator[Floats]:
    """For each row of the first, its cosines with all of the second. Few are held at a time."""
    for start in range(0, len(first), _ROWS_AT_A_TIME):
        yield from first[start : start + _ROWS_AT_A_TIME] @ second.T


def highest(scores: Floats, count: int, least: float) -> list[int]:
    """The places of the highest scores above `least`, in no order."""
    places = np.flatnonzero(scores > least)
    if len(places) > count:
        places = places[np.argpartition(-scores[places], count)[:count]]
    found: list[int] = places.tolist()
    return found
