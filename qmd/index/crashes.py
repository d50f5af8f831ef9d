"""Any error as one line, for a reader who has no stderr: an MCP client, or the search after a failed job."""

from indexer.errors import QmdError
from qmd.secrets.masking import Masker

_MOST_CHARS = 500


class CrashError(RuntimeError):
    """An unexpected error in another process, whose `cause_of` is the message."""


def cause_of(error: Exception) -> str:
    masker = Masker(enabled=True)  # it may quote a note
    if isinstance(error, QmdError | OSError | CrashError):
        return masker.mask(str(error))
    if isinstance(error, MemoryError):
        return "out of memory; the index is intact. Split the largest notes, or allow more memory"
    return f"internal error ({masker.mask(repr(error))[:_MOST_CHARS]}); please report it"
