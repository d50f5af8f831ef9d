"""The agent clients that qmd serves. Each file here but `base` holds one, as its `CLIENT`, and is listed nowhere."""

import os
from collections.abc import Sequence
from functools import reduce
from importlib import import_module

from indexer.notes.transcripts.reader import BROKEN, Conversation, Reading
from qmd.clients.base import Client, record_in, unknown

_NAMES = sorted(file[:-3] for file in os.listdir(os.path.dirname(__file__)) if file[0].isalpha() and file[-3:] == ".py")
CLIENTS: dict[str, Client] = {name: import_module(f"{__name__}.{name}").CLIENT for name in _NAMES if name != "base"}


def read_line(line: bytes, number: int, conversation: Conversation) -> Sequence[Reading]:
    """Reads a line of any client's transcript. The shape of the line tells whose it is."""
    record = record_in(line)
    if record is None:
        return [] if line.isspace() else [BROKEN]
    client = next((each for each in CLIENTS.values() if each.wrote(record)), None)
    if client is None:
        return [unknown(record.get("type") or "untyped")]
    return list(client.read(record, number, conversation))


def typed(prompt: str) -> str:
    """The prompt without what any client, or another of its plugins, has put there."""
    return reduce(lambda text, client: client.typed(text), CLIENTS.values(), prompt)
