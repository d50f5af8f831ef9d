"""`memory_search` and `memory_get`, with OpenClaw's arguments."""

from collections.abc import Sequence
from typing import Annotated, Literal, Unpack

from pydantic import Field

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS, RAW
from qmd.mcp_server.arguments import with_arguments
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.replies import Json, json_reply, reply
from qmd.operations import get_note, search_passages
from qmd.search_options import PassageOptions
from retrieval.reply.quoting import quoted
from retrieval.reply.text_form import cite

_CORPUS_LAYERS: dict[str | None, Sequence[str]] = {"all": LAYERS, "sessions": (RAW,)}


def _check_corpus(corpus: str | None) -> None:
    if corpus == "wiki":
        raise QmdError("there is no wiki here; leave out `corpus`")


def _as_text(excerpt: get_note.Excerpt) -> str:
    if not excerpt.found:
        return f"{excerpt.path} does not exist yet."
    if not excerpt.lines:
        return f"{excerpt.path} has no line {excerpt.from_line}."
    text = excerpt.text if excerpt._is_quoted else quoted(excerpt.text)
    lines = [cite(excerpt.path, excerpt.from_line, excerpt.from_line + excerpt.lines - 1), text]
    if excerpt.next_from:
        lines.append(f"(nextFrom: {excerpt.next_from})")
    return "\n".join(lines)


class MemoryTools:
    def __init__(self, backend: Backend, *, as_text: bool) -> None:
        self._backend = backend
        self._as_text = as_text

    @with_arguments(PassageOptions)
    def memory_search(
        self,
        query: Annotated[str, Field(description="The whole question, in any language. Dates in it are understood.")],
        corpus: Annotated[
            Literal["memory", "wiki", "all", "sessions"] | None,
            Field(description="By default, notes and past conversations. sessions is the latter, with raw logs."),
        ] = None,
        **options: Unpack[PassageOptions],
    ) -> Json:
        """Search memory before answering about past work, decisions, dates, people or preferences.

        Give two other wordings in `also`: in the words that a note would use, and one in the other language if the
        notes mix them. It always shows its best lines, with citations: judge whether they answer. High confidence
        means that the reply is likely complete. Where notes disagree, the later date holds. For more lines, call
        memory_get.
        """
        _check_corpus(corpus)
        options["layers"] = options.get("layers") or _CORPUS_LAYERS.get(corpus, ())
        return self._backend.search("memory_search", query=query, options=options, as_text=self._as_text)

    def memory_get(
        self,
        path: Annotated[
            str, Field(description="A path or citation from memory_search, PATH#Heading, or a [[wikilink]].")
        ],
        from_: Annotated[
            int | None, Field(ge=1, validation_alias="from", description="The first line, counted from 1.")
        ] = None,
        lines: Annotated[int | None, Field(ge=1, description="How many lines; 120 by default.")] = None,
        corpus: Literal["memory", "wiki", "all"] | None = None,
    ) -> Json:
        """Read lines of a note, after memory_search has found it. Ask for about 20 around the hit, not the whole file.

        A note that does not exist yet gives empty text. If the text is cut, go on from `nextFrom`.
        """
        _check_corpus(corpus)
        index = self._backend.open()
        search_passages.prepare(index)
        excerpt = get_note.memory_get(index, path, from_, lines)
        return reply(index, _as_text(excerpt)) if self._as_text else json_reply(index, excerpt.to_json())
