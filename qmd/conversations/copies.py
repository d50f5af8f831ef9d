"""One transcript, read whole and written as its copy. A secret that is known anywhere in it is masked throughout."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from indexer.notes.transcripts.collected import Collected
from indexer.notes.transcripts.markdown import as_markdown, without_source
from indexer.notes.transcripts.reader import BROKEN, Conversation, Message
from indexer.notes.transcripts.speakers import heading_of
from indexer.support.atomic import make_private_folder, write_atomically
from qmd.clients.base import Client, Transcript, records_of
from qmd.secrets.masking import Masker


class Copy(Collected):
    def __init__(self, client: Client, transcript: Transcript) -> None:
        super().__init__()
        self._client = client
        self._transcript = transcript
        self.conversation = Conversation(
            transcript.name, transcript.folder, "" if transcript.records else transcript.place
        )
        self._first: Message | None = None

    def read(self, stops: Callable[[], object]) -> bool:
        """Reads records until `stops` returns true. Returns whether the end was reached."""
        place, records = self._transcript.place, self._transcript.records
        for line, record in enumerate(records(), 1) if records else records_of(place):
            for reading in [BROKEN] if record is None else self._client.read(record, line, self.conversation):
                if isinstance(reading, Message):
                    self._first = self._first or reading
                self.add(reading)
            if self.conversation.is_left_out:
                return True
            if stops():
                return False
        return True

    @property
    def name(self) -> str | None:
        """The copy's path. It holds the first message's time, so a transcript that begins again gets a new copy."""
        if self._first is None:
            return None
        began = f"{self._first.moment.astimezone(UTC):%Y-%m-%d-%H%M}-" if self._first.moment else ""
        return f"{self._client.name}/{began}{file_name(self.conversation.name)}"

    def masked(self) -> bytes:
        """The copy as Markdown. Masking sees the speakers' headings, so it finds the reply to "the password?"."""
        pieces = [piece for each in self.messages for piece in (f"{heading_of(each.speaker)}\n", each.text)]
        whole = Masker(enabled=True).mask("".join(pieces))
        undated = datetime.fromtimestamp(self._transcript.modified, UTC)
        messages = []
        end = 0
        for heading, message in zip(pieces[::2], self.messages, strict=True):
            start = end + len(heading)
            end = start + len(message.text)
            messages.append(message._replace(text=whole[start:end], moment=message.moment or undated))
        return as_markdown(self.conversation, messages).encode()


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]", "-", name)[-60:] + ".md"


def write(file: Path, markdown: bytes, modified: float) -> None:
    """Writes a copy. One that has only grown is appended to, so that an index reads only its new lines."""
    old = b""
    with suppress(FileNotFoundError):
        old = file.read_bytes()
    if old == markdown:
        return
    if old and markdown.startswith(old):
        with file.open("ab") as stream:
            stream.write(markdown[len(old) :])
    else:
        make_private_folder(file.parent)
        write_atomically(file, markdown, 0o600)
    os.utime(file, (modified, modified))  # an index takes the newest first


def detach(file: Path, source: str) -> None:
    """Makes a copy stop citing this transcript, so that the copy itself is cited."""
    with suppress(FileNotFoundError):
        markdown = file.read_bytes()
        if (detached := without_source(markdown, source)) != markdown:
            write(file, detached, file.stat().st_mtime)
