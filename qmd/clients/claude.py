"""Claude Code."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, Reading
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, OwnFile, Record, Setting, Transcript, part
from qmd.config.environment import Environment
from qmd.config.project import project_of

_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "end": "SessionEnd"}
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_SILENT_TYPES = (
    "summary", "system", "progress", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode",
    "custom-title", "ai-title", "agent-name", "tag", "pr-link",
)  # fmt: skip
_NOTICE = (
    r"\s*(?:</?(?:(?:local-)?command-\w+|bash-\w+|task-notification|[\w-]+-hook|teammate-message"
    r"|cross-session-message)[ >]|\[Request interrupted by user|\[Image: source: "
    r"|Caveat: The messages below were generated|This session is being continued from a previous conversation)"
)
_INSERTS = r"system-reminder|ide_\w+"
_INSERT = (
    # On lines of its own it may quote its own closing tag, or have lost it.
    rf"(?m)<({_INSERTS})>\n(?s:.*?)(?:^</\1>|</\1>$|\Z)"
    rf"|<({_INSERTS})>(?:.{{0,10000}}?</\2>)"
    rf"|^<({_INSERTS})>(?s:.*?)(?:</\3>|\Z)"
)


class Claude(Client):
    name = program = "claude"
    title = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    merging = (
        "It also fits a project's .mcp.json, and claude_desktop_config.json for Claude Desktop. "
        'Add "--write" to the arguments to let the agent save memory.'
    )

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("CLAUDE_CONFIG_DIR") or "~/.claude")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = environment.path(environment.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
        return [Setting(file, ("mcpServers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        shell = {"shell": "powershell"} if base.IS_WINDOWS else {}
        return base.hook_groups(self.home(environment) / "settings.json", launch, _EVENTS, **shell)

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        home = self.home(environment)
        tools = ("mcp__qmd__memory_search", "mcp__qmd__memory_get")
        allowed = (Item(home / "settings.json", ("permissions", "allow"), tool) for tool in tools)
        return [OwnFile(home / "rules/qmd.md", text), *allowed]

    def memory_folder(self, environment: Environment, folder: Path) -> Path | None:
        project = project_of(folder, environment)
        home = self.home(environment)
        settings = _settings(home / "settings.json") | _settings(project / ".claude/settings.local.json")
        if settings.get("autoMemoryDirectory"):
            return environment.path(str(settings["autoMemoryDirectory"]))
        return home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"

    def sent(self, fields: Record) -> bool:
        transcript = Path(str(fields.get("transcript_path") or "")).name
        return bool(transcript) and not transcript.startswith("rollout-")

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        return base.transcripts_in(self.home(environment) / "projects", depth=1)

    def wrote(self, record: Record) -> bool:
        kind = record.get("type")
        return "message" in record if kind in ("user", "assistant") else kind in ("attachment", *_SILENT_TYPES)

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        base.starts_in(conversation, record.get("cwd"))
        kind = record.get("type")
        attachment = part(record, "attachment")
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") in (None, "prompt"):
            typed_meanwhile = {**record, **attachment, "type": "user", "message": {"content": attachment.get("prompt")}}
            yield from self._message(typed_meanwhile, line, conversation)
        elif kind in ("user", "assistant"):
            yield from self._message(record, line, conversation)
        elif kind not in ("attachment", *_SILENT_TYPES):
            yield base.unknown(kind or "untyped")

    def _message(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        message = part(record, "message")
        content = message.get("content")
        is_a_programs = part(record, "origin").get("kind") not in (None, "human", "channel")
        if any(map(record.get, _NOT_SAID)) or is_a_programs or message.get("model") == "<synthetic>":
            return
        if not isinstance(content, str | list):
            yield base.unknown(record["type"], "no-content")
        stamp = record.get("timestamp")
        clean = self.typed if record["type"] == "user" else str
        yield from base.said(line, base.SPEAKERS[record["type"]], content, stamp, clean)
        for block in base.objects(content):
            if block.get("type") == "tool_use" and block.get("name") in ("Bash", "PowerShell"):
                base.begins(conversation, block.get("id"), part(block, "input").get("command"))
            elif block.get("type") == "tool_result":
                yield from base.ends(
                    conversation, block.get("tool_use_id"), line, stamp, worked=not block.get("is_error")
                )

    def typed(self, text: str) -> str:
        text = re.sub(_INSERT, "", text)
        return "" if re.match(_NOTICE, text) else text


def _settings(file: Path) -> dict[str, object]:
    try:
        return dict(json.loads(file.read_bytes().strip() or b"{}"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError) as error:
        raise QmdError(f"{file} is not a JSON object, so Claude Code's memory cannot be found") from error


CLIENT = Claude()
