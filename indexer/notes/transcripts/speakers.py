"""Who speaks in a transcript. The first heading of each entry tells it, after the time."""

from indexer.notes.entry import HEADING_SEPARATOR, Entry

USER, ASSISTANT, COMMAND = SPEAKERS = ("User", "Assistant", "Command")
"""A command is one that the assistant ran in a shell, and that worked."""


def speaker_in(headings: str) -> str:
    return headings.partition(HEADING_SEPARATOR)[0].rpartition(" ")[2]


def speaker_of(entry: Entry) -> str:
    return speaker_in(entry.headings)


def heading_of(speaker: str) -> str:
    """What opens a turn in the stored text. Masking knows a reply to "the password?" by it."""
    return f"\n\n## {speaker}"
