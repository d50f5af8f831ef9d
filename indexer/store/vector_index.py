"""LanceDB's own index of a table that is too large to hold in memory."""

import json
from typing import Any, NamedTuple

import numpy as np

from indexer.models.interface import Floats
from indexer.store.keys import Keys

_NAME = "vector_idx"
_TRAINING = "qmd:training"
_PARTITION_ROWS = 4096
_LEAST_PROBES = 64
_FOUND_IN_A_PARTITION = 16
_RETRAINING_GROWTH = 2


class Training(NamedTuple):
    """The table as it was when its index was trained."""

    rows: int
    mean: list[float]

    def suits(self, rows: int) -> bool:
        return self.rows / _RETRAINING_GROWTH < rows < self.rows * _RETRAINING_GROWTH


def exists(opened: Any) -> bool:
    return any(index.name == _NAME for index in opened.list_indices())


def training_of(opened: Any) -> Training | None:
    stored = (opened.schema.field("vector").metadata or {}).get(_TRAINING.encode())
    if not stored:
        return None
    return Training(*json.loads(stored))


def unindexed_rows(opened: Any) -> int:
    """How many rows the index lacks. A search finds them too, by reading every one."""
    return int(opened.index_stats(_NAME).num_unindexed_rows)


def train(opened: Any, training: Training) -> None:
    """One bit a dimension picks the candidates well enough, since they are then compared exactly."""
    from lancedb.index import IvfRq

    partitions = max(training.rows // _PARTITION_ROWS, 1)
    config = IvfRq(num_partitions=partitions, num_bits=1, max_iterations=10, sample_rate=64)
    opened.create_index("vector", config=config, name=_NAME, replace=True)
    opened.update_field_metadata({"path": "vector", "metadata": {_TRAINING: json.dumps(training)}})


def drop(opened: Any) -> None:
    opened.drop_index(_NAME)


def nearest(opened: Any, point: Floats, count: int) -> Keys:
    """The ids of the rows that lie nearest to a point, roughly in order. Asking for keys takes far longer."""
    probes = max(count // _FOUND_IN_A_PARTITION, _LEAST_PROBES)
    return row_ids_of(_search(opened, point, count).nprobes(probes).to_arrow())


def row_ids_of(found: Any) -> Keys:
    return np.asarray(found["_rowid"].to_numpy(), np.int64)


def read_through(opened: Any) -> None:
    """Fails if any part of the index cannot be read."""
    if exists(opened):
        point = np.ones(opened.schema.field("vector").type.list_size, np.float32)
        _search(opened, point, 1).search_effort(1.0).to_arrow()


def _search(opened: Any, point: Floats, count: int) -> Any:
    return opened.search(point).select(["_distance"]).with_row_id(True).limit(count)
