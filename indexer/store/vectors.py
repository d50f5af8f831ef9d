"""One model's vectors, keyed by the text that they embed.

They are kept in a LanceDB table, with two block files beside it. The *copy* holds all of a small table, so that a
search need not import LanceDB. The *fresh* file holds the few that searches have made, until `embed` moves them in.
Importing LanceDB takes about two seconds and 100 MB, and each write to it ten times as long as one to that file.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import DamagedIndexError, QmdError
from indexer.models.interface import Floats
from indexer.models.spec import SAMPLE_SUFFIX
from indexer.store import lance, vector_index
from indexer.store.block_file import LABEL_BYTES, NOTHING, Block, BlockFile, merged, removal_of
from indexer.store.damage import cause_of, obstacle, write_failure
from indexer.store.keys import Keys, joined
from indexer.store.paths import table_in
from indexer.support.atomic import make_private_folder
from indexer.support.locks import file_lock

MOST_HELD_BYTES = 256 * 1024**2
"""A table beyond this is large: it has an index in place of the copy, and a search does not hold it in memory."""
_MOST_VERSIONS = 48
_MOST_UNINDEXED_ROWS = 8192
_MOST_FRESH_ROWS = 256
_DELETE_BATCH = 2000


def is_large(opened: Any) -> bool:
    dimensions = opened.schema.field("vector").type.list_size
    return bool(opened.count_rows() * dimensions * 4 > MOST_HELD_BYTES)


def _files_in(folder: str) -> Iterator[os.DirEntry[str]]:
    """Unlike `os.walk`, this raises for a folder that cannot be listed."""
    with os.scandir(folder) as listing:
        found = list(listing)
    for each in found:
        if not each.is_dir():
            yield each
        elif each.name != "_transactions":  # no reader needs them
            yield from _files_in(each.path)


class VectorTable:
    """Only the holder of the embed lock writes, except that a search may make the copy."""

    def __init__(self, folder: Path, space: str) -> None:
        self.folder = folder
        self.space = space
        self.copy = BlockFile(folder / f"{space}.copy")
        """The copy's label is the version of the table that it equals."""
        self._fresh = BlockFile(folder / f"{space}.fresh")
        self._location = table_in(folder, space)

    def version(self) -> bytes:
        """A hash of the names, sizes and times of the table's files, or empty without a table. Needs no LanceDB."""
        if not self._exists():
            return b""
        try:
            files = (file for file in _files_in(str(self._location)) if file.name != "latest_version_hint.json")
            states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        except FileNotFoundError:  # a writer is compacting
            return os.urandom(LABEL_BYTES)
        return hashlib.blake2b(repr(sorted(states)).encode(), digest_size=LABEL_BYTES).digest()

    def _version_count(self) -> int:
        try:
            return sum(name.endswith(".manifest") for name in os.listdir(self._location / "_versions"))
        except (FileNotFoundError, NotADirectoryError):
            return 0

    def _exists(self) -> bool:
        return self._version_count() > 0

    def connect(self) -> Any:
        return lance.import_lancedb().connect(self.folder)

    def open(self) -> Any:
        return self.connect().open_table(self.space)

    @contextmanager
    def errors(self, *, writing: bool = False) -> Iterator[None]:
        """Turn any failure into a `QmdError`, which is a `DamagedIndexError` only if nothing else explains it."""
        try:
            yield
        except (QmdError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            if writing:
                raise write_failure(self._location, error) from error
            other_cause = obstacle(error, self._location) or lance.trouble()
            if other_cause:
                raise QmdError(f"cannot read the vectors in {self._location} ({other_cause}); they are kept") from error
            raise DamagedIndexError(f"the vectors in {self._location} are damaged ({cause_of(error)})") from error

    def fresh(self) -> Block:
        """The fresh vectors. After a kill, some of them may be in the table too."""
        with self.errors():
            return merged(self._fresh.read().blocks)

    def blocks(self) -> Iterator[Block]:
        """All vectors, a bounded number at a time."""
        with self.errors():
            if not self._exists():
                return
            fresh = self.fresh()
            for block in lance.blocks_of(self.open()):
                fresh = fresh.without(block.keys)
                yield block
            if len(fresh.keys):
                yield fresh

    def keys(self, *, with_index: bool = True) -> Keys:
        """All keys, after reading every vector. Damage changes the table's version, so that `embed` checks it too."""
        try:
            keys = joined([block.keys.copy() for block in self.blocks()])
            if with_index:
                self._check_index()
        except DamagedIndexError:
            with suppress(OSError):
                (self._location / "_doubted").touch()
            raise
        return keys

    def keys_unchecked(self) -> Keys:
        with self.errors():
            if not self._exists():
                return NOTHING.keys
            stored = lance.keys_of(self.open())
            return joined([stored, self.fresh().without(stored).keys])

    def _check_index(self) -> None:
        with self.errors():
            if self._exists():
                vector_index.read_through(self.open())

    def drop_index_if_damaged(self) -> bool:
        """Returns whether the index was damaged. The table's rows must have proved sound."""
        with suppress(DamagedIndexError):
            self._check_index()
            return False
        with self._changing(NOTHING):
            vector_index.drop(self.open())
        return True

    @contextmanager
    def lock(self, *, wait: bool = True) -> Iterator[bool]:
        """The lock that a writer holds while the table and its copy differ."""
        make_private_folder(self.folder)
        with file_lock(self.folder, wait=wait) as held:
            yield held

    @contextmanager
    def _changing(self, change: Block) -> Iterator[None]:
        """The caller makes the change in the table. It is then appended to the copy, unless that was stale."""
        with self.errors(writing=True), self.lock():
            was_equal = self.copy.label() == self.version()
            yield
            if was_equal:
                self.copy.append(change, self.version())

    def add(self, keys: Keys, vectors: Floats) -> None:
        if not self._exists():
            self.drop()  # whatever a killed first write left
        with self._changing(Block(keys, vectors)):
            connection = self.connect()
            import pyarrow as pa

            column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            rows = pa.table({"key": keys, "vector": column})
            if self._exists():
                connection.open_table(self.space).add(rows)
            else:
                connection.create_table(self.space, rows)

    def add_fresh(self, keys: Keys, vectors: Floats) -> None:
        """Add vectors to the fresh file, which moves into the table when it is full."""
        fresh = merged([self.fresh().without(keys), Block(keys, vectors)])
        with self.errors(writing=True):
            self._fresh.replace([fresh], os.urandom(LABEL_BYTES))
        if len(fresh.keys) > _MOST_FRESH_ROWS:
            self.flush_fresh()
            self.upkeep(may_train=False)

    def fresh_version(self) -> bytes:
        return self._fresh.label()

    def flush_fresh(self) -> None:
        fresh = self.fresh()
        if len(fresh.keys) and self._exists():
            with self.errors():
                fresh = fresh.without(lance.keys_of(self.open()))
            if len(fresh.keys):
                self.add(*fresh)
        self._fresh.remove()

    def delete(self, keys: Keys) -> None:
        """The fresh vectors must have been flushed."""
        with self._changing(removal_of(keys)):
            for start in range(0, len(keys), _DELETE_BATCH):
                listed = ", ".join(map(str, keys[start : start + _DELETE_BATCH].tolist()))
                self.open().delete(f"key IN ({listed})")

    def upkeep(self, *, erase: bool = False, may_train: bool = True) -> None:
        """Compact the table when that is due, and keep its copy or its index current.

        With `erase`, no deleted vector stays in any file.
        """
        if not self._exists():
            self.drop()  # the files beside a table that was deleted
            return
        with self.errors(writing=True), self.lock():
            opened = self.open()
            needs_index = is_large(opened)
            if needs_index:
                self.copy.remove()
                if may_train:
                    self._update_index(opened, erase)
            elif vector_index.exists(opened):
                vector_index.drop(opened)
            # Each write adds a fragment and a version, which slow reads; merging them each time would slow writes.
            if erase or self._version_count() > _MOST_VERSIONS:
                lance.compact(opened, erase=erase)
            version = self.version()
            if not needs_index and (erase or self.copy.label() != version):
                self.copy.replace(lance.blocks_of(opened), version)

    def _update_index(self, opened: Any, erase: bool) -> None:
        rows = opened.count_rows()
        training = vector_index.training_of(opened)
        if training and training.suits(rows) and vector_index.exists(opened) and not erase:
            if vector_index.unindexed_rows(opened) > _MOST_UNINDEXED_ROWS:
                lance.compact(opened)
            return
        lance.compact(opened, erase=erase)  # first, as moving rows would have the new index written again
        total = np.sum([block.vectors.sum(axis=0) for block in lance.blocks_of(opened)], axis=0)
        vector_index.train(opened, vector_index.Training(rows, (total / rows).tolist()))

    def drop(self) -> None:
        self.copy.remove()
        if self._location.exists():
            # Renamed first, so that a kill cannot leave half a table under its name.
            doomed = self._location.with_suffix(".dropped")
            shutil.rmtree(doomed, ignore_errors=True)
            self._location.rename(doomed)
            shutil.rmtree(doomed, ignore_errors=True)
        self._fresh.remove()

    def drop_other_spaces(self) -> None:
        for location in list(self.folder.glob("*")):
            if location.suffix == ".dropped":
                shutil.rmtree(location, ignore_errors=True)
            elif location.suffix == SAMPLE_SUFFIX and location.stem != self.space:  # of a model server
                location.unlink()
            elif location.suffix in (".lance", ".copy", ".fresh") and location.stem != self.space:
                VectorTable(self.folder, location.stem).drop()
