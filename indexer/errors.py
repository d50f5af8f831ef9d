"""The errors that a user can act on."""

_QUOTED_CHARS = 300


class QmdError(Exception):
    """A failure whose message names its cause and, where there is one, the remedy."""


class DamagedIndexError(QmdError):
    """A part of the index is missing or unreadable, and can be rebuilt."""


class BadTextError(QmdError):
    """A model that works on other texts fails on one of the texts that it was given."""


class CancelledError(QmdError):
    """The caller went away or pressed Ctrl-C."""


def one_line(error: BaseException) -> str:
    """A library's message, shortened to fit inside one of ours."""
    return " ".join(str(error).split())[:_QUOTED_CHARS]
