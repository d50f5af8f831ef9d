"""The part of each tool and route that needs the models.

JSON goes in and comes out, so that the resident process can run it without the SDK, which costs a second and 50 MB.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from indexer.errors import QmdError
from indexer.monitor import Coded, warning_fields
from qmd.index.opened import Index
from qmd.mcp_server.replies import Json, json_reply, reply
from qmd.operations import search_files, search_passages
from qmd.operations.search_files import SearchHit
from qmd.operations.snippets import numbered
from qmd.search_options import PassageOptions, QueryOptions
from retrieval.query.question import read_searches
from retrieval.reply.quoting import retired_mark

FORM = 1
"""A server may outlive an upgrade. Raise this when the functions here can no longer take what an older one sends."""

TypedSearches = Sequence[tuple[str, str]]


class SearchCall(NamedTuple):
    function: str
    arguments: Json
    ignored: Sequence[str]
    """The warnings about unknown arguments."""

    def run(self, index: Index) -> Json:
        index.serves_a_client = True
        index.warnings += [Coded(warning, "unknown_argument") for warning in self.ignored]
        return _FUNCTIONS[self.function](index, **self.arguments)


def memory_search(index: Index, query: str, options: PassageOptions, as_text: bool) -> Json:
    found = search_passages.memory_search(index, query, options)
    if as_text:
        return reply(index, found.as_text())
    return json_reply(index, found.to_json())


def verb(index: Index, name: str, arguments: Json, as_text: bool, may_write: bool = False) -> Json:
    from qmd.memory import VERBS, Workspace  # the other searches have no use for the verbs

    answer = VERBS[name].run(Workspace(index, may_write=may_write), **arguments)
    return reply(index, answer.text, None if as_text else answer.to_json())


def query_tool(index: Index, query: str | None, searches: TypedSearches, options: QueryOptions) -> Json:
    hits = _find_hits(index, query, searches, options)
    label = index.masker.mask(query or searches[0][1])
    if hits:
        noun = "result" if len(hits) == 1 else "results"
        lines = [f'Found {len(hits)} {noun} for "{label}":', ""]
        for hit in hits:
            lines.append(f"{hit.docid} {hit.score:.0%} {hit.collection}/{hit.path} - {hit.title}")
            if hit.retired:
                lines.append(retired_mark(hit.retired))
    else:
        lines = [f'No results found for "{label}"']
    results = [_hit_json(hit, f"{hit.collection}/{hit.path}") for hit in hits]
    return reply(index, "\n".join(lines), {"results": results, **warning_fields(index.warnings)})


def query_route(index: Index, query: str | None, searches: TypedSearches, options: QueryOptions) -> Json:
    hits = _find_hits(index, query, searches, options)
    results = [_hit_json(hit, encoded_uri(hit.collection, hit.path)) for hit in hits]
    answer: Json = {"results": results, **warning_fields(index.warnings)}
    if index.masker.masked:
        answer["masked"] = True
    return answer


def encoded_uri(collection: str, path: str) -> str:
    return f"qmd://{quote(f'{collection}/{path}')}"


def _find_hits(index: Index, query: str | None, searches: TypedSearches, options: QueryOptions) -> list[SearchHit]:
    if bool(query) == bool(searches):
        raise QmdError("give exactly one of `query` (text) and `searches` (a list of {type, query})")
    if searches:
        question = read_searches(searches, index.environment.now().date(), options.get("intent"))
    else:
        question = search_files.read(index, query or "", "hybrid", options)
    return search_files.search(index, question, "hybrid", options)


def _hit_json(hit: SearchHit, file: str) -> Json:
    return {
        "docid": hit.docid,
        "file": file,
        "title": hit.title,
        "score": search_files.rounded_score(hit),
        "context": hit.context,
        "line": hit.line,
        "startLine": hit.start_line,
        "endLine": hit.end_line,
        "snippet": f"{hit.header}\n{numbered(hit.snippet, hit.start_line)}",
        **({"retired": hit.retired} if hit.retired else {}),
    }


_FUNCTIONS: dict[str, Callable[..., Json]] = {
    "memory_search": memory_search,
    "verb": verb,
    "query_tool": query_tool,
    "query_route": query_route,
}
