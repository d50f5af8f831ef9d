"""Gemini CLI.

Its transcript is a log of changes to the model's context. A message is written again as its tool calls go on,
and a compression removes every message and restates the last ones under new ids.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Conversation, Reading, Undo
from indexer.notes.transcripts.speakers import ASSISTANT, USER
from qmd.clients import base
from qmd.clients.base import Client, Edit, Launch, OwnFile, Record, Section, Setting, Transcript, part
from qmd.config.environment import Environment

_EVENTS = {"start": "SessionStart", "prompt": "BeforeAgent", "end": "SessionEnd"}
_POLICY = """[[rule]]
mcpName = "qmd"
toolName = ["memory_search", "memory_get"]
decision = "allow"
priority = 100
"""
_CHANGES = ("$set", "$patch", "$rewindTo")
_SILENT_TYPES = ("info", "warning", "error")
_MOST_REMEMBERED = 100
_INSERT = (
    r"(?s)<(hook_context|session_context)>.*?(?:</\1>|\Z)"
    r"|\n--- Content from referenced (?:files|context) ---.*"
)
_NOTICE = (
    r"\s*(?:Here is (?:a summary of changes in )?the user's editor context|I ran the following shell command:\n```sh\n"
    r"|User has manually exited Plan Mode\.|Background execution update:\n|System: Potential loop detected\."
    r"|\[System: You |<state_snapshot>|Please continue\.\Z)"
)
_STEERING = r"(?s)User steering update:\n<user_input>(.*)</user_input>"
_PLAN_FEEDBACK = r"(?s)Plan rejected\. User feedback: (.*)\n\nThe plan is stored at: "
_PLACEHOLDER = "[The previous response was interrupted before it completed.]"
_FAILURE = r"(?m)^(?:Exit Code: [1-9-]|Signal: \w|Command (?:was (?:automatically )?cancelled|moved to background))"


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    advice = "Gemini CLI runs hooks and servers only in a folder that you trust. It asks when it first starts there."

    def home(self, environment: Environment) -> Path:
        return environment.path(environment.get("GEMINI_CLI_HOME") or "~") / ".gemini"

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        return [Setting(self.home(environment) / "settings.json", ("mcpServers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        """Hides stderr, which Gemini takes for a silent hook's answer, or after "not found" for a veto."""
        file = self.home(environment) / "settings.json"
        milliseconds = base.HOOK_SECONDS * 1000
        edits = []
        for event, name in _EVENTS.items():
            hook = launch.hook(event)
            quiet = f"try {{ {hook} 2>$null }} catch {{}}" if base.IS_WINDOWS else f"exec 2>/dev/null; {hook}"
            edits += base.hook_groups(
                file, launch, {event: name}, name=f"qmd-{event}", command=quiet, timeout=milliseconds
            )
        return edits

    def rules(self, environment: Environment, text: str) -> list[Edit]:
        home = self.home(environment)
        return [Section(home / "GEMINI.md", text), OwnFile(home / "policies/qmd.toml", _POLICY)]

    def hook_input(self, fields: Record) -> Record:
        """Cuts the id to the eight characters that end its transcript's name. On resuming, the path is another."""
        session = fields.get("session_id")
        is_a_uuid = isinstance(session, str) and re.fullmatch(r"[0-9a-f]{8}-[0-9a-f-]{27}", session)
        return {**fields, "session_id": str(session)[:8]} if is_a_uuid else fields

    def hook_output(self, event: str, text: str) -> str:
        if event == "start":  # with --prompt it becomes part of the prompt, where `@name` attaches that file
            text = re.sub(r"(?<!\\)@", r"\\@", text)
        output = {"hookEventName": _EVENTS[event], "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output} if text else {})

    def transcripts(self, environment: Environment) -> Iterable[Transcript]:
        home = self.home(environment)
        under_the_macos_sandbox = home.parent / ".cache/.gemini"
        for folder in (home, under_the_macos_sandbox):
            for marker in folder.glob("tmp/*/.project_root"):
                with suppress(FileNotFoundError, NotADirectoryError):
                    yield from _chats(marker.with_name("chats"), os.fsdecode(marker.read_bytes()).rstrip("\r\n"))

    def wrote(self, record: Record) -> bool:
        if "type" not in record:
            return "projectHash" in record or any(name in record for name in _CHANGES)
        has_a_known_type = record["type"] in ("user", "gemini", *_SILENT_TYPES)
        return has_a_known_type and "id" in record and "content" in record and "message" not in record

    def read(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        kind = record.get("type")
        if kind in ("user", "gemini"):
            yield from self._message(record, line, conversation)
        elif "$rewindTo" in record:
            yield from _rewind(conversation.state, _hash(record["$rewindTo"]))
        elif "$patch" in record:
            ids = base.listed(part(record, "$patch").get("removeIds"))
            yield from _removal(conversation.state, set(map(_hash, ids)))
        elif "projectHash" in record:
            conversation.is_left_out |= record.get("kind") == "subagent"
        elif "$set" not in record and kind not in _SILENT_TYPES:
            yield base.unknown(kind or "untyped")

    def _message(self, record: Record, line: int, conversation: Conversation) -> Iterator[Reading]:
        state = conversation.state
        key = state["latest"] = _hash(record.get("id"))
        stamp = record.get("timestamp")
        if "model" in record:
            state["reply"] = [key, line]
        if _is_new(state, key):
            if record["type"] == "user":
                text = _text(record.get("displayContent") or record.get("content"))
                for message in base.said(line, USER, text, stamp, self.typed):
                    state["turns"] = [*state.get("turns", []), [key, line, _hash(message.text)]][-_MOST_REMEMBERED:]
                    yield message
            elif (text := _text(record.get("content"))) != _PLACEHOLDER:
                yield from base.said(line, ASSISTANT, text, stamp)
        for call in base.objects(record.get("toolCalls")):
            if call.get("status") == "success" and _is_new(state, _hash([key, call.get("id")])):
                yield from _call(call, line, call.get("timestamp") or stamp)

    def typed(self, text: str) -> str:
        if steering := re.match(_STEERING, text):
            return steering[1]
        text = re.sub(_INSERT, "", text)
        return "" if re.match(_NOTICE, text) else text


def _chats(folder: Path, project: str) -> Iterator[Transcript]:
    """The chats in a folder. An older chat is one JSON document, and resuming it writes a JSONL file beside it."""
    files = {child.name: child for child in os.scandir(folder) if child.name.startswith("session-")}
    for name, file in files.items():
        is_a_document = name.endswith(".json") and f"{name}l" not in files
        if (is_a_document or name.endswith(".jsonl")) and file.is_file():
            with suppress(FileNotFoundError):
                records = partial(_document, file.path) if is_a_document else None
                yield base.transcript_at(file)._replace(folder=project, records=records)


def _document(file: str) -> list[Record]:
    document = base.record_in(Path(file).read_bytes())
    if document is None:
        raise QmdError("it is not a JSON object")
    return [document, *base.objects(document.get("messages"))]


def _hash(value: object) -> int:
    """A short hash that stands for an id or a text in the reader's state."""
    return crc32(ascii(value).encode())


def _is_new(state: dict[str, Any], key: int) -> bool:
    seen = state.get("seen", [])
    state["seen"] = [*(each for each in seen if each != key), key][-_MOST_REMEMBERED:]
    return key not in seen


def _text(content: object) -> str:
    """A message's text. Beside a tool's result, text is more of that result, unless the user typed it meanwhile."""
    if isinstance(content, str):
        return content
    parts = base.objects(content if isinstance(content, list) else [content])
    texts = base.texts_in([each for each in parts if not each.get("thought")])
    if any("functionResponse" in each for each in parts):
        texts = [text for text in texts if re.match(_STEERING, text)]
    return "\n".join(texts)


def _call(call: Record, line: int, stamp: object) -> Iterator[Reading]:
    """Reads a tool call. Gemini calls a command a success whatever its exit status, which only its output tells."""
    responses = (part(each, "functionResponse", "response") for each in base.objects(call.get("result")))
    output = "\n".join(each["output"] for each in responses if isinstance(each.get("output"), str))
    if call.get("name") == "run_shell_command":
        if not re.search(_FAILURE, output):
            yield from base.ran(line, part(call, "args").get("command"), stamp)
    elif call.get("name") == "exit_plan_mode" and (feedback := re.match(_PLAN_FEEDBACK, output)):
        yield from base.said(line, USER, feedback[1], stamp)
    elif call.get("name") == "ask_user":
        answers = part(base.object_in(output), "answers")
        for number, question in enumerate(base.objects(part(call, "args").get("questions"))):
            if answer := answers.get(str(number)):
                yield from base.said(line, ASSISTANT, question.get("question"), stamp)
                yield from base.said(line, USER, answer, stamp)


def _rewind(state: dict[str, Any], key: int) -> Iterator[Undo]:
    turns = state.get("turns", [])
    if first := next((line for each, line, _ in turns if each == key), None):
        state["turns"] = [turn for turn in turns if turn[1] < first]
        yield Undo(first)


def _removal(state: dict[str, Any], removed: set[int]) -> Iterator[Undo]:
    """Undoes a cancelled turn. What a compression removes was still said, and what it restates is kept already."""
    turns = state.get("turns", [])
    reply, replied_at = state.get("reply", (None, 0))
    if state.get("latest") in removed:
        first = len(turns)
        while first and turns[first - 1][0] in removed:
            first -= 1
        if turns[first:]:
            yield from _rewind(state, turns[first][0])
    elif reply in removed:
        # A rewind to a restated turn must take back the original.
        originals = {text: line for _, line, text in turns if line <= replied_at}
        restated = (turn for turn in turns if turn[1] > replied_at)
        state["turns"] = [[key, originals.get(text, line), text] for key, line, text in restated]
        yield Undo(replied_at + 1)


CLIENT = Gemini()
