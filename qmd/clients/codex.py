"""Codex."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from indexer.notes.transcripts.reader import Conversation, Reading, Undo
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from qmd.clients import base
from qmd.clients.base import Client, Edit, Launch, Record, Section, Setting, Transcript, part
from qmd.config.environment import Environment

_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit"}
_END_SECONDS = 3
"""Codex allows no more, and warns of a hook that asks for it."""
_WAIT = "mcp_optional_startup_grace_ms"
"""How long the first turn waits for servers: by default a second. `required` would stop Codex if qmd were broken."""
_WAIT_MILLISECONDS = 30_000
"""The time that Codex allows a server to start. The wait ends as soon as all have started or failed."""
_ARCHIVE = "archived_sessions"
_ID_CHARS = 36
_MOST_TURNS_UNDONE = 200
_TYPES = (
    "session_meta", "response_item", "event_msg", "turn_context", "compacted", "world_state", "token_usage_record",
    "dynamic_tools_updated", "inter_agent_communication", "inter_agent_communication_metadata", "security_risk_score",
    "realtime_item",
)  # fmt: skip
_SILENT_ITEMS = (
    r"reasoning|\w*compaction\w*|ghost_snapshot|agent_message|additional_tools|configuration_update|\w+_(?:call|output)"
)
_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_NOTICE = (
    r"\s*(?:</?(?:\w+_(?:context|instructions|notification)|INSTRUCTIONS|permissions|skill|user_shell_command"
    r"|user_action|turn_aborted|hook_prompt|recommended_plugins|collaboration_mode|image)[ >]"
    r"|# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec))"
)
_EDITOR_CONTEXT = r"(?ms)\A\s*# (?:Context from my IDE setup|Files mentioned by the user).*?^## My request[^\n]*"


class Codex(Client):
    name = "codex"
    title = "Codex"
    variables = ("CODEX_HOME",)
    session_variable = "CODEX_THREAD_ID"
    advice = "Codex runs no hook until you have trusted it: start Codex, and review qmd's hooks under /hooks."
    merging = f"Put {_WAIT} above the file's first [table]; without it the first turn has no tools. {Client.merging}"

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("CODEX_HOME") or "~/.codex")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = self.home(environment) / "config.toml"
        return [Setting(file, (_WAIT,), _wait_for(file)), Setting(file, ("mcp_servers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = self.home(environment) / "hooks.json"
        end = base.hook_groups(file, launch, {"end": "SessionEnd"}, timeout=_END_SECONDS)
        return [*base.hook_groups(file, launch, _EVENTS), *end]

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        override = self.home(environment) / "AGENTS.override.md"
        hides_the_other = override.is_file() and override.read_bytes().strip()
        return [Section(override if hides_the_other else override.with_name("AGENTS.md"), text)]

    def sent(self, fields: Record) -> bool:
        return Path(str(fields.get("transcript_path"))).name.startswith("rollout-")

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        """When turns are taken back, the thread goes on in a new file, whose name ends in THREAD_PIECE."""
        threads: dict[str, dict[str, Transcript]] = {}
        for folder in (_ARCHIVE, "sessions"):
            for each in base.transcripts_in(self.home(environment) / folder, depth=3):
                stem, _, piece = each.name.partition("_")
                threads.setdefault(stem[-_ID_CHARS:], {})[piece] = each
        return [_joined([pieces[key] for key in sorted(pieces)]) for pieces in threads.values()]  # ids sort by time

    def archive_of(self, folder: Path) -> Path | None:
        return folder.with_name(_ARCHIVE) if folder.name == "sessions" else None

    def wrote(self, record: Record) -> bool:
        return record.get("type") in _TYPES

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        kind, payload = record.get("type"), part(record, "payload")
        if kind == "session_meta":
            base.starts_in(conversation, payload.get("cwd"))
            conversation.is_left_out |= bool(part(payload, "source").keys() & {"subagent", "internal"})
            if isinstance(resumes_at := record.get("ordinal"), int):
                later = [ordinal for _, ordinal in conversation.state.get("turns", ()) if ordinal >= resumes_at]
                yield from _undo(conversation, len(later))
        elif kind == "response_item":
            yield from self._item(record, line, conversation)
        elif kind == "event_msg" and payload.get("type") == "thread_rolled_back":
            yield from _undo(conversation, payload.get("num_turns"))
        elif kind == "event_msg" and payload.get("type") == "item_completed":
            yield from _execution(part(payload, "item"), line, record.get("timestamp"), conversation)
        elif kind not in _TYPES:
            yield base.unknown(kind or "untyped")

    def _item(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        item, stamp = part(record, "payload"), record.get("timestamp")
        kind = item.get("type")
        if kind == "message":
            if item.get("role") == "assistant":
                yield from base.said(line, ASSISTANT, item.get("content"), stamp)
            elif item.get("role") == "user":
                content = _typed_blocks(item)
                messages = list(base.said(line, USER, content, stamp, self.typed))
                if messages or any(block.get("type") == "input_image" for block in base.objects(content)):
                    _begin_turn(conversation, line, record.get("ordinal"))
                yield from messages
        elif kind == "function_call" and item.get("name") in _SHELL_TOOLS:
            arguments = base.object_in(item.get("arguments"))
            base.command_begins(
                conversation, item.get("call_id"), _script(arguments.get("cmd") or arguments.get("command"))
            )
        elif kind == "function_call_output":
            if str(item.get("call_id")) in conversation.state.get("commands", ()):
                yield from base.command_ends(
                    conversation, item.get("call_id"), line, stamp, worked=_worked(item.get("output"))
                )
        elif not re.fullmatch(_SILENT_ITEMS, str(kind)):
            yield base.unknown("response_item", kind)

    def typed(self, text: str) -> str:
        return "" if re.match(_NOTICE, text) else re.sub(_EDITOR_CONTEXT, "", text)


def _wait_for(config: Path) -> int:
    """The wait to set, or the user's own if that is longer. Zero stands for each server's whole time-out."""
    import tomllib

    with suppress(OSError, ValueError):
        own = tomllib.loads(config.read_text("utf-8-sig")).get(_WAIT)
        if isinstance(own, int) and (own == 0 or own > _WAIT_MILLISECONDS):
            return own
    return _WAIT_MILLISECONDS


def _joined(pieces: list[Transcript]) -> Transcript:
    if len(pieces) == 1:
        return pieces[0]
    return pieces[0]._replace(
        signature=" ".join(each.signature for each in pieces),
        modified=max(each.modified for each in pieces),
        records=lambda: (record for each in pieces for _, record in base.records_of(each.place) if record),
    )


def _typed_blocks(message: Record) -> object:
    """The blocks that the user typed. Codex's context has the user's role too; newer versions label each block."""
    content = message.get("content")
    kinds = part(message, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if not (isinstance(content, list) and isinstance(kinds, list) and len(content) == len(kinds)):
        return content
    return [block for block, kind in zip(content, kinds, strict=True) if str(kind).startswith(("user.", "unknown"))]


def _begin_turn(conversation: Conversation, line: int, ordinal: object) -> None:
    turn = [line, ordinal if isinstance(ordinal, int) else -1]
    conversation.state["turns"] = [*conversation.state.get("turns", ()), turn][-_MOST_TURNS_UNDONE:]


def _undo(conversation: Conversation, count: object) -> Iterator[Undo]:
    turns = conversation.state.get("turns")
    if turns and isinstance(count, int) and count > 0:
        conversation.state["turns"] = turns[:-count]
        yield Undo(turns[-count:][0][0])


def _execution(item: Record, line: int, stamp: object, conversation: Conversation) -> Iterator[Reading]:
    """Reads a `CommandExecution`, which newer versions record even for a command that outlasts its call."""
    if item.get("type") == "CommandExecution" and item.get("source") != "unified_exec_interaction":
        base.command_begins(conversation, item.get("id"), _script(item.get("command")))
        yield from base.command_ends(conversation, item.get("id"), line, stamp, worked=item.get("exit_code") == 0)


def _script(command: object) -> object:
    """The command without the shell that ran it."""
    if not isinstance(command, list):
        return command
    import shlex

    words = list(map(str, command))
    has_a_shell = len(words) > 2 and re.fullmatch(r"(?i)(?:.*[/\\])?(?:\w*sh|powershell)(?:\.exe)?", words[0])
    return words[-1] if has_a_shell and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)


def _worked(output: object) -> bool:
    """Reads the exit status that Codex puts before the command's own output, or in older versions around it."""
    text = "\n".join(base.texts_in(output))
    if text.startswith("{"):
        return part(base.object_in(text), "metadata").get("exit_code") == 0
    return bool(re.search(r"(?m)^(?:Process exited with code|Exit code:) 0$", text.partition("Output:")[0]))


CLIENT = Codex()
