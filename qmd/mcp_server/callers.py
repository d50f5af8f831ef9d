"""Who is calling over stdio: from which project, as which client, and in which conversation."""

import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import InputRequiredResult, ListRootsRequest, Result
from pydantic import ValidationError

from qmd.clients import CLIENTS
from qmd.clients.base import objects, part
from qmd.config.environment import Environment

Request = ServerRequestContext[Any, Any]

CALLS = ("tools/call", "resources/read")
_ASKS_IN_THE_REPLY = "2026-07-28"
"""From this version on a server sends no requests. It replies with its question, and the client calls again."""
_ROOTS = "roots"
_SECONDS_TO_ANSWER = 3.0
_SECONDS_AFTER_A_FAILURE = 0.3
_CONVERSATION_KEYS = ("threadId", "sessionId")


class _Roots(Result):
    roots: list[dict[str, Any]]


def offers_roots(request: Request) -> bool:
    if request.method == "initialize":  # the session learns of it only afterwards
        return part(request.params, "capabilities").get("roots") is not None
    capabilities = request.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


class Callers:
    """Middleware that asks for the client's roots at each call, since a client need not tell when they change."""

    def __init__(self, environment: Environment) -> None:
        self._own = environment
        self._current = ContextVar("environment", default=environment)
        self._folder = environment.directory
        self._patience = _SECONDS_TO_ANSWER
        self._first_asked: float | None = None
        self._has_answered = False

    @property
    def environment(self) -> Environment:
        """The environment of the current request. Outside this middleware, it is the server's own."""
        return self._current.get()

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        if ctx.method in (*CALLS, "tools/list") and offers_roots(ctx):
            if ctx.protocol_version < _ASKS_IN_THE_REPLY:
                await self._ask(ctx)
            elif ctx.method in CALLS and self._must_ask(ctx.params or {}):
                return InputRequiredResult(input_requests={_ROOTS: ListRootsRequest()}, request_state=_ROOTS)
            elif ctx.params:  # the SDK would refuse the call for one root that is no file
                ctx = replace(ctx, params={key: each for key, each in ctx.params.items() if key != "inputResponses"})
        token = self._current.set(self._environment_of(ctx))
        try:
            return await call_next(ctx)
        finally:
            self._current.reset(token)

    async def _ask(self, request: Request) -> None:
        """Ask for the roots. If the client does not answer, its last answer holds."""
        try:
            answer = await request.session.send_request(ListRootsRequest(), _Roots, self._patience)
        except (MCPError, ValidationError):
            self._patience = _SECONDS_AFTER_A_FAILURE
        else:
            self._patience = _SECONDS_TO_ANSWER
            self._follow(answer.roots)

    def _must_ask(self, params: Mapping[str, Any]) -> bool:
        """Take the roots, if the call brings them. A client that has never come back with them is asked no more."""
        if "inputResponses" in params or "requestState" in params:
            self._has_answered = True
            if isinstance(roots := part(params, "inputResponses", _ROOTS).get("roots"), list):
                self._follow(roots)
            return False
        self._first_asked = self._first_asked or time.monotonic()
        return self._has_answered or time.monotonic() < self._first_asked + _SECONDS_TO_ANSWER

    def _follow(self, roots: list[Any]) -> None:
        folders = list(filter(None, (_folder_at(root.get("uri")) for root in objects(roots))))
        here = self._own.directory
        stays = not folders or any(here.resolve().is_relative_to(each.resolve()) for each in folders)
        self._folder = here if stays else folders[0]

    def _environment_of(self, request: Request) -> Environment:
        own = self._own
        variables = own.absolute_places()
        if not own.get("QMD_CLIENT") and (client := request.session.client_params):
            variables["QMD_CLIENT"] = next((name for name in CLIENTS if name in client.client_info.name.lower()), "")
        named = (part(request.params, "_meta").get(key) for key in _CONVERSATION_KEYS)
        if conversation := " ".join(dict.fromkeys(each for each in named if isinstance(each, str))).strip():
            variables["QMD_CONVERSATION"] = conversation
        return own._replace(directory=self._folder).with_variables(**variables)


def _folder_at(uri: object) -> Path | None:
    """The folder that a root names, if it is on this machine."""
    with suppress(ValueError, OSError):
        address = urlsplit(str(uri))
        folder = Path(url2pathname(address.path))
        if (
            address.scheme == "file"
            and address.netloc in ("", "localhost")
            and folder.is_absolute()
            and folder.is_dir()
        ):
            return folder
    return None
