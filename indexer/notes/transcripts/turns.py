"""What one speaker said on one line of a transcript, cut into entries."""

from datetime import tzinfo

from indexer.notes.entry import HEADING_SEPARATOR, Entry
from indexer.notes.parse import parse_note
from indexer.notes.transcripts.clients import Speech


def entries_of(speech: Speech, line: int, zone: tzinfo | None, entry_tokens: int) -> list[Entry]:
    """They all lie on that line, however many lines their text has, and all have its time.

    The speaker is a heading above them, so a turn is a section like any other. What was said is never retired.
    """
    day = None
    time = None
    heading = speech.speaker
    if speech.moment:
        local = speech.moment.astimezone(zone)
        day = local.date()
        time = f"{local:%H:%M}"
        heading = f"{time} {speech.speaker}"
    entries = []
    for entry in parse_note(f"\n{speech.text}", "", zone, entry_tokens).entries:  # the blank line bars front matter
        headings = HEADING_SEPARATOR.join(filter(None, [heading, entry.headings]))
        entries.append(
            entry._replace(start_line=line, end_line=line, headings=headings, day=day, time=time, retired="")
        )
    if entries:
        entries[0] = entries[0]._replace(lead=f"\n\n## {speech.speaker}{entries[0].lead}")
    return entries
