"""The JSON that a client gives a hook."""

import json
from typing import NamedTuple

from indexer.errors import QmdError

_END_CHARS = 2000


class Payload(NamedTuple):
    """The fields that we read, under the clients' names."""

    session_id: str = ""
    cwd: str = ""
    transcript_path: str = ""
    prompt: str = ""
    source: str = ""

    def shortened(self) -> "Payload":
        """The middle of a long prompt is pasted text."""
        if len(self.prompt) <= 2 * _END_CHARS:
            return self
        start = self.prompt[:_END_CHARS]
        end = self.prompt[-_END_CHARS:]
        # Each end closes or opens a code block that the cut runs through.
        fences = ["```"] * (start.count("```") % 2 + end.count("```") % 2)
        return self._replace(prompt="\n".join([start, *fences, end]))

    def to_json(self) -> str:
        return json.dumps(self._asdict())


def read_payload(data: bytes | str) -> Payload:
    """Nothing at all stands for the current directory, and no conversation."""
    try:
        fields = json.loads(data if data.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise QmdError(f"the hook's input is not JSON: {error}") from error
    if not isinstance(fields, dict):
        raise QmdError("the hook's input must be one JSON object")
    known = {name: fields[name] for name in Payload._fields if fields.get(name) is not None}
    for name, value in known.items():
        if not isinstance(value, str):
            raise QmdError(f"'{name}' in the hook's input must be a string")
    return Payload(**known)
