"""Cursor, from its documentation and from others' accounts of its transcripts. No test runs the real client."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from indexer.notes.transcripts.reader import Conversation, Reading
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, Record, Setting, Transcript, part
from qmd.config.environment import Environment

_EVENTS = {"start": "sessionStart", "prompt": "beforeSubmitPrompt", "end": "sessionEnd"}
_TIME = r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"

Children = Callable[[str], list[tuple[str, os.DirEntry[str]]]]


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    session_variable = "CURSOR_CONVERSATION_ID"
    runs_others_hooks = True
    advice = (
        "qmd has not been tried with the real Cursor. "
        "Cursor does not document recall before each prompt, so some versions may ignore it. "
        "Cursor has no file of rules for all projects, so the start hook carries those on searching. "
        "Its transcripts do not say whether a command worked, so qmd keeps none of its commands."
    )

    def home(self, environment: Environment) -> Path:
        return environment.home / ".cursor"

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        return [Setting(self.home(environment) / "mcp.json", ("mcpServers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = self.home(environment) / "hooks.json"
        edits: list[Edit] = [Setting(file, ("version",), 1)]
        for event, name in _EVENTS.items():
            hook = {"command": launch.hook(event), "timeout": base.HOOK_SECONDS}
            edits.append(Item(file, ("hooks", name), hook, base.hook_pattern(event)))
        return edits

    def sent(self, fields: Record) -> bool:
        return "cursor_version" in fields

    def hook_input(self, fields: Record) -> Record:
        """The user's hooks run in ~/.cursor."""
        roots = fields.get("workspace_roots")
        folder = roots[0] if isinstance(roots, list) and roots else fields.get("cwd")
        if base.IS_WINDOWS and isinstance(folder, str):
            folder = re.sub(r"^/(?=\w:)", "", folder)
        session = fields.get("conversation_id") or fields.get("session_id")
        return {**fields, "cwd": folder, "session_id": session}

    def hook_output(self, event: str, text: str) -> str:
        if event == "start":
            from qmd import texts

            return json.dumps({"additional_context": f"{texts.text('client-rules.md')}\n{text}".strip()})
        return text and json.dumps({"continue": True, "additional_context": text})

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        children = cache(_children)
        for folder in self.home(environment).glob("projects/*/agent-transcripts"):
            if workspace := _workspace_of(folder.parent, children):
                yield from (each._replace(folder=workspace) for each in base.transcripts_in(folder, depth=1))

    def wrote(self, record: Record) -> bool:
        if "type" in record:
            return bool(record["type"] == "turn_ended")
        return record.get("role") in ("user", "assistant") and "message" in record

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        content = part(record, "message").get("content")
        state = conversation.state
        if record.get("role") == "user":
            state["time"] = _time_in("".join(base.texts_in(content))) or state.get("time")
            yield from base.said(line, USER, content, state["time"], _query_in)
        elif record.get("role") == "assistant":
            yield from base.said(line, ASSISTANT, content, state.get("time"), _without_hidden_thinking)
        elif record.get("type") != "turn_ended":
            yield base.unknown(record.get("type") or record.get("role") or "untyped")


def _query_in(text: str) -> str:
    """The user's own words. Attached files and rules stand before them, each in tags of its own."""
    if query := re.search(r"(?s)(?:^|(?<=[\n>]))<user_query>(.*?)(?:</user_query>|\Z)", text):
        return query[1]
    return "" if re.match(r"\s*<[a-z_-]+[ >]", text) else text


def _without_hidden_thinking(text: str) -> str:
    return re.sub(r"(?m)^\[REDACTED\]$", "", text)


def _time_in(text: str) -> str:
    if found := re.search(_TIME, text):
        month, rest, half, sign, hours, minutes = found.groups("")
        zone = f"{sign or '+'}{hours:0>2}{minutes:0>2}"
        with suppress(ValueError):
            return datetime.strptime(f"{month} {rest} {half} {zone}", "%b %d, %Y, %I:%M %p %z").isoformat()
    return ""


def _workspace_of(project: Path, children: Children) -> str:
    """The workspace behind a name that has lost its punctuation. Empty if two fit, as a guess could mix projects."""
    with suppress(OSError):
        trusted = base.object_in((project / ".workspace-trusted").read_bytes()).get("workspacePath")
        if isinstance(trusted, str) and os.path.isabs(trusted) and "\0" not in trusted:
            return trusted
    root, slug = "/", _slug(project.name)
    if base.IS_WINDOWS:
        drive, _, slug = slug.partition("-")
        root = f"{drive}:\\"
    folders = list(_folders_fitting(slug, root, children)) if slug else []
    return folders[0] if len(folders) == 1 else ""


def _slug(name: str) -> str:
    """The name's ASCII words in lower case, each followed by a dash."""
    return "".join(f"{word.lower()}-" for word in re.findall("[A-Za-z0-9]+", name))


def _children(folder: str) -> list[tuple[str, os.DirEntry[str]]]:
    try:
        return [(_slug(child.name), child) for child in os.scandir(folder)]
    except OSError:
        return []


def _folders_fitting(slug: str, folder: str, children: Children) -> Iterator[str]:
    if not slug:
        yield folder
        if os.path.exists(os.path.join(folder, ".git")):  # all below it is the same project
            return
    for start, child in children(folder):
        if slug.startswith(start) and (start or not child.is_symlink()) and os.path.isdir(child):
            yield from _folders_fitting(slug[len(start) :], child.path, children)


CLIENT = Cursor()
