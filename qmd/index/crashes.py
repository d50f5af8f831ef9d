"""Any error as one line, for a reader who has no stderr: an MCP client, or the search after a failed job."""

from indexer.errors import QmdError
from qmd.secrets.masking import Masker

_MOST_CHARS = 500


class CrashError(RuntimeError):
    """An unexpected error in another process. Its message is that process's `cause_of`."""


def cause_of(error: Exception) -> str:
    if isinstance(error, QmdError | OSError | CrashError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; the index is intact. Split the largest notes, or allow more memory"
    # It may quote a note.
    return f"internal error ({Masker(enabled=True).cover(repr(error))[:_MOST_CHARS]}); please report it"
