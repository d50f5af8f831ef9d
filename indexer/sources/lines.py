"""Reading a file that only grows, a line at a time and from where the last reading stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple, cast

from indexer.errors import QmdError
from indexer.limits import MAX_TRANSCRIPT_LINE_BYTES
from indexer.support.digests import sha256_hex

COMPRESSED = ".zst"
_SAMPLE_BYTES = 4096


class Line(NamedTuple):
    data: bytes | None
    """None if the line is over the limit."""
    size: int
    is_ended: bool
    """Whether a newline ends the line. If not, its writer may not have finished."""


def lines_of(stream: BinaryIO) -> Iterator[Line]:
    while data := stream.readline(MAX_TRANSCRIPT_LINE_BYTES):
        piece = data
        size = len(data)
        if b"\0" in data[:4] and stream.tell() == size:
            raise QmdError("it is UTF-16 or binary data, and a transcript must be UTF-8")
        while len(piece) == MAX_TRANSCRIPT_LINE_BYTES and not piece.endswith(b"\n"):
            piece = stream.readline(MAX_TRANSCRIPT_LINE_BYTES)
            size += len(piece)
        yield Line(data if piece is data else None, size, piece.endswith(b"\n"))


@contextmanager
def decompressed(stream: BinaryIO, path: str) -> Iterator[BinaryIO]:
    if not path.endswith(COMPRESSED):
        yield stream
        return
    import pyzstd

    try:
        yield cast(BinaryIO, pyzstd.ZstdFile(stream))
    except (pyzstd.ZstdError, EOFError) as error:
        raise QmdError(f"it cannot be decompressed: {error}") from error


def sample_before(stream: BinaryIO, offset: int) -> str:
    """A hash of both ends of what lies before the offset, which tells a file that grew from one that was replaced."""
    position = stream.tell()
    length = min(offset, _SAMPLE_BYTES)
    ends = []
    for start in (0, offset - length):
        stream.seek(start)
        ends.append(stream.read(length).hex())
    stream.seek(position)
    return sha256_hex(" ".join(ends))
