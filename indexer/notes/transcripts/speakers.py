"""Who speaks in a transcript. The first heading of each entry tells it, after the time."""

from indexer.notes.entry import HEADING_SEPARATOR, Entry

USER = "User"
ASSISTANT = "Assistant"


def speaker_of(entry: Entry) -> str:
    return entry.headings.partition(HEADING_SEPARATOR)[0].rpartition(" ")[2]
