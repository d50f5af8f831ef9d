"""Putting the server together."""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import ResourceSecurity
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError, ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from indexer.errors import QmdError
from qmd import __version__
from qmd.index.crashes import cause_of
from qmd.mcp_server import searches
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.document_tools import DocumentTools, with_context
from qmd.mcp_server.leniency import LenientServer
from qmd.mcp_server.memory_tools import MemoryTools
from qmd.mcp_server.projects import Projects, instructions_for, verbs_for
from qmd.mcp_server.replies import Json
from qmd.memory import VERBS, Verb
from qmd.operations import get_document
from qmd.resident.client import VERBS_THAT_NEED_MODELS

_log = logging.getLogger("qmd")
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_REPLACES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def build_server(backend: Backend, *, may_write: bool, as_text: bool, follows_callers: bool = False) -> MCPServer:
    """With `follows_callers`, each request has its caller's project. Otherwise all have the server's own."""
    index = backend.open()
    if not follows_callers:
        index.adopt_workspace()
    server = LenientServer(
        "qmd",
        instructions=instructions_for(index),
        version=__version__,
        log_level="WARNING",
        middleware=[backend.callers, Projects(backend)] if follows_callers else [],
    )
    memory = MemoryTools(backend, as_text=as_text)
    peer = DocumentTools(backend)
    tools: list[Callable[..., Json]] = [
        memory.memory_search,
        memory.memory_get,
        peer.query,
        peer.get,
        peer.multi_get,
        peer.status,
    ]
    for tool in tools:
        server.add_tool(_handler(tool), description=inspect.getdoc(tool), annotations=_READS)
    for verb in VERBS.values() if follows_callers else verbs_for(index):
        if verb.tool and (may_write or not verb.writes):
            handler = _handler(_verb_tool(verb, backend, may_write=may_write, as_text=as_text))
            server.add_tool(handler, verb.tool, description=verb.summary, annotations=_annotations(verb, may_write))

    # A collection's name may start with a slash. The path is looked up in the catalog, and never opened.
    security = ResourceSecurity(reject_absolute_paths=False)

    @server.resource("qmd://{+path}", name="document", mime_type="text/markdown", security=security)
    def document(path: str) -> str:
        """An indexed document, with line numbers."""
        try:
            found = get_document.get(backend.open(), f"qmd://{path}")
        except get_document.NotFoundError as error:
            raise ResourceNotFoundError(cause_of(error)) from error
        except (QmdError, OSError) as error:
            raise ResourceError(cause_of(error)) from error
        return with_context(found, found.with_numbers())

    return server


def _handler(tool: Callable[..., Json]) -> Callable[..., CallToolResult]:
    """The tool, with the SDK's types for its reply and its errors. Only a `ToolError`'s message reaches the model."""

    @wraps(tool)
    def handle(**arguments: Any) -> CallToolResult:
        try:
            return CallToolResult.model_validate(tool(**arguments))
        except (QmdError, OSError) as error:
            raise ToolError(cause_of(error)) from error
        except Exception as error:
            _log.exception("the tool %s failed", tool.__name__)
            raise ToolError(cause_of(error)) from error

    # `wraps` copies a method's own signature, which still has `self`.
    signature = inspect.signature(tool).replace(return_annotation=CallToolResult)
    handle.__signature__ = signature  # type: ignore[attr-defined]
    return handle


def _annotations(verb: Verb, may_write: bool) -> ToolAnnotations:
    if verb.replaces and may_write:
        return _REPLACES
    return _ADDS if verb.writes else _READS


def _verb_tool(verb: Verb, backend: Backend, *, may_write: bool, as_text: bool) -> Callable[..., Json]:
    def tool(**arguments: Any) -> Json:
        if verb.name in VERBS_THAT_NEED_MODELS:
            return backend.search("verb", name=verb.name, arguments=arguments, as_text=as_text, may_write=may_write)
        return searches.verb(backend.open(), verb.name, arguments, as_text, may_write)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, Field(description=description)])
        for parameter, kind, description in verb.parameters()
    ]
    tool.__name__ = verb.tool or verb.name
    tool.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return tool
