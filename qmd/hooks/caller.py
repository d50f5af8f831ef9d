"""Who has called a hook: which client, in which conversation, and for which project."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, name_of
from indexer.sources.lines import lines_of
from qmd.clients import CLIENTS, read_line
from qmd.clients.base import Client
from qmd.config.environment import Environment
from qmd.config.project import project_of
from qmd.hooks.payload import Payload, payload_of, read_fields

_OPENING_LINES = 20


class Caller(NamedTuple):
    client: Client
    payload: Payload
    environment: Environment


def caller_of(text: str, environment: Environment) -> Caller:
    """Read a hook's input. An agent that has left its project with `cd` keeps that project's memory."""
    fields = read_fields(text)
    senders = sorted(
        (each for each in CLIENTS.values() if each.sent(fields)), key=lambda each: not each.runs_others_hooks
    )
    client = CLIENTS.get(environment.get("QMD_CLIENT")) or next(iter(senders), Client())
    if senders and senders[0].runs_others_hooks and senders[0] is not client:
        raise QmdError(f"this hook is {client.title}'s; `qmd setup {senders[0].name} --apply` installs your own")
    payload = payload_of(client.hook_input(fields))
    directory = environment.path(payload.cwd or ".")
    transcript = payload.transcript_path and str(environment.path(payload.transcript_path))
    origin = environment.path(_folder_in(transcript) or directory)
    has_left = not directory.is_relative_to(origin) and project_of(directory, environment) != project_of(
        origin, environment
    )
    environment = environment._replace(directory=origin if has_left and origin.is_dir() else directory).with_variables(
        QMD_CLIENT=client.name or "other",
        QMD_PROJECT=str(origin),
        QMD_TRANSCRIPT=transcript,
        QMD_CONVERSATION=f"{payload.session_id} {name_of(transcript)}".strip() or environment.get("QMD_CONVERSATION"),
        QMD_ALL_PROJECTS="",
    )
    return Caller(client, payload, environment)


def _folder_in(transcript: str) -> str:
    """The folder in which a conversation began. It is empty until the client has written the transcript."""
    conversation = Conversation("")
    with suppress(OSError, QmdError), open(transcript, "rb") as stream:
        for number, line in enumerate(islice(lines_of(stream), _OPENING_LINES), 1):
            read_line(line.data or b"", number, conversation)
            if conversation.folder:
                break
    return conversation.folder
