"""Claude Code."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from indexer.notes.transcripts.reader import Conversation, Reading, Undo
from indexer.notes.transcripts.speakers import USER
from qmd.argv import is_on
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, OwnFile, Record, Setting, Transcript, part
from qmd.config.environment import Environment
from qmd.config.project import checkout_of, repository_of

PLUGIN = "qmd-memory@qmd"
_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "end": "SessionEnd"}
_AUTOMATED_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_OTHER_TYPES = (
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-resumed",
    "api-request-route", "api-request-shape", "atis-latch", "attachment", "attribution-snapshot", "bridge-session",
    "call-started", "content-replacement", "continued-in", "cost-state", "custom-title", "declined-call",
    "denial-counts", "file-history-delta", "file-history-snapshot", "fork-context-ref", "last-prompt", "memory-mode",
    "mode", "permission-mode", "pr-link", "progress", "queue-operation", "relocated", "session-owner", "summary",
    "system", "tag", "tools-used", "worktree-state",
)  # fmt: skip
_FROM_AN_AGENT = r"(?:teammate|cross-session|agent)-message"
_RELAYED = rf"(?s)<({_FROM_AN_AGENT})(?: [\w-]+=.*?(?:</\1>|\Z)|>.{{0,10000}}?</\1>)"
_NOTICE = (
    rf"\s*(?:</?(?:(?:local-)?command-\w+|bash-\w+|task-notification|[\w-]+-hook|{_FROM_AN_AGENT})[ >]"
    r"|\[Request interrupted by user|\[Image: source: |(?:Another Claude|A peer) session sent a message"
    r"|Caveat: The messages below were generated|This session is being continued from a previous conversation)"
)
_INSERTS = r"system-reminder|ide_\w+"
_INSERT = (
    # On lines of its own it may quote its own closing tag, or have lost it.
    rf"(?m)<({_INSERTS})>\n(?s:.*?)(?:^</\1>|</\1>$|\Z)"
    rf"|<({_INSERTS})>(?:.{{0,10000}}?</\2>)"
    rf"|^<({_INSERTS})>(?s:.*?)(?:</\3>|\Z)"
)
_REFUSAL = r"(?s)The user doesn't want to proceed with this tool use\..{0,200}?the user said:\s(.*)"
_NO_MEMORY = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
_MOST_NOTED = 50
_LONGEST_HELD_PROMPT = 4000
_LONGEST_FOLDER_NAME = 200


class Claude(Client):
    name = "claude"
    title = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    merging = f"It also fits a project's .mcp.json, and claude_desktop_config.json for Claude Desktop. {Client.merging}"

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("CLAUDE_CONFIG_DIR") or "~/.claude")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        server = launch.server()
        if "QMD_CLIENT" in launch.variables:  # what is printed names no client, and fits others too
            server["alwaysLoad"] = True  # else the first turn does not wait for it, and its tools must be looked up
        return [Setting(_state_file(environment), ("mcpServers", "qmd"), server)]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        shell = {"shell": "powershell"} if base.IS_WINDOWS else {}
        return base.hook_groups(self.home(environment) / "settings.json", launch, _EVENTS, **shell)

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        home = self.home(environment)
        tools = ("mcp__qmd__memory_search", "mcp__qmd__memory_get")
        allowed = (Item(home / "settings.json", ("permissions", "allow"), tool) for tool in tools)
        return [OwnFile(home / "rules/qmd.md", text), *allowed]

    def has_the_plugin(self, environment: Environment) -> bool:
        """Only the user's settings count, since a project's may have come with a clone."""
        return part(_settings(self.home(environment) / "settings.json"), "enabledPlugins").get(PLUGIN) is True

    def memory_folder(self, environment: Environment, folder: Path) -> Path | None:
        folder = Path(os.path.realpath(folder))
        checkout = checkout_of(folder)  # for the client, a home folder under git is one too
        project = repository_of(checkout) if checkout else folder
        home = self.home(environment)
        users = _settings(home / "settings.json")
        projects = {
            **_settings(folder / ".claude/settings.json"),
            **_settings(folder / ".claude/settings.local.json"),
            **_settings(project / ".claude/settings.local.json"),
        }
        own = _named_memory(users, environment)
        named = _named_memory({**users, **projects}, environment)
        # The client starts no hook or server for a project until it has accepted that project's settings.
        is_calling = environment.get("QMD_CLIENT") == self.name
        if named not in (None, own) and not (is_calling or _is_trusted(folder, environment)):
            named = own
        if named is None:
            return None
        if chosen := _allowed_folder(named, environment):
            return chosen
        usual = home / "projects" / _folder_name(project) / "memory"
        beside = Path(environment.get("QMD_TRANSCRIPT")).parent
        if is_calling and beside.parent.name == "projects" and not usual.is_dir():
            return next(filter(Path.is_dir, (beside.parent / usual.parent.name / "memory", beside / "memory")), usual)
        return usual

    def sent(self, fields: Record) -> bool:
        transcript = Path(str(fields.get("transcript_path") or "")).name
        return bool(transcript) and not transcript.startswith("rollout-")

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        return base.transcripts_in(self.home(environment) / "projects", depth=1)

    def wrote(self, record: Record) -> bool:
        kind = record.get("type")
        return "message" in record if kind in ("user", "assistant") else kind in _OTHER_TYPES

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        base.starts_in(conversation, record.get("cwd"))
        kind = record.get("type")
        attachment = part(record, "attachment")
        if kind in ("user", "assistant"):
            yield from self._message(record, line, conversation)
        elif kind == "queue-operation" and record.get("reason") == "absorbed_mid_turn":
            yield from self._typed_meanwhile(record, record.get("content"), line, conversation)
        elif attachment.get("type") == "queued_command" and attachment.get("commandMode") in (None, "prompt"):
            yield from self._typed_meanwhile({**record, **attachment}, attachment.get("prompt"), line, conversation)
        elif kind == "last-prompt" and record.get("explicit"):
            yield from _rewound(line, conversation)
        elif kind not in _OTHER_TYPES:
            yield base.unknown(kind or "untyped")

    def _message(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        if _is_automated(record):
            return
        content = part(record, "message").get("content")
        if not isinstance(content, str | list):
            yield base.unknown(record["type"], "no-content")
        stamp = record.get("timestamp")
        conversation.state.pop("branch", None)
        is_users = record["type"] == "user"
        for message in base.said(line, base.SPEAKERS[record["type"]], content, stamp, self.typed if is_users else str):
            if is_users:
                _note_branch(record, message.text, line, conversation)
            yield message
        for block in base.objects(content):
            if block.get("type") == "tool_use" and block.get("name") in ("Bash", "PowerShell"):
                base.command_begins(conversation, block.get("id"), part(block, "input").get("command"))
            elif block.get("type") == "tool_result":
                result = part(record, "toolUseResult")
                worked = not (block.get("is_error") or result.get("interrupted") or result.get("backgroundTaskId"))
                yield from base.command_ends(conversation, block.get("tool_use_id"), line, stamp, worked=worked)
                yield from base.said(line, USER, _reason_for_refusing(record, block) or _answers(result), stamp)

    def _typed_meanwhile(
        self, record: Record, content: object, line: int, conversation: Conversation
    ) -> Iterator[Reading]:
        """Reads a prompt typed during a turn. It comes in a queue record, an attachment, or both in either order."""
        if _is_automated(record):
            return
        for message in base.said(line, USER, content, record.get("timestamp"), self.typed):
            unpaired = conversation.state.get("queued", [])
            digest = zlib.crc32(message.text.encode())
            is_attached = "attachment" in record
            if [digest, not is_attached] in unpaired:
                unpaired.remove([digest, not is_attached])
            else:
                conversation.state["queued"] = [*unpaired, [digest, is_attached]][-_MOST_NOTED:]
                yield message

    def typed(self, text: str) -> str:
        text = re.sub(_RELAYED, "", re.sub(_INSERT, "", text))
        return _slash_command(text) if re.match(_NOTICE, text) else text


def _is_automated(record: Record) -> bool:
    is_synthetic = part(record, "message").get("model") == "<synthetic>"
    origin = part(record, "origin").get("kind")
    return any(map(record.get, _AUTOMATED_FLAGS)) or is_synthetic or origin not in (None, "human", "channel")


def _slash_command(text: str) -> str:
    """A slash command as it was typed, if words follow its name. A built-in one that sets an option gives nothing."""
    opening, _, rest = text.strip().partition("<command-args>")
    name = re.search(r"<command-name>/?([^<]*)", opening)
    words = rest.partition("</command-args>")[0].strip()
    is_a_setting = opening.startswith("<command-name>") and re.fullmatch(r"[!-~]*", words)
    return f"/{name[1]} {words}" if name and words and opening.startswith("<command-") and not is_a_setting else ""


def _reason_for_refusing(record: Record, block: Record) -> object:
    if not block.get("is_error") or part(record, "permissionDecision").get("decision") == "accept":
        return ""  # a tool that ran can print anything
    refusal = re.match(_REFUSAL, "".join(base.texts_in(block.get("content"))))
    return refusal and (record.get("userFeedback") or refusal[1])


def _answers(result: Record) -> str:
    """The answers to `AskUserQuestion`, each after its question, without which it says little."""
    if "questions" not in result or "afkTimeoutMs" in result:
        return ""
    lines = []
    for question, answer in part(result, "answers").items():
        annotation = part(result, "annotations", question)
        if isinstance(answer, str) and answer not in ("", "[No preference]") and not annotation.get("unanswered"):
            lines.append(f"{question} → {answer}")
        lines += base.texts_in(annotation.get("notes"))
    return "\n".join([*lines, *base.texts_in(result.get("response"))])


def _note_branch(record: Record, prompt: str, line: int, conversation: Conversation) -> None:
    """A prompt with the parent of an earlier one follows a rewind, or comes from a second window."""
    parent = str(record.get("parentUuid"))[:8]
    prompts = conversation.state.get("prompts", {})
    if (earlier := prompts.pop(parent, None)) and len(prompt) <= _LONGEST_HELD_PROMPT:
        conversation.state["branch"] = [earlier, prompt, record.get("timestamp")]
    conversation.state["prompts"] = dict([*prompts.items(), (parent, line)][-_MOST_NOTED:])


def _rewound(line: int, conversation: Conversation) -> Iterator[Reading]:
    """Undoes a rewound branch. The record of a rewind follows the new prompt, so that prompt is given again."""
    if branch := conversation.state.pop("branch", None):
        earlier, prompt, stamp = branch
        yield Undo(earlier)
        yield from base.said(line, USER, prompt, stamp)


def _state_file(environment: Environment) -> Path:
    return environment.path(environment.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"


def _settings(file: Path) -> Record:
    """Reads a settings file. Like the client, this ignores one that it cannot read."""
    with suppress(OSError, ValueError, RecursionError):
        if file.is_file():
            return part(json.loads(file.read_bytes()))
    return {}


def _named_memory(settings: Record, environment: Environment) -> str | None:
    """The memory folder that the settings name: empty for the usual one, and None if memory is turned off."""
    switch = part(settings, "env").get(_NO_MEMORY, environment.get(_NO_MEMORY))
    if is_on(str(switch), default=settings.get("autoMemoryEnabled") is False):
        return None
    return str(settings.get("autoMemoryDirectory") or "")


def _is_trusted(folder: Path, environment: Environment) -> bool:
    """Trust in a folder reaches those below it, but not into a repository."""
    checkout = checkout_of(folder, environment)
    places = [folder, repository_of(checkout)] if checkout else [folder, *folder.parents]
    known = part(_settings(_state_file(environment)), "projects")
    return any(part(known, place.as_posix()).get("hasTrustDialogAccepted") is True for place in places)


def _allowed_folder(named: str, environment: Environment) -> Path | None:
    """The named folder, unless it is relative or holds all of the home folder."""
    if re.search("[\0\ud800-\udfff]", named) or not (named.startswith("~/") or os.path.isabs(named)):
        return None
    folder = environment.path(named)
    return None if environment.home.resolve().is_relative_to(os.path.realpath(folder)) else folder


def _folder_name(project: Path) -> str:
    """The project's folder name. The client counts in UTF-16, and ends a cut name with a 32-bit hash in base 36."""
    units = memoryview(str(project).encode("utf-16", "replace")).cast("H")[1:]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST_FOLDER_NAME:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_FOLDER_NAME]}-{digits}"


CLIENT = Claude()
