"""What one speaker said on one line of a transcript, cut into entries."""

from datetime import tzinfo

from indexer.notes.entry import HEADING_SEPARATOR, Entry
from indexer.notes.parse import parse_note
from indexer.notes.transcripts.reader import Message
from indexer.notes.transcripts.speakers import heading_of


def entries_of(message: Message, zone: tzinfo | None, entry_tokens: int) -> list[Entry]:
    """The entries all lie on that line, however many lines their text has, and all have its time.

    The speaker is a heading above them, so a turn is a section like any other. What was said is never retired.
    """
    line = message.line
    day = None
    time = None
    heading = message.speaker
    if message.moment:
        local = message.moment.astimezone(zone)
        day = local.date()
        time = f"{local:%H:%M}"
        heading = f"{time} {message.speaker}"
    entries = []
    for entry in parse_note(f"\n{message.text}", "", zone, entry_tokens).entries:  # it starts below the heading
        headings = HEADING_SEPARATOR.join(filter(None, [heading, entry.headings]))
        entries.append(
            entry._replace(start_line=line, end_line=line, headings=headings, day=day, time=time, retired="")
        )
    if entries:
        entries[0] = entries[0]._replace(lead=heading_of(message.speaker) + entries[0].lead)
    return entries
