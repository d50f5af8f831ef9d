"""tobi/qmd's tools: `query`, `get`, `multi_get` and `status`."""

from typing import Annotated, Literal, Unpack
from urllib.parse import unquote

from pydantic import BaseModel, Field

from qmd.mcp_server.arguments import with_arguments
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.replies import Json, reply, text_item
from qmd.mcp_server.searches import TypedSearches, encoded_uri
from qmd.operations import get_document, inventory, maintenance
from qmd.operations.get_document import DocumentText
from qmd.search_options import QueryOptions
from retrieval.reply.quoting import without_frame_tags


class Search(BaseModel):
    type: Literal["lex", "vec", "hyde"] = Field(
        description='lex: keywords, "phrases" and -exclusions. vec: a question. hyde: an imagined answer.'
    )
    query: str


Searches = Annotated[list[Search] | None, Field(max_length=10, description="Typed searches, in place of `query`.")]
MaxLines = Annotated[int | None, Field(ge=1)]
TotalBytes = Annotated[int, Field(ge=1, description="The most text to return.")]
QUERY_DEFAULTS = {"limit": 10}
_REPLY_BYTES = 65_536
"""About 20,000 tokens. Clients refuse a reply that is much longer."""


def as_pairs(searches: list[Search] | None) -> TypedSearches:
    return [(each.type, each.query) for each in searches or ()]


def with_context(document: DocumentText, text: str) -> str:
    return without_frame_tags(f"<!-- Context: {document.context} -->\n\n{text}" if document.context else text)


def _resource(document: DocumentText, text: str) -> Json:
    uri = encoded_uri(document.collection, document.path)
    contents = {"uri": uri, "mimeType": "text/markdown", "text": with_context(document, text)}
    return {"type": "resource", "resource": contents}


class DocumentTools:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @with_arguments(QueryOptions, **QUERY_DEFAULTS)
    def query(
        self,
        query: Annotated[str | None, Field(description="A question or keywords.")] = None,
        searches: Searches = None,
        **options: Unpack[QueryOptions],
    ) -> Json:
        """Find the best documents for a question, one hit each. Then call get with a hit's file and line.

        For just the lines that answer, prefer memory_search.
        """
        return self._backend.search("query_tool", query=query, searches=as_pairs(searches), options=options)

    def get(
        self,
        file: Annotated[
            str, Field(description="A path, URI or #docid from query. It may end in :FROM or :FROM:COUNT.")
        ],
        fromLine: int | None = None,
        maxLines: MaxLines = None,
        lineNumbers: bool = True,
        maxTotalBytes: TotalBytes = _REPLY_BYTES,
    ) -> Json:
        """Read an indexed document. Give fromLine and maxLines to fetch just the part around a hit."""
        index = self._backend.open()
        try:
            document = get_document.get(index, file, fromLine, maxLines)
        except get_document.NotFoundError:
            document = get_document.get(index, unquote(file), fromLine, maxLines)
        text = document.with_numbers() if lineNumbers else document.text
        kept = text.encode()[:maxTotalBytes].decode(errors="ignore")
        if kept != text:
            kept = kept.rpartition("\n")[0] or kept
            index.warn(
                f"a reply holds at most {maxTotalBytes:,} bytes, so the rest was cut; go on with fromLine", "cut"
            )
        return reply(index, [_resource(document, kept)])

    def multi_get(
        self,
        pattern: Annotated[str, Field(description="A glob, or a comma list of paths and docids.")],
        maxLines: MaxLines = None,
        maxBytes: Annotated[int, Field(description="Larger files are skipped.")] = get_document.DEFAULT_MAX_BYTES,
        lineNumbers: bool = True,
        maxTotalBytes: TotalBytes = _REPLY_BYTES,
    ) -> Json:
        """Read several indexed documents. Those that do not fit in maxTotalBytes are left out, and listed."""
        index = self._backend.open()
        items = [
            text_item(f"[SKIPPED: {each.collection}/{each.path} - {each.skipped}]")
            if each.skipped
            else _resource(each, each.body(line_numbers=lineNumbers))
            for each in get_document.multi_get(index, pattern, maxLines, maxBytes, maxTotalBytes)
        ]
        return reply(index, items)

    def status(self) -> Json:
        """Tell what is indexed: the collections, where their entries come from, what was skipped or needs embedding."""
        index = self._backend.open()
        status = maintenance.status(index)
        lines = [
            "QMD Index Status:",
            f"  Total documents: {status['totalDocuments']}",
            f"  Needs embedding: {status['needsEmbedding']}",
        ]
        for row in status["collections"]:
            lines.append(f"  - {row['name']}: {row['path']} ({row['documents']} docs)")
            lines += inventory.as_lines(row)
        return reply(index, "\n".join(lines), status)
