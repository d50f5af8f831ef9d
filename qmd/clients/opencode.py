"""OpenCode. It has no command hooks, so a plugin runs ours, and it keeps its conversations in SQLite."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from indexer.notes.transcripts.reader import Conversation, Message, Reading, Undo, moment_of
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from qmd import texts
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, OwnFile, Record, Setting, Transcript, part
from qmd.config.environment import Environment

_SETTINGS = ("opencode.jsonc", "opencode.json", "config.json")
"""OpenCode merges all these files. The first has the last word."""
_INSTRUCTIONS = r'(?s)("instructions")\s*:\s*\[|"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/'
"""Matches the `instructions` key, outside strings and comments."""
_SILENT_PARTS = (
    "reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "subtask", "retry", "compaction",
)  # fmt: skip
_REASON_FOR_REFUSING = r"(?s)(?:\w*Error: )?The user rejected permission [^:]* feedback: (.+)"
_SESSIONS = """
    SELECT id, directory, time_updated, revert IS NULL,
        (SELECT time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)
    FROM session WHERE parent_id IS NULL
"""
_SESSION = "SELECT time_created, CAST(revert AS BLOB) FROM session WHERE id = ?"
_PARTS = """
    SELECT message.id, CAST(message.data AS BLOB), part.id, CAST(part.data AS BLOB)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? AND message.time_created >= ? ORDER BY message.time_created, message.id, part.id
"""


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    variables = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_DB")
    session_variable = "QMD_OPENCODE_SESSION"  # the plugin sets it
    advice = "Restart OpenCode if it is running. With `--pure` it loads no plugin, and so recalls nothing unasked."
    merging = 'Add "--write" to the command to let the agent save memory.'

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("XDG_CONFIG_HOME") or "~/.config") / "opencode"

    def _settings_file(self, environment: Environment) -> Path:
        commented = self.home(environment) / "opencode.jsonc"
        return commented if commented.exists() else commented.with_suffix(".json")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        server = launch.server()
        entry = {"type": "local", "command": [server["command"], *server["args"]], "environment": server["env"]}
        return [Setting(self._settings_file(environment), ("mcp", "qmd"), entry)]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        fields = {"command": launch.command, "arguments": launch.arguments, "variables": dict(launch.variables)}
        plugin = texts.text("opencode-plugin.js").replace("__LAUNCH__", json.dumps(fields, indent=2))
        return [OwnFile(self.home(environment) / "plugins/qmd.js", plugin)]

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        """A new AGENTS.md would hide ~/.claude/CLAUDE.md, and a new list would hide that of another file."""
        home = self.home(environment)
        listing = (home / name for name in _SETTINGS if _has_instructions(home / name))
        file = next(listing, self._settings_file(environment))
        return [OwnFile(home / "qmd.md", text), Item(file, ("instructions",), str(home / "qmd.md"))]

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        """A build that is no release has a database of its own, which may have begun as a copy."""
        folder = environment.path(environment.get("XDG_DATA_HOME") or "~/.local/share") / "opencode"
        named = environment.get("OPENCODE_DB")
        databases = [folder / named] if named else sorted(folder.glob("opencode*.db"))
        found = [each for database in databases if database.is_file() for each in _sessions_in(database)]
        return {each.name: each for each in sorted(found, key=lambda each: each.modified)}.values()

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        """Undoing the first turn deletes it, so the time that names the copy is the session's."""
        if "undo" in record:
            yield Undo(record["undo"])
            return
        for reading in _read(part(record, "message"), part(record, "part"), line):
            if isinstance(reading, Message) and not conversation.state.get("has_begun"):
                conversation.state["has_begun"] = True
                yield reading._replace(moment=moment_of(record.get("began")))
            else:
                yield reading


def _has_instructions(file: Path) -> bool:
    with suppress(OSError):
        return any(re.findall(_INSTRUCTIONS, file.read_text(encoding="utf-8", errors="replace")))
    return False


def _rows(database: Path, query: str, *values: object) -> Iterator[Any]:
    with base.read_only_database(database) as connection:
        yield from connection.execute(query, values)


def _sessions_in(database: Path) -> Iterator[Transcript]:
    for name, folder, updated, is_whole, answered in _rows(database, _SESSIONS):
        modified = max((stamp for stamp in (updated, answered) if isinstance(stamp, int)), default=0) / 1000
        signature = f"{updated} {answered} {is_whole}"
        records = partial(_records, database, name)
        yield Transcript(f"{database}#{name}", str(name), signature, modified, str(folder), records)


def _records(database: Path, session: str) -> Iterator[Record]:
    """A fork starts with copies of older messages. Those that are undone stay until the next prompt."""
    for began, revert in list(_rows(database, _SESSION, session)):
        undone = base.object_in(revert)
        undone_id = undone.get("partID") or undone.get("messageID")
        undone_from = 0
        for line, (message_id, message, part_id, piece) in enumerate(_rows(database, _PARTS, session, began), 1):
            if not undone_from and undone_id in (message_id, part_id):
                undone_from = line
            yield {"began": began, "message": base.object_in(message), "part": base.object_in(piece)}
        if undone_from:
            yield {"undo": undone_from}


def _read(message: Record, piece: Record, line: int) -> Iterator[Reading]:
    role, kind = str(message.get("role")), piece.get("type")
    stamp = part(message, "time").get("created")
    if kind in _SILENT_PARTS or message.get("summary") is True or piece.get("synthetic") or piece.get("ignored"):
        return
    if role not in base.SPEAKERS:
        yield base.unknown("message", message.get("role"))
    elif kind == "text":
        words = part(piece, "metadata", "qmd").get("typed", piece.get("text"))
        yield from base.said(line, base.SPEAKERS[role], words, stamp)
    elif kind == "tool":
        yield from _of_a_tool(piece.get("tool"), part(piece, "state"), line, stamp)
    else:
        yield base.unknown("part", kind)


def _of_a_tool(tool: object, state: Record, line: int, stamp: object) -> Iterator[Message]:
    result = part(state, "metadata")
    if refusal := re.match(_REASON_FOR_REFUSING, str(state.get("error"))):
        yield from base.said(line, USER, refusal[1], stamp)
    elif tool == "bash" and result.get("exit") == 0:
        yield from base.ran(line, part(state, "input").get("command"), stamp)
    elif tool == "question":
        questions = base.objects(part(state, "input").get("questions"))
        for question, chosen in zip(questions, base.listed(result.get("answers")), strict=False):
            if chosen and isinstance(chosen, list):
                yield from base.said(line, ASSISTANT, question.get("question"), stamp)
                yield from base.said(line, USER, ", ".join(map(str, chosen)), stamp)


CLIENT = OpenCode()
