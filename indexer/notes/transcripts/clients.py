"""One line of a transcript, as Claude Code, Codex or OpenClaw writes it. Its shape tells which."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from indexer.notes.comments import without_recalled
from indexer.notes.transcripts import injected
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from indexer.sources.decode import decode_verbatim

BROKEN = "not JSON"
_OTHER = "other"
_SPEAKERS = {"user": USER, "assistant": ASSISTANT}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_CLAUDE_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_OWN_MODELS = ("<synthetic>", "delivery-mirror", "gateway-injected")
"""Named as the author of what a client itself puts in the assistant's mouth."""
_SILENT_TYPES = (
    # Claude Code
    "summary", "system", "progress", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode",
    "custom-title", "ai-title", "agent-name", "tag", "pr-link",
    # Codex, whose events repeat its messages
    "session_meta", "turn_context", "event_msg", "compacted",
    # OpenClaw
    "session", "session_info", "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label",
)  # fmt: skip
_SILENT_ROLES = ("system", "developer", "tool", "toolResult", "bashExecution", "custom")
_SILENT_CODEX_ITEMS = r"reasoning|compaction|ghost_snapshot|\w+_call|\w+_output"

Record = Mapping[str, Any]


class Speech(NamedTuple):
    speaker: str
    text: str
    moment: datetime | None


class Unknown(NamedTuple):
    kind: str


Reading = Speech | Unknown | None
"""None for a known kind of line in which nobody speaks."""


def read_line(line: bytes) -> Reading:
    record = _parsed(line)
    if record is None:
        return Unknown(BROKEN)
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return _claude_message(record)
    if kind == "attachment":
        return _claude_attachment(record)
    if kind == "response_item":
        return _codex_item(record)
    if kind == "message":
        return _openclaw_message(record)
    if kind in _SILENT_TYPES:
        return None
    return _unknown(kind or "untyped")


def _parsed(line: bytes) -> Record | None:
    line = line.removeprefix(b"\xef\xbb\xbf")
    if not re.match(rb"\s*\{", line):
        return None
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = decode_verbatim(line).text
    try:
        record: Record = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return record


def _unknown(*names: object) -> Unknown:
    """`status` shows the kind, so it must be a name and not content."""
    if all(isinstance(name, str) and re.fullmatch(r"[A-Za-z_.:-]{1,40}", name) for name in names):
        return Unknown("/".join(map(str, names)))
    return Unknown(_OTHER)


def _part(record: Record, name: str) -> Record:
    part = record.get(name)
    return part if isinstance(part, dict) else {}


def _is_from_a_program(origin: Record) -> bool:
    return origin.get("kind") not in (None, "human", "channel", "external_user")


def _claude_message(record: Record) -> Reading:
    message = _part(record, "message")
    if any(map(record.get, _CLAUDE_NOT_SAID)) or _is_from_a_program(_part(record, "origin")):
        return None
    clean = injected.typed_in_claude if record["type"] == "user" else str
    return _speech(record, {**message, "role": record["type"]}, clean)


def _claude_attachment(record: Record) -> Reading:
    """What the user types while the assistant is at work is kept as an attachment."""
    attachment = _part(record, "attachment")
    if attachment.get("type") != "queued_command" or attachment.get("commandMode") not in (None, "prompt"):
        return None
    return _claude_message({**record, **attachment, "type": "user", "message": {"content": attachment.get("prompt")}})


def _codex_item(record: Record) -> Reading:
    payload = _part(record, "payload")
    kind = payload.get("type")
    if kind == "message":
        return _speech(record, payload, injected.typed_in_codex if payload.get("role") == "user" else str)
    if isinstance(kind, str) and re.fullmatch(_SILENT_CODEX_ITEMS, kind):
        return None
    return _unknown(record["type"], kind)


def _openclaw_message(record: Record) -> Reading:
    message = _part(record, "message")
    if _is_from_a_program(_part(message, "provenance")):
        return None
    is_typed = message.get("role") == "user"
    return _speech(record, message, injected.typed_in_openclaw if is_typed else injected.answered_in_openclaw)


def _speech(record: Record, message: Record, clean: Callable[[str], str]) -> Reading:
    role = message.get("role")
    content = message.get("content")
    if role in _SILENT_ROLES or message.get("model") in _OWN_MODELS:
        return None
    if role not in tuple(_SPEAKERS):
        return _unknown(record["type"], role or "no-role")
    if not isinstance(content, str | list):
        return _unknown(record["type"], "no-content")
    parts = [clean(without_recalled(_as_plain_text(text))).strip() for text in _texts(content)]
    said = "\n\n".join(filter(None, parts))
    if not said:
        return None
    return Speech(_SPEAKERS[str(role)], said, _moment(record.get("timestamp") or message.get("timestamp")))


def _texts(content: str | list[Any]) -> list[str]:
    if isinstance(content, str):
        return [content]
    blocks = [block for block in content if isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS]
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def _as_plain_text(text: str) -> str:
    """JSON can spell a NUL, or half of a surrogate pair, and no note holds either."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def _moment(stamp: object) -> datetime | None:
    """An ISO time, or milliseconds since 1970."""
    try:
        if isinstance(stamp, int | float):
            return datetime.fromtimestamp(stamp / 1000, UTC)
        moment = datetime.fromisoformat(str(stamp))
    except (ValueError, OverflowError, OSError):
        return None
    if not datetime.min.year < moment.year < datetime.max.year:  # another zone could not hold it
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
