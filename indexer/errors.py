"""The errors that a user can act on."""


class QmdError(Exception):
    """A failure whose message names its cause and, where there is one, the remedy."""


class DamagedIndexError(QmdError):
    """A part of the index is missing or unreadable, and can be rebuilt."""


class BadTextError(QmdError):
    """A model that works on other texts fails on one of the texts that it was given."""


class CancelledError(QmdError):
    """The caller went away or pressed Ctrl-C."""
