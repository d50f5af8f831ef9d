"""What a reader of transcripts is given, and what it gives. The indexer knows no client, so its caller hands it one."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from indexer.support.digests import sha256_hex


class Message(NamedTuple):
    line: int
    speaker: str
    text: str
    moment: datetime | None


class Undo(NamedTuple):
    """The user took back the messages from this line up to the one being read."""

    line: int


class Unknown(NamedTuple):
    kind: str


BROKEN = Unknown("not JSON")
"""A last line that is broken may be half written, so it is read again later."""


class Conversation:
    """What the lines so far have told. It is stored as JSON between two readings of a file that grows."""

    def __init__(
        self, name: str, folder: str = "", source: str = "", is_left_out: bool = False, state: Any = None
    ) -> None:
        self.name = name
        self.folder = folder
        """Where it started."""
        self.source = source
        """For a copy, the client's file. The lines of the messages are then those of that file."""
        self.is_left_out = is_left_out
        """Whether none of it counts, as in a subagent's conversation."""
        self.state: dict[str, Any] = state or {}
        """The reader's own."""

    @property
    def key(self) -> str:
        """The same for a transcript and its copy, and after a client has moved, compressed or renamed it."""
        return sha256_hex(repr((self.folder, self.name)))[:24]


Reading = Message | Undo | Unknown
Reader = Callable[[bytes, int, Conversation], Sequence[Reading]]
"""From a line and its number. It gives nothing for a known kind of line in which nobody speaks."""


def name_of(path: str) -> str:
    """A client puts `.zst` or `.reset.TIME` after the suffix."""
    file = path.replace("\\", "/").rpartition("/")[2]
    return file.partition(".jsonl")[0] if ".jsonl" in file else file.rpartition(".")[0] or file


def moment_of(stamp: object) -> datetime | None:
    """An ISO time, or milliseconds since 1970."""
    try:
        if isinstance(stamp, int | float):
            return datetime.fromtimestamp(stamp / 1000, UTC)
        moment = datetime.fromisoformat(str(stamp))
    except (ValueError, OverflowError, OSError):
        return None
    if not datetime.min.year < moment.year < datetime.max.year:  # another zone could not hold it
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
