"""The JSON that a client gives a hook."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from indexer.errors import QmdError

_END_CHARS = 2000


class Payload(NamedTuple):
    """The fields that we read, under the names that most clients use."""

    session_id: str = ""
    agent_id: str = ""
    """A subagent has its parent's session, and none of its context."""
    cwd: str = ""
    transcript_path: str = ""
    prompt: str = ""
    source: str = ""

    @property
    def context_id(self) -> str:
        return f"{self.session_id} {self.agent_id}".strip()


def read_fields(data: bytes | str) -> dict[str, Any]:
    """Parse the input. An empty one means the current directory, and no conversation."""
    try:
        fields = json.loads(data if data.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise QmdError(f"the hook's input is not JSON: {error}") from error
    if not isinstance(fields, dict):
        raise QmdError("the hook's input must be one JSON object")
    return fields


def shortened(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _ends_of(value) if isinstance(value, str) else value for name, value in fields.items()}


def _ends_of(prompt: str) -> str:
    """The start and end of a long prompt. Its middle is likely pasted text."""
    if len(prompt) <= 2 * _END_CHARS:
        return prompt
    start = prompt[:_END_CHARS]
    end = prompt[-_END_CHARS:]
    # Each end closes or opens a code block that the cut runs through.
    fences = ["```"] * (start.count("```") % 2 + end.count("```") % 2)
    return "\n".join([start, *fences, end])


def payload_of(fields: Mapping[str, Any]) -> Payload:
    known = {name: fields[name] for name in Payload._fields if fields.get(name) is not None}
    for name, value in known.items():
        if not isinstance(value, str):
            raise QmdError(f"'{name}' in the hook's input must be a string")
    return Payload(**known)
