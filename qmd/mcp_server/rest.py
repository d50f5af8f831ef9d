"""tobi/qmd's REST routes."""

import logging
import time
from typing import Any

from mcp.server import MCPServer
from pydantic import TypeAdapter, ValidationError, create_model
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from indexer.errors import QmdError
from indexer.limits import MAX_REQUEST_BYTES
from qmd.index.crashes import cause_of
from qmd.mcp_server.arguments import options_in, parameters_for
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.document_tools import QUERY_DEFAULTS, Searches, as_pairs
from qmd.mcp_server.leniency import call_warnings, refusal, understood
from qmd.mcp_server.replies import Json
from qmd.search_options import QueryOptions

_OPTION_FIELDS: dict[str, Any] = {
    each.name: (each.annotation, each.default) for each in parameters_for(QueryOptions, **QUERY_DEFAULTS)
}
_QueryBody = create_model("QueryBody", query=(str | None, None), searches=(Searches, None), **_OPTION_FIELDS)
_SCHEMA = _QueryBody.model_json_schema()
_JSON_OBJECT = TypeAdapter(dict[str, Any])


def add_rest_routes(server: MCPServer, backend: Backend) -> None:
    started = time.monotonic()

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok", "uptime": int(time.monotonic() - started)})

    async def query(request: Request) -> Response:
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_REQUEST_BYTES:
                return _error(f"the request is over the limit of {MAX_REQUEST_BYTES // 1024**2} MB", 413)
        try:
            return JSONResponse(await run_in_threadpool(_answer, bytes(body), backend))
        except QmdError as error:
            return _error(cause_of(error), 400)
        except Exception as error:
            logging.getLogger("qmd").exception("the request failed")
            return _error(cause_of(error), 500)

    server.custom_route("/health", ["GET"])(health)
    for path in ("/query", "/search"):
        server.custom_route(path, ["POST"])(query)


def _error(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status)


def _answer(body: bytes, backend: Backend) -> Json:
    try:
        given, warnings = understood(_JSON_OBJECT.validate_json(body), _SCHEMA)
    except ValidationError as error:
        raise QmdError("the body must be a JSON object") from error
    try:
        arguments = dict(_QueryBody.model_validate(given))
    except ValidationError as error:
        raise QmdError(refusal(error, given, _SCHEMA)) from error
    query = arguments.pop("query")
    searches = arguments.pop("searches")
    if not searches:
        raise QmdError("Missing required field: searches (array)")
    options = options_in(QueryOptions, arguments)
    call_warnings.set(warnings)  # the thread pool gives each call a context of its own
    return backend.search("query_route", query=query, searches=as_pairs(searches), options=options)
