"""Serving over stdio, and over HTTP with tobi/qmd's REST routes."""

import hmac
import ipaddress
import os
import socket
import time
from collections.abc import Callable
from urllib.parse import urlsplit

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from indexer.errors import QmdError
from indexer.limits import MAX_REQUEST_BYTES
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.mcp_server.document_tools import QueryArguments, encoded_uri, find_hits, hit_json

_FORBIDDEN = -32003


def serve_stdio(server: MCPServer, results_descriptor: int) -> None:
    os.dup2(results_descriptor, 1)  # from here the SDK keeps stray output away from the client
    server.run("stdio")
    os.dup2(2, 1)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


class Guard:
    """A web page must not reach the memory through a browser, nor another machine without the token."""

    def __init__(self, app: ASGIApp, environment: Environment, *, is_local: bool) -> None:
        self._app, self._token, self._is_local = app, environment.get("QMD_MCP_TOKEN"), is_local
        self._origins, self._hosts = (
            {item.strip().lower().rstrip("/") for item in environment.get(name).split(",") if item.strip()}
            for name in ("QMD_ALLOWED_ORIGINS", "QMD_ALLOWED_HOSTS")
        )

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        origin, host = headers.get("origin"), headers.get("host", "").lower()
        if "*" not in self._origins:
            if origin is not None and not is_loopback(_host_of(origin)) and origin.lower() not in self._origins:
                return 403, "Forbidden: this Origin is not in QMD_ALLOWED_ORIGINS"
            name = _host_of(f"//{host}")
            if (self._is_local or self._hosts) and not is_loopback(name) and not self._hosts & {host, name}:
                return 403, "Forbidden: this Host is not in QMD_ALLOWED_HOSTS"
        if self._token and not hmac.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self._token}".encode()
        ):
            return 401, "Unauthorized: send the header `Authorization: Bearer` with the server's QMD_MCP_TOKEN"
        if scope["path"] == "/mcp" and scope["method"] == "GET":
            return 405, "Method not allowed: this server keeps no streams"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            body = {"jsonrpc": "2.0", "error": {"code": _FORBIDDEN, "message": refusal[1]}, "id": None}
            app = JSONResponse(body, refusal[0], {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else None)
        await app(scope, receive, send)


def _add_rest_routes(server: MCPServer, open_index: Callable[[], Index]) -> None:
    started = time.monotonic()

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok", "uptime": int(time.monotonic() - started)})

    def answer(body: bytes) -> Response:
        try:
            asked = QueryArguments.model_validate_json(body)
            if not asked.searches:
                raise QmdError("Missing required field: searches (array)")
            index = open_index()
            results = [hit_json(hit, encoded_uri(hit)) for hit in find_hits(index, asked)]
        except ValidationError as error:
            problem = error.errors()[0]
            return JSONResponse({"error": f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"}, 400)
        except QmdError as error:
            return JSONResponse({"error": str(error)}, 400)
        return JSONResponse(
            {"results": results, "warnings": index.warnings, **({"masked": True} if index.masker.covered else {})}
        )

    async def query(request: Request) -> Response:
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_REQUEST_BYTES:
                return JSONResponse(
                    {"error": f"the request is over the limit of {MAX_REQUEST_BYTES // 1024**2} MB"}, 413
                )
        return await run_in_threadpool(answer, bytes(body))

    server.custom_route("/health", ["GET"])(health)
    for path in ("/query", "/search"):
        server.custom_route(path, ["POST"])(query)


def listen(host: str, port: int, environment: Environment) -> socket.socket:
    if not is_loopback(host) and not environment.get("QMD_MCP_TOKEN"):
        raise QmdError(
            f"other machines could reach {host}; set QMD_MCP_TOKEN to a secret that clients send as a bearer token"
        )
    address = "127.0.0.1" if host == "localhost" else host.strip("[]")
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise QmdError(f"cannot listen on {host}:{port} ({error.strerror}); choose another --port or --host") from error


def serve_http(
    server: MCPServer, listener: socket.socket, environment: Environment, open_index: Callable[[], Index]
) -> None:
    _add_rest_routes(server, open_index)
    # `Guard` does these checks for every route, and the SDK's would cover only its own.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, max_request_body_size=MAX_REQUEST_BYTES, transport_security=unchecked
    )
    guarded = Guard(app, environment, is_local=is_loopback(listener.getsockname()[0]))
    uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
