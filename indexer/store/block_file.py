"""A file of vectors that NumPy alone can read: a series of blocks, each with its own checksum.

A block is its shape, its keys, its vectors, a label and the checksum. One with keys and no vectors takes those keys
out of the blocks before it. Nothing is synced to disk, since all that these files hold can be made again.
"""

import os
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from indexer.models.interface import Floats
from indexer.store.keys import Keys, is_among

LABEL_BYTES = 16
_SHAPE = struct.Struct("<II")
_TRAILER = struct.Struct(f"<{LABEL_BYTES}sI")


class Block(NamedTuple):
    keys: Keys
    vectors: Floats

    def without(self, keys: Keys) -> "Block":
        is_unwanted = is_among(self.keys, keys)
        if not is_unwanted.any():
            return self
        return Block(self.keys[~is_unwanted], self.vectors[~is_unwanted])


def removal_of(keys: Keys) -> Block:
    return Block(keys, np.empty((len(keys), 0), np.float32))


NOTHING = removal_of(np.empty(0, np.int64))


def merged(blocks: Iterable[Block]) -> Block:
    filled = [block for block in blocks if len(block.keys)]
    if not filled:
        return NOTHING
    keys, vectors = zip(*filled, strict=True)
    return Block(np.concatenate(keys), np.concatenate(vectors))


class Contents(NamedTuple):
    """A file's blocks, as far as they are whole."""

    blocks: tuple[Block, ...] = ()
    end: int = 0
    trailer: bytes = b""

    @property
    def label(self) -> bytes:
        return self.trailer[:LABEL_BYTES]


class BlockFile:
    """Writers must take turns. Readers need not."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._scratch = path.with_name(f"{path.name}-tmp")

    def label(self) -> bytes:
        """The label of the last block; empty if there is no file."""
        try:
            with self._path.open("rb") as stream:
                return _trailer_before(stream, stream.seek(0, os.SEEK_END))[:LABEL_BYTES]
        except FileNotFoundError:
            return b""

    def read(self, known: Contents | None = None) -> Contents:
        """If the file has only grown since `known` was read, that part is not read again."""
        try:
            stream = self._path.open("rb")
        except FileNotFoundError:
            return Contents()
        with stream:
            size = stream.seek(0, os.SEEK_END)
            if not known or _trailer_before(stream, known.end) != known.trailer:
                known = Contents()
            while longer := _with_next_block(stream, known, size):
                known = longer
            return known

    def append(self, block: Block, label: bytes) -> None:
        with open(self._path, "ab", opener=_open_privately) as stream:
            _write(stream, block, label)

    def replace(self, blocks: Iterable[Block], label: bytes) -> None:
        """Only the last block gets the label, so that a file which was cut short lacks it."""
        try:
            with open(self._scratch, "wb", opener=_open_privately) as stream:
                for block in blocks:
                    _write(stream, block, b"")
                _write(stream, NOTHING, label)
            os.replace(self._scratch, self._path)
        finally:
            self._scratch.unlink(missing_ok=True)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
        self._scratch.unlink(missing_ok=True)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _trailer_before(stream: BinaryIO, end: int) -> bytes:
    if end < _TRAILER.size:
        return b""
    stream.seek(end - _TRAILER.size)
    return stream.read(_TRAILER.size)


def _write(stream: BinaryIO, block: Block, label: bytes) -> None:
    shape = _SHAPE.pack(*block.vectors.shape)
    body = block.keys.astype("<i8", copy=False).tobytes() + block.vectors.astype("<f4", copy=False).tobytes()
    stream.writelines([shape, body, _TRAILER.pack(label, zlib.crc32(body, zlib.crc32(shape)))])


def _with_next_block(stream: BinaryIO, known: Contents, file_size: int) -> Contents | None:
    """None at the end of the file, and at a block that is damaged or still being written."""
    stream.seek(known.end)
    shape = stream.read(_SHAPE.size)
    if len(shape) < _SHAPE.size:
        return None
    rows, dimensions = _SHAPE.unpack(shape)
    key_bytes = 8 * rows
    body_bytes = key_bytes + 4 * rows * dimensions
    end = known.end + _SHAPE.size + body_bytes + _TRAILER.size
    if end > file_size:
        return None
    body = stream.read(body_bytes)
    trailer = stream.read(_TRAILER.size)
    if trailer != _TRAILER.pack(trailer[:LABEL_BYTES], zlib.crc32(body, zlib.crc32(shape))):
        return None
    keys = np.frombuffer(body, "<i8", rows)
    if dimensions:
        vectors = np.frombuffer(body, "<f4", offset=key_bytes).reshape(rows, dimensions)
        return Contents((*known.blocks, Block(keys, vectors)), end, trailer)
    return Contents(tuple(block.without(keys) for block in known.blocks), end, trailer)
