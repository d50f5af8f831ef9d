"""Reading a file that only grows, a line at a time and from where the last reading stopped."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from indexer.limits import MAX_TRANSCRIPT_LINE_BYTES
from indexer.support.digests import sha256_hex

_SAMPLE_BYTES = 4096


class Line(NamedTuple):
    data: bytes | None
    """None if it is over the limit."""
    end: int
    """The offset after it."""
    is_ended: bool
    """Whether a newline follows it. If not, its writer may not have finished."""


def lines_of(stream: BinaryIO, start: int, stop: int) -> Iterator[Line]:
    """Those that begin between these offsets. The stream may be used for other things in between."""
    while start < stop:
        stream.seek(start)
        data = piece = stream.readline(MAX_TRANSCRIPT_LINE_BYTES)
        if not data:
            return
        while len(piece) == MAX_TRANSCRIPT_LINE_BYTES and not piece.endswith(b"\n"):
            piece = stream.readline(MAX_TRANSCRIPT_LINE_BYTES)
        start = stream.tell()
        yield Line(data if piece is data else None, start, piece.endswith(b"\n"))


def sample_before(stream: BinaryIO, offset: int) -> str:
    """A hash of both ends of what lies before the offset, which tells a file that grew from one that was replaced."""
    length = min(offset, _SAMPLE_BYTES)
    ends = []
    for start in (0, offset - length):
        stream.seek(start)
        ends.append(stream.read(length).hex())
    return sha256_hex(" ".join(ends))
