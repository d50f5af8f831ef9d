"""Keeping the conversations of the clients that were set up, as Markdown in the user's data folder."""

from typing import NamedTuple


class Backlog(NamedTuple):
    """How many changed transcripts have not been copied yet."""

    here: int = 0
    """Transcripts that there was no time for, and that are or may be this project's."""
    elsewhere: int = 0
