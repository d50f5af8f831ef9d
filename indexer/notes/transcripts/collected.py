"""Gathering what a reader gives for the lines of a transcript."""

from collections import Counter
from collections.abc import Mapping

from indexer.notes.transcripts.reader import Message, Reading, Undo

_MOST_UNKNOWN_KINDS = 50


class Collected:
    """The messages that the user has not taken back, and how many lines of each kind were not understood."""

    def __init__(self, unknown: Mapping[str, int] | None = None) -> None:
        self.messages: list[Message] = []
        self.unknown: Counter[str] = Counter(unknown)

    def add(self, reading: Reading) -> None:
        if isinstance(reading, Message):
            self.messages.append(reading)
        elif isinstance(reading, Undo):
            self.messages = [message for message in self.messages if message.line < reading.line]
        else:
            has_room = reading.kind in self.unknown or len(self.unknown) < _MOST_UNKNOWN_KINDS
            self.unknown[reading.kind if has_room else "other"] += 1
