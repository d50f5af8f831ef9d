"""Lines of transcripts, shaped as each client writes them."""

import json

from indexer.notes.transcripts.reader import Conversation
from qmd.clients import read_line

MOMENT = "2026-12-20T17:30:00.000Z"


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(role, content, at=MOMENT, **fields):
    identity = {"parentUuid": None, "isSidechain": False, "cwd": "/srv/app", "sessionId": "s-1", "uuid": "u-1"}
    return {**identity, "type": role, "timestamp": at, "message": {"role": role, "content": content}, **fields}


def claude_tool_result(output):
    block = {"type": "tool_result", "tool_use_id": "t-1", "content": [text(output)]}
    return claude("user", [block], toolUseResult={"stdout": output})


def codex_line(kind, at=MOMENT, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex(role, *parts, at=MOMENT):
    kind = "output_text" if role == "assistant" else "input_text"
    return codex_line("response_item", at, type="message", role=role, content=[text(part, kind) for part in parts])


def openclaw(role, content, at=MOMENT, **fields):
    message = {"role": role, "content": [text(content)] if isinstance(content, str) else content, **fields}
    return {"type": "message", "id": "a1", "parentId": "a0", "timestamp": at, "message": message}


def as_jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def append(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as stream:
        stream.write(data)
    return file


def read(*records):
    """What these lines of one transcript give."""
    conversation = Conversation("talk")
    return [each for line, record in enumerate(records, 1) for each in read_line(as_jsonl(record), line, conversation)]
