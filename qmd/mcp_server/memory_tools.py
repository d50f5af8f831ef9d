"""`memory_search` and `memory_get`, with OpenClaw's arguments."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Unpack

from mcp.types import CallToolResult
from pydantic import Field

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS, RAW
from qmd.index.opened import Index
from qmd.mcp_server.arguments import with_arguments
from qmd.mcp_server.replies import reply, text_item
from qmd.operations import get_note, search_passages
from qmd.search_options import PassageOptions

_CORPUS_LAYERS: dict[str | None, Sequence[str]] = {"all": LAYERS, "sessions": (RAW,)}


def _json_reply(index: Index, data: dict[str, Any]) -> CallToolResult:
    """The warnings are in the JSON already."""
    result = reply(index, [], data)
    result.content = [text_item(json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":")))]
    return result


class MemoryTools:
    def __init__(self, open_index: Callable[[], Index]) -> None:
        self._open_index = open_index

    def _open(self, corpus: str | None) -> Index:
        if corpus == "wiki":
            raise QmdError("there is no wiki here; leave out `corpus`")
        return self._open_index()

    @with_arguments(PassageOptions)
    def memory_search(
        self,
        query: Annotated[str, Field(description="The whole question, in any language. Dates in it are understood.")],
        corpus: Annotated[
            Literal["memory", "wiki", "all", "sessions"] | None,
            Field(description="sessions is the raw layer; all includes it."),
        ] = None,
        **options: Unpack[PassageOptions],
    ) -> CallToolResult:
        """Search memory before answering about past work, decisions, dates, people or preferences.

        Returns the few lines that answer, best first, each with its path and line numbers. No results means that memory
        does not hold the answer. For the lines around a hit, call memory_get.
        """
        index = self._open(corpus)
        options["layers"] = options.get("layers") or _CORPUS_LAYERS.get(corpus, ())
        return _json_reply(index, search_passages.memory_search(index, query, options).to_json())

    def memory_get(
        self,
        path: Annotated[str, Field(description="A path or citation from memory_search, or PATH#Heading.")],
        from_: Annotated[
            int | None, Field(ge=1, validation_alias="from", description="The first line, counted from 1.")
        ] = None,
        lines: Annotated[int | None, Field(ge=1, description="How many lines; 120 by default.")] = None,
        corpus: Literal["memory", "wiki", "all"] | None = None,
    ) -> CallToolResult:
        """Read lines of a note, after memory_search has found it. Ask for about 20 around the hit, not the whole file.

        A note that does not exist yet gives empty text. If the text is cut, go on from `nextFrom`.
        """
        index = self._open(corpus)
        search_passages.prepare(index)
        return _json_reply(index, get_note.memory_get(index, path, from_, lines).to_json())
