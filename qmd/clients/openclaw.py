"""OpenClaw. Its plugin, in `qmd/openclaw_plugin/`, serves the tools and runs the hooks."""

import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, Reading
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, Record, Setting, part
from qmd.config.environment import Environment

_PLUGIN = "qmd-memory"
_ENTRY = ("plugins", "entries", _PLUGIN)
_BUNDLED_PLUGIN = "memory-core"
_DEEPEST_INCLUDE = 10
_INDEX_PLACES = ("QMD_WORKSPACE", "QMD_CONFIG_DIR", "INDEX_PATH")
_SILENT_TYPES = (
    "session", "session_info", "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label",
)  # fmt: skip
_SILENT_ROLES = ("system", "developer", "tool", "toolResult", "bashExecution", "custom")
_OWN_MODELS = ("delivery-mirror", "gateway-injected")
"""Named as the author of what the gateway itself puts in the assistant's mouth."""
_INSERT = (
    r"(?m)^[^\n]{1,80}\(untrusted[^)\n]{0,80}\):\n```json\n(?s:.*?)(?:^```$|\Z)"
    r"|^Untrusted context \(metadata(?s:.*)"
    r"|^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>(?s:.*?)(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|^System(?: \(untrusted\))?: \[\d{4}-.*(?:\n.+)*"  # an event, such as the output of a command that has ended
    r"|^\[(?:media attached|message_id)\b.*\]$|^To send an image back, prefer the message tool.*|^<media:\w+>.*"
)
_ENVELOPE = r"\A\s*\[[^\]\n]{0,200}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}\] ?"
_NOTICE = (
    r"\s*(?:Read HEARTBEAT\.md if it exists|A new session was started via /|Pre-compaction memory flush"
    r"|A (?:subagent|background) task \"|An async command you ran earlier|A scheduled (?:reminder|cron event)"
    r"|OpenClaw runtime context \(internal\)|\[(?:cron:|System Message\]|Subagent Context\]|OpenClaw heartbeat))"
)
_MARKUP = r"(?m)^\s*<(think(?:ing)?)>(?s:.*?)(?:</\1>|\Z)|</?final>|\[\[ ?(?:reply_to|audio_as_voice)[^\]\n]{0,80}\]\]"
_SILENCES = ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP")


class OpenClaw(Client):
    name = program = "openclaw"
    title = "OpenClaw"
    variables = ("OPENCLAW_PROFILE", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH")
    advice = merging = (
        "Restart OpenClaw's gateway. "
        "This is for OpenClaw 2026.8.1 and later; for earlier releases, use `qmd setup openclaw --legacy`."
    )

    def home(self, environment: Environment) -> Path:
        profile = environment.get("OPENCLAW_PROFILE")
        folder = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
        home = environment.path(environment.get("OPENCLAW_HOME") or environment.home)
        return environment.path(environment.get("OPENCLAW_STATE_DIR") or home / folder)

    def config_file(self, environment: Environment) -> Path:
        return environment.path(environment.get("OPENCLAW_CONFIG_PATH") or self.home(environment) / "openclaw.json")

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = self.config_file(environment)
        config: dict[str, Any] = {"command": launch.command, "deadlineSeconds": 10}
        # The plugin gives each workspace an index of its own.
        variables = {name: value for name, value in launch.variables.items() if name not in _INDEX_PLACES}
        if variables:
            config["env"] = variables
        dreaming = _dreaming(file) if file.exists() else None
        if dreaming is not None:
            config["dreaming"] = dreaming
        return [
            Item(file, ("plugins", "load", "paths"), str(Path(__file__).parents[1] / "openclaw_plugin")),
            Setting(file, ("plugins", "slots", "memory"), _PLUGIN),
            Setting(file, (*_ENTRY, "enabled"), True),
            *(Setting(file, (*_ENTRY, "config", key), value) for key, value in config.items()),
        ]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        file = self.config_file(environment)
        return [
            *self.tools(environment, launch),
            Setting(file, (*_ENTRY, "config", "autoRecall"), True),
            Setting(file, (*_ENTRY, "hooks", "allowConversationAccess"), True),
        ]

    def wrote(self, record: Record) -> bool:
        return record.get("type") in ("message", *_SILENT_TYPES)

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        kind = record.get("type")
        if kind == "session":
            base.starts_in(conversation, record.get("cwd"))
        if kind != "message":
            yield from () if kind in _SILENT_TYPES else [base.unknown(kind or "untyped")]
            return
        message = part(record, "message")
        role = message.get("role")
        is_a_programs = part(message, "provenance").get("kind") not in (None, "external_user")
        if is_a_programs or role in _SILENT_ROLES or message.get("model") in _OWN_MODELS:
            return
        if role not in tuple(base.SPEAKERS):
            yield base.unknown(kind, role or "no-role")
            return
        stamp = record.get("timestamp") or message.get("timestamp")
        clean = self.typed if role == "user" else _answered
        yield from base.said(line, base.SPEAKERS[str(role)], message.get("content"), stamp, clean)

    def typed(self, text: str) -> str:
        text = re.sub(_ENVELOPE, "", re.sub(_INSERT, "", text))
        return "" if re.match(_NOTICE, text) else text


def _answered(text: str) -> str:
    text = re.sub(_MARKUP, "", text)
    return "" if text.strip() in _SILENCES else text


def _dreaming(file: Path) -> Any:
    """OpenClaw reads these settings from whichever plugin holds the memory slot. None if the user has made none."""
    plugins = _at(_read(file), "plugins")
    slot = str(_at(plugins, "slots", "memory") or _BUNDLED_PLUGIN)
    holders, bundled = (_at(plugins, "entries", name, "config", "dreaming") for name in (slot, _BUNDLED_PLUGIN))
    if slot.lower() == "none":  # then nothing dreams
        return _merged(bundled, {"enabled": False})
    return bundled if holders is None else _merged(bundled, holders)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _read(file: Path, depth: int = 0) -> Any:
    import json5

    try:
        if depth > _DEEPEST_INCLUDE:
            raise ValueError("its includes nest too deeply")
        return _with_includes(json5.loads(file.read_text(encoding="utf-8-sig")), file.parent, depth)
    except (OSError, ValueError) as error:
        raise QmdError(f"cannot read {file} ({error}), which may hold your choice of `dreaming`; correct it") from None


def _with_includes(value: Any, folder: Path, depth: int) -> Any:
    """`$include` names a file or several, and the keys beside it outrank theirs."""
    if not isinstance(value, dict):
        return value
    names = value.pop("$include", [])
    parts = [_read(folder / str(name), depth + 1) for name in (names if isinstance(names, list) else [names])]
    own = {key: _with_includes(each, folder, depth) for key, each in value.items()}
    return reduce(_merged, [*parts, own])


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), each) for key, each in later.items()}


CLIENT = OpenClaw()
