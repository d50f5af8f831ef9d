"""A conversation as Markdown. Each message is a quotation under a heading, so no text can pass for a heading."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import BROKEN, Conversation, Message, Reading, Unknown, moment_of
from indexer.notes.transcripts.speakers import SPEAKERS

FORMAT = 1
_FIELDS = ("name", "folder", "source")
_HEADING = rf"## ({'|'.join(SPEAKERS)})(?:, (\d[^,]*))?(?:, line (\d{{1,9}}))?"


def as_markdown(conversation: Conversation, messages: Iterable[Message]) -> str:
    fields = {"format": FORMAT} | {name: getattr(conversation, name) for name in _FIELDS}
    front = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items() if value)
    return "".join([f"---\n{front}---\n\n", *map(_section, messages)])


def _section(message: Message) -> str:
    time = message.moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z") if message.moment else ""
    heading = ", ".join(filter(None, [message.speaker, time, f"line {message.line}"]))
    quotation = "".join(f"> {line}\n" if line else ">\n" for line in message.text.split("\n"))
    return f"## {heading}\n\n{quotation}\n"


def without_source(markdown: bytes, source: str) -> bytes:
    return markdown.replace(f"\nsource: {json.dumps(source)}\n".encode(), b"\n", 1)


def read_markdown(data: bytes, number: int, conversation: Conversation) -> Sequence[Reading]:
    """A message is given at the blank line that ends it."""
    if not data.endswith(b"\n"):
        return [BROKEN]
    line = data.decode("utf-8-sig", "replace").rstrip("\r\n")
    state = conversation.state
    if line.startswith(">") and "heading" in state:
        state.setdefault("text", []).append(line[1:].removeprefix(" "))
    elif heading := re.fullmatch(_HEADING, line):
        speaker, time, cited = heading.groups()
        state["heading"] = [int(cited) if cited and conversation.source else number, speaker, time]
    elif "text" in state:
        cited, speaker, time = state.pop("heading")
        return [Message(cited, speaker, "\n".join(state.pop("text")), moment_of(time))]
    elif field := re.fullmatch(rf'({"|".join(_FIELDS)}): (".*")', line):
        setattr(conversation, field[1], _text(field[2], number))
    elif line.startswith("format: ") and line != f"format: {FORMAT}":
        raise QmdError(f"it has {line}, and this qmd reads format {FORMAT}; upgrade qmd")
    elif line.strip() not in ("", "---", f"format: {FORMAT}"):
        return [Unknown("outside a message")]
    return []


def _text(value: str, number: int) -> str:
    try:
        return str(json.loads(value))
    except ValueError:
        raise QmdError(f"the quotes on its line {number} are broken") from None
