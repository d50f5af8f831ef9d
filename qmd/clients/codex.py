"""Codex."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.notes.transcripts.reader import Conversation, Reading
from qmd.clients import base
from qmd.clients.base import Client, Edit, Launch, Record, Section, Setting, Transcript, part
from qmd.config.environment import Environment

_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit"}
_ARCHIVE = "archived_sessions"
_TYPES = ("response_item", "session_meta", "turn_context", "event_msg", "compacted")
_SILENT_ITEMS = r"reasoning|compaction|ghost_snapshot|\w+_call|\w+_output"
_NOTICE = (
    r"\s*(?:</?(?:\w+_(?:context|instructions|notification)|INSTRUCTIONS|permissions|skill|user_shell_command"
    r"|user_action|turn_aborted|hook_prompt|recommended_plugins|collaboration_mode|image)[ >]"
    r"|# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec))"
)
_EDITOR_CONTEXT = r"(?ms)\A\s*# (?:Context from my IDE setup|Files mentioned by the user).*?^## My request[^\n]*"


class Codex(Client):
    name = program = "codex"
    title = "Codex"
    variables = ("CODEX_HOME",)
    session_variable = "CODEX_THREAD_ID"
    advice = "Codex runs the hooks once you have trusted them."

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("CODEX_HOME") or "~/.codex")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        return [Setting(self.home(environment) / "config.toml", ("mcp_servers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        return base.hook_groups(self.home(environment) / "hooks.json", launch, _EVENTS)

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        return [Section(self.home(environment) / "AGENTS.md", text)]

    def sent(self, fields: Record) -> bool:
        return Path(str(fields.get("transcript_path"))).name.startswith("rollout-")

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        for folder in ("sessions", _ARCHIVE):
            yield from base.transcripts_in(self.home(environment) / folder, depth=3)

    def archive_of(self, folder: Path) -> Path | None:
        return folder.with_name(_ARCHIVE) if folder.name == "sessions" else None

    def wrote(self, record: Record) -> bool:
        return record.get("type") in _TYPES

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        payload = part(record, "payload")
        kind = payload.get("type")
        if record.get("type") == "session_meta":
            base.starts_in(conversation, payload.get("cwd"))
        elif record.get("type") not in _TYPES:
            yield base.unknown(record.get("type") or "untyped")
        elif record["type"] != "response_item":
            return
        elif kind == "message":
            role = str(payload.get("role"))
            if role in base.SPEAKERS:
                clean = self.typed if role == "user" else str
                yield from base.said(line, base.SPEAKERS[role], payload.get("content"), record.get("timestamp"), clean)
        elif not re.fullmatch(_SILENT_ITEMS, str(kind)):
            yield base.unknown(record["type"], kind)

    def typed(self, text: str) -> str:
        return "" if re.match(_NOTICE, text) else re.sub(_EDITOR_CONTEXT, "", text)


CLIENT = Codex()
