"""Taking out of a message what its client put there, as if a speaker had said it."""

import re

_LONGEST_INLINE_REMINDER = 10_000


def _opening_with(tags: str, sentences: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:</?(?:{tags})[ >]|{sentences})")


_CLAUDE_NOTICE = _opening_with(
    r"(?:local-)?command-\w+|bash-\w+|task-notification|[\w-]+-hook|teammate-message|cross-session-message",
    r"\[Request interrupted by user|\[Image: source: |Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation",
)
_CLAUDE_INSERTS = r"system-reminder|ide_\w+"
_CLAUDE_INSERT = re.compile(
    # On lines of its own it may quote its own closing tag, or have lost it.
    rf"<({_CLAUDE_INSERTS})>\n(?s:.*?)(?:^</\1>|</\1>$|\Z)"
    rf"|<({_CLAUDE_INSERTS})>(?:.{{0,{_LONGEST_INLINE_REMINDER}}}?</\2>)"
    rf"|^<({_CLAUDE_INSERTS})>(?s:.*?)(?:</\3>|\Z)",
    re.MULTILINE,
)

_CODEX_NOTICE = _opening_with(
    r"\w+_(?:context|instructions|notification)|INSTRUCTIONS|permissions|skill|user_shell_command|user_action"
    r"|turn_aborted|hook_prompt|recommended_plugins|collaboration_mode|image",
    r"# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec)",
)
_CODEX_EDITOR_CONTEXT = re.compile(
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user).*?^## My request[^\n]*", re.MULTILINE | re.DOTALL
)

_OPENCLAW_INSERT = re.compile(
    r"^[^\n]{1,80}\(untrusted[^)\n]{0,80}\):\n```json\n(?s:.*?)(?:^```$|\Z)"
    r"|^Untrusted context \(metadata(?s:.*)"
    r"|^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>(?s:.*?)(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|^System(?: \(untrusted\))?: \[\d{4}-.*(?:\n.+)*"  # an event, such as the output of a command that has ended
    r"|^\[(?:media attached|message_id)\b.*\]$|^To send an image back, prefer the message tool.*|^<media:\w+>.*",
    re.MULTILINE,
)
_OPENCLAW_ENVELOPE = re.compile(r"\A\s*\[[^\]\n]{0,200}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}\] ?")
_OPENCLAW_NOTICE = re.compile(
    r"\s*(?:Read HEARTBEAT\.md if it exists|A new session was started via /|Pre-compaction memory flush"
    r"|A (?:subagent|background) task \"|An async command you ran earlier|A scheduled (?:reminder|cron event)"
    r"|OpenClaw runtime context \(internal\)|\[(?:cron:|System Message\]|Subagent Context\]|OpenClaw heartbeat))"
)
_OPENCLAW_MARKUP = re.compile(
    r"^\s*<(think(?:ing)?)>(?s:.*?)(?:</\1>|\Z)|</?final>|\[\[ ?(?:reply_to|audio_as_voice)[^\]\n]{0,80}\]\]",
    re.MULTILINE,
)
_OPENCLAW_SILENCES = ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP")


def typed_in_claude(text: str) -> str:
    text = _CLAUDE_INSERT.sub("", text)
    return "" if _CLAUDE_NOTICE.match(text) else text


def typed_in_codex(text: str) -> str:
    return "" if _CODEX_NOTICE.match(text) else _CODEX_EDITOR_CONTEXT.sub("", text)


def typed_in_openclaw(text: str) -> str:
    text = _OPENCLAW_ENVELOPE.sub("", _OPENCLAW_INSERT.sub("", text))
    return "" if _OPENCLAW_NOTICE.match(text) else text


def answered_in_openclaw(text: str) -> str:
    text = _OPENCLAW_MARKUP.sub("", text)
    return "" if text.strip() in _OPENCLAW_SILENCES else text
