"""Loading LanceDB, and reading and compacting a table that it has opened."""

import os
import platform
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import QmdError
from indexer.models.interface import Floats
from indexer.store.block_file import Block
from indexer.store.damage import cause_of
from indexer.store.keys import Keys

_FRAGMENT_ROWS = 32_768
_BLOCK_ROWS = 16_384


@cache
def import_lancedb() -> Any:
    """Without AVX2 the import kills the process instead of raising, so the CPU is checked first."""
    if platform.machine() == "x86_64":
        with suppress(OSError):
            if " avx2" not in Path("/proc/cpuinfo").read_text() and not _has_compatible_build():
                raise QmdError("this CPU lacks AVX2, which LanceDB needs; install `lancedb-compat` in its place")
    os.environ.setdefault("LANCEDB_LOG", "error")  # or it advises our users to compact, while `embed` is at work
    import lancedb

    return lancedb


def _has_compatible_build() -> bool:
    from importlib.metadata import distributions

    return any(distributions(name="lancedb-compat"))


def trouble() -> str | None:
    """Why LanceDB cannot read even a sound table just now, or None. Until it can, no table counts as damaged."""
    try:
        sound = import_lancedb().connect("memory://").create_table("probe", [{"key": 1}], mode="overwrite")
        list(sound.search().limit(None).to_batches())
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is no Exception
        return cause_of(error)
    return None


def have_unit_length(vectors: Floats) -> bool:
    return np.allclose(np.einsum("ij,ij->i", vectors, vectors), 1, atol=1e-3)


def vectors_in(batch: Any) -> Floats:
    """The vectors in a batch of LanceDB's rows. Raises `ValueError` for a damaged one."""
    vectors: Floats = batch["vector"].flatten().to_numpy().reshape(batch.num_rows, -1)
    if not have_unit_length(vectors):
        raise ValueError("a vector is not of unit length")
    return vectors


def blocks_of(opened: Any) -> Iterator[Block]:
    for batch in opened.search().limit(None).to_batches(_BLOCK_ROWS):
        if batch.num_rows:
            yield Block(batch["key"].to_numpy(), vectors_in(batch))


def keys_of(opened: Any) -> Keys:
    """All keys, without reading any vector."""
    keys: Keys = opened.search().select(["key"]).limit(None).to_arrow()["key"].to_numpy()
    return keys


def compact(opened: Any, *, erase: bool = False) -> None:
    """Merge the table's fragments, delete its old versions, and add its new rows to the index."""
    options: dict[str, float] = {"target_rows_per_fragment": _FRAGMENT_ROWS}
    if erase:
        options["materialize_deletions_threshold"] = 0.0
    warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0")
    # A reader of an older version starts again, and no other writer can be at work.
    opened.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)
