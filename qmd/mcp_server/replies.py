"""A tool's reply, as the JSON that the protocol sends. The resident process makes these too, without the SDK."""

import json
from collections.abc import Sequence
from typing import Any

from indexer.monitor import warning_fields
from qmd.index.opened import Index
from retrieval.reply.quoting import without_frame_tags

Json = dict[str, Any]


def text_item(text: str) -> Json:
    return {"type": "text", "text": text}


def reply(index: Index, content: str | Sequence[Json], data: Json | None = None) -> Json:
    items = [text_item(without_frame_tags(content))] if isinstance(content, str) else list(content)
    items += [text_item(without_frame_tags(f"Warning: {warning}")) for warning in index.warnings]
    if data is not None and index.masker.masked:
        data = {**data, "masked": True}
    # A client may show structured content in place of the items, so a reply that has none gets none for this alone.
    meta = {"masked": True} if index.masker.masked else None
    return {"content": items, "structuredContent": data, "_meta": meta}


def json_reply(index: Index, data: Json) -> Json:
    """A reply that is only JSON, with the warnings inside it."""
    if index.warnings:
        data = {**data, **warning_fields(index.warnings)}
    result = reply(index, [], data)
    result["content"] = [text_item(json.dumps(result["structuredContent"], ensure_ascii=False, separators=(",", ":")))]
    return result
