"""Serving over stdio and over HTTP."""

import hmac
import ipaddress
import os
import socket
from urllib.parse import urlsplit

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from indexer.errors import QmdError
from indexer.limits import MAX_REQUEST_BYTES
from qmd.config.environment import Environment
from qmd.index.background import jobs
from qmd.mcp_server.backend import Backend

_FORBIDDEN = -32003


def serve_stdio(server: MCPServer, results_descriptor: int) -> None:
    os.dup2(results_descriptor, 1)  # from here the SDK keeps stray output away from the client
    server.run("stdio")
    os.dup2(2, 1)
    jobs.stop()  # there are some only where the resident process is turned off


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
    """Middleware that keeps out web pages, which could call through a browser, and callers without the token."""

    def __init__(self, app: ASGIApp, environment: Environment, *, is_local: bool) -> None:
        self._app = app
        self._token = environment.get("QMD_MCP_TOKEN")
        self._is_local = is_local
        self._origins, self._hosts = (
            {item.strip().lower().rstrip("/") for item in environment.get(name).split(",") if item.strip()}
            for name in ("QMD_ALLOWED_ORIGINS", "QMD_ALLOWED_HOSTS")
        )

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        origin = headers.get("origin")
        host = headers.get("host", "").lower()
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
        refusal = scope["type"] == "http" and self._refusal(scope)
        if not refusal:
            await self._app(scope, receive, send)
            return
        status, message = refusal
        body = {"jsonrpc": "2.0", "error": {"code": _FORBIDDEN, "message": message}, "id": None}
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        await JSONResponse(body, status, headers)(scope, receive, send)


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


def serve_http(server: MCPServer, listener: socket.socket, backend: Backend) -> None:
    from qmd.mcp_server.rest import add_rest_routes  # only here, since a client waits while a stdio server starts

    add_rest_routes(server, backend)
    # `Guard` does these checks for every route, and the SDK's would cover only its own.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, max_request_body_size=MAX_REQUEST_BYTES, transport_security=unchecked
    )
    guarded = Guard(app, backend.callers.environment, is_local=is_loopback(listener.getsockname()[0]))
    uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
