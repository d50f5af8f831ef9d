"""OpenClaw. Its plugin, in `qmd/openclaw_plugin/`, serves the tools and runs the hooks."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from itertools import pairwise
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, Reading
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from indexer.support.digests import sha256_hex
from qmd.clients import base
from qmd.clients.base import Client, Edit, Item, Launch, Record, Setting, Transcript, part, value_at
from qmd.config.environment import Environment

_PLUGIN = "qmd-memory"
_ENTRY = ("plugins", "entries", _PLUGIN)
_BUNDLED_PLUGIN = "memory-core"
_DEEPEST_INCLUDE = 10
_SET_BY_THE_PLUGIN = ("QMD_WORKSPACE", "QMD_CONFIG_DIR", "INDEX_PATH", "QMD_CLIENT")
_SILENT_TYPES = (
    "session", "session_info", "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label", "reset", "leaf",
)  # fmt: skip
_SILENT_ROLES = ("system", "developer", "tool", "toolResult", "bashExecution", "custom")
_OWN_MODELS = ("delivery-mirror", "gateway-injected")
"""The models named as authors of the messages that the gateway itself writes."""
_INSERT = (
    r"(?m)^[^\n]{1,120}(?:\(untrusted[^)\n]{0,80}\):|⟦openclaw:ctx⟧)\n```json\n(?s:.*?)(?:^```$|\Z)"
    r"|^(?:Untrusted context \(metadata|Context: ⟦openclaw:ctx⟧$)(?s:.*)"
    r"|^.{1,120}⟦openclaw:ctx⟧$(?:\n.+)*"
    r"|^(?:Context:\n)?<active_memory_plugin>(?s:.*?)(?:</active_memory_plugin>|\Z)"
    r"|^Delivery: .*`message` tool.*"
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
_DIRECT_KEY = r"agent:[^:]+:(?:main|tui-[^:]+|(?:explicit|dashboard):[^:]+|(?:[^:]+:){0,2}(?:direct|dm):.+)"
_SHARED_KEY = r"agent:[^:]+:(?:.*:)?(?:group|channel|room|thread|topic|cron|hook|heartbeat|subagent|acp)(?::|$)"
_SESSIONS = """
    SELECT session_id, session_key, session_scope, coalesce(transcript_updated_at, updated_at) FROM session_windows
    WHERE coalesce(chat_type, 'direct') = 'direct' AND NOT acp_owned
        AND coalesce(spawned_by, plugin_owner_id, hook_external_content_source) IS NULL
    ORDER BY 4
"""
_OPENINGS = """
    SELECT seq, event_id, created_at FROM transcript_event_identities WHERE session_id = :id AND event_type = 'reset'
    UNION SELECT * FROM (
        SELECT seq, event_id, created_at FROM transcript_event_identities
        WHERE session_id = :id AND event_type != 'session' ORDER BY seq LIMIT 1
    ) ORDER BY 1
"""
_NO_END = 2**62


class OpenClaw(Client):
    name = "openclaw"
    title = "OpenClaw"
    variables = ("OPENCLAW_PROFILE", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH")
    loads_the_notes = True
    conversations = "only the owner's direct chats"
    merging = (
        "Restart OpenClaw's gateway. "
        "This is for OpenClaw 2026.8.1 and later; for earlier releases, use `qmd setup openclaw --legacy`."
    )
    advice = (
        f"{merging} On a chat channel, OpenClaw knows its owner by `commands.ownerAllowFrom`. If others may write to "
        'it too, set `session.dmScope` to "per-channel-peer", or qmd recalls no conversations in the shared session.'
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
        if launch.may_write:
            config["write"] = True
        variables = {name: value for name, value in launch.variables.items() if name not in _SET_BY_THE_PLUGIN}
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

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        """Lets the plugin load, which has rules of its own. This is not printed, as a merge would replace the list."""
        file = self.config_file(environment)
        if not file.exists():
            return []
        plugins = value_at(_read(file), "plugins")
        if value_at(plugins, "enabled") is False or _PLUGIN in base.listed(value_at(plugins, "deny")):
            raise QmdError(f"{file}: plugins.enabled or plugins.deny keeps {_PLUGIN} off, so nothing was changed")
        if _includes_plugins(file):
            raise QmdError(
                f"{file} takes its `plugins` from an $include, so nothing was changed; move them into that file, "
                "or merge what `qmd setup openclaw --hooks` prints, which recalls notes but keeps no conversations"
            )
        # An empty list allows every plugin.
        return [Item(file, ("plugins", "allow"), _PLUGIN)] if value_at(plugins, "allow") else []

    def transcripts(self, environment: Environment) -> Iterator[Transcript]:
        file = self.config_file(environment)
        settings: Callable[[], Any] = cache(lambda: _read(file) if file.exists() else {})
        for agent in self.home(environment).glob("agents/*"):
            yield from _in_files(agent / "sessions")
            database = agent / "agent/openclaw-agent.sqlite"
            if database.exists():
                yield from _in_database(database, partial(_workspace, agent.name, settings, environment))

    def wrote(self, record: Record) -> bool:
        return record.get("type") in ("message", *_SILENT_TYPES)

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        kind = record.get("type")
        if kind == "message":
            yield from self._message(record, line, conversation)
        elif kind == "session":
            base.starts_in(conversation, record.get("cwd"))
            if record.get("isFound"):
                conversation.state["is_found"] = True
        elif kind not in _SILENT_TYPES:
            yield base.unknown(kind or "untyped")

    def _message(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        message = part(record, "message")
        role = message.get("role")
        content = message.get("content")
        stamp = record.get("timestamp") or message.get("timestamp")
        # In a folder that the user has added, everyone counts.
        is_owners_only = bool(conversation.source or conversation.state.get("is_found"))
        if role == "user":
            is_owners = part(message, "__openclaw").get("senderIsOwner") is True
            conversation.state["counts"] = not _is_automated(message) and (is_owners or not is_owners_only)
        if role not in (*base.SPEAKERS, *_SILENT_ROLES):
            yield base.unknown("message", role or "no-role")
        elif not conversation.state.get("counts", not is_owners_only):  # nor does the rest of that turn
            return
        elif role == "user":
            yield from base.said(line, USER, content, stamp, self.typed)
        elif role == "toolResult":
            worked = not message.get("isError") and part(message, "details").get("exitCode") == 0
            yield from base.command_ends(conversation, message.get("toolCallId"), line, stamp, worked=worked)
        elif role == "assistant" and not _is_automated(message):
            yield from base.said(line, ASSISTANT, content, stamp, _without_markup)
            for block in base.objects(content):
                if block.get("type") == "toolCall" and block.get("name") in ("exec", "bash"):
                    base.command_begins(conversation, block.get("id"), part(block, "arguments").get("command"))

    def typed(self, text: str) -> str:
        text = _without_inserts(text)
        return "" if re.match(_NOTICE, text) else text


def _without_inserts(text: str) -> str:
    return re.sub(_ENVELOPE, "", re.sub(_INSERT, "", text))


def _is_automated(message: Record) -> bool:
    if part(message, "provenance").get("kind") not in (None, "external_user") or message.get("model") in _OWN_MODELS:
        return True
    texts = base.texts_in(message.get("content")) if message.get("role") == "user" else []
    return any(re.match(_NOTICE, _without_inserts(base.without_recalled(text))) for text in texts)


def _without_markup(text: str) -> str:
    text = re.sub(_MARKUP, "", text)
    return "" if text.strip() in _SILENCES else text


def _is_direct(key: str, *, is_main: bool = False) -> bool:
    """True if the session's key is that of a direct chat. Each message tells who spoke there."""
    return bool(is_main or re.fullmatch(_DIRECT_KEY, key)) and key != "global" and not re.match(_SHARED_KEY, key)


def _in_files(folder: Path) -> Iterator[Transcript]:
    """The JSONL transcripts of earlier releases. Only `sessions.json` says whose chat a file was."""
    try:
        sessions = base.object_in((folder / "sessions.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return
    names: set[str] = set()
    for key in filter(_is_direct, sessions):
        entry = part(sessions, key)
        if entry.get("chatType") in (None, "direct") and not entry.get("spawnedBy"):
            names.update(map(str, [entry.get("sessionId"), *base.listed(entry.get("usageFamilySessionIds"))]))
    yield from (each for each in base.transcripts_in(folder, depth=0) if each.name in names)


def _in_database(database: Path, workspace: Callable[[], str]) -> Iterator[Transcript]:
    """A session keeps its id through `/new`, and a rewind copies it to another id.

    So a conversation runs from one reset to the next, and is named after its first event. The plugin names it so too.
    """
    latest = {}
    with base.read_only_database(database) as connection:
        if not connection.execute("PRAGMA table_info(session_windows)").fetchall():  # of an earlier release
            return
        for session, key, scope, updated in connection.execute(_SESSIONS).fetchall():
            if not _is_direct(key, is_main=scope == "shared-main"):
                continue
            openings = connection.execute(_OPENINGS, {"id": session}).fetchall()
            for (start, event, _), (end, _, modified) in pairwise([*openings, (_NO_END, "", updated)]):
                name = f"{sha256_hex(key)[:8]}-{event}"
                records = partial(_records, database, session, start, end, workspace)
                signature = f"{session} {end} {modified}"
                latest[name] = Transcript(f"{database}#{name}", name, signature, modified / 1000, records=records)
    yield from latest.values()


def _records(database: Path, session: str, start: int, end: int, workspace: Callable[[], str]) -> Iterator[Record]:
    events = "SELECT * FROM transcript_events WHERE session_id = ? AND seq >= ? AND seq < ? ORDER BY seq"
    with base.read_only_database(database) as connection:
        header = next(map(_event, connection.execute(events, (session, 0, start))), {})
    yield {"type": "session", "cwd": workspace() or header.get("cwd"), "isFound": True}
    with base.read_only_database(database) as connection:
        shared = [
            row[0] for row in connection.execute("SELECT conversation_id FROM conversations WHERE kind != 'direct'")
        ]
        records = list(map(_event, connection.execute(events, (session, start, end))))
    for record in _current_branch(records):
        # A group can be routed into the main session. What the owner says there counts as anyone's.
        is_shared = part(record, "message", "__openclaw", "transport").get("conversationRef") in shared
        yield {**record, "message": {**record["message"], "__openclaw": {}}} if is_shared else record


def _event(row: Any) -> Record:
    if row["event_json"] is not None:
        return base.object_in(row["event_json"])
    import pyzstd

    try:
        return base.object_in(pyzstd.decompress(row["event_zstd"] or b""))
    except pyzstd.ZstdError:
        return {}


def _current_branch(records: list[Record]) -> list[Record]:
    """The events that were not taken back. They form a tree, and a `leaf` goes back to an earlier one."""
    if not any(record.get("type") == "leaf" for record in records):
        return records
    path: list[Record] = []
    for record in reversed(records):
        if not path or record.get("id") == path[-1].get("targetId" if path[-1].get("type") == "leaf" else "parentId"):
            path.append(record)
    return path[::-1]


def _workspace(agent: str, settings: Callable[[], Any], environment: Environment) -> str:
    """The agent's workspace in the settings. Empty if they name none; a session's own folder is then used."""
    agents = value_at(settings(), "agents")
    listed = (each for each in base.objects(value_at(agents, "list")) if each.get("id") == agent)
    folder = value_at(value_at(agents, "entries", agent) or next(listed, None), "workspace")
    if not folder and agent == "main":
        folder = value_at(agents, "defaults", "workspace")
    is_plain = isinstance(folder, str) and folder.startswith(("~", os.sep)) and "${" not in folder
    return str(environment.path(folder)) if is_plain else ""


def _includes_plugins(file: Path) -> bool:
    """True if a key that `setup` writes may have its value in another file."""
    settings = _read(file, follows=False)
    on_the_way = [_ENTRY[:1], _ENTRY[:2], _ENTRY, *((*_ENTRY, key) for key in ("config", "hooks"))]
    on_the_way += [("plugins", key) for key in ("load", "slots", "allow")]
    at_the_top = _with_includes({"$include": value_at(settings, "$include") or []}, file.parent, 0)
    return bool(value_at(at_the_top, "plugins")) or any(value_at(settings, *keys, "$include") for keys in on_the_way)


def _dreaming(file: Path) -> Any:
    """The user's `dreaming` settings, or None. OpenClaw reads them from the plugin that holds the memory slot."""
    plugins = value_at(_read(file), "plugins")
    slot = str(value_at(plugins, "slots", "memory") or _BUNDLED_PLUGIN)
    holders, bundled = (value_at(plugins, "entries", name, "config", "dreaming") for name in (slot, _BUNDLED_PLUGIN))
    if slot.lower() == "none":  # then nothing dreams
        return _merged(bundled, {"enabled": False})
    return bundled if holders is None else _merged(bundled, holders)


def _read(file: Path, depth: int = 0, *, follows: bool = True) -> Any:
    from qmd.config.json_text import parsed

    try:
        if depth > _DEEPEST_INCLUDE:
            raise ValueError("its includes nest too deeply")
        settings = parsed(file.read_text(encoding="utf-8-sig").strip() or "{}")
        return _with_includes(settings, file.parent, depth) if follows else settings
    except (OSError, ValueError) as error:
        raise QmdError(f"cannot read {file} ({error}), which holds OpenClaw's settings; correct it") from None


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
