"""The server's instructions and tools depend on the project. Over stdio, only a request says which that is."""

import asyncio
from contextlib import suppress
from pathlib import Path

from mcp.server.context import CallNext, HandlerResult

from indexer.errors import QmdError
from qmd.index.opened import Index
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.callers import CALLS, Request, offers_roots
from qmd.memory import VERBS, Verb, find_root

_GREETINGS = ("initialize", "server/discover")
_INSTRUCTIONS = (
    "qmd searches Markdown memory and past conversations, in Chinese or English. Before answering about past work, "
    "decisions, people or preferences, call memory_search with the whole question and two other wordings. If its lines "
    "are not enough, call memory_get with the hit's path and lines. Do not read whole files to look something up."
)


def instructions_for(index: Index, heading: str = "Collections:") -> str:
    kinds = {False: "notes", True: "past conversations"}
    described = [
        f"- {name}: {index.config.context_of(name, '') or kinds[each.transcripts]}"
        for name, each in index.collections.items()
    ]
    return index.masker.mask("\n".join([_INSTRUCTIONS, "", heading, *(described or ["none yet"])]))


def verbs_for(index: Index) -> list[Verb]:
    """The verbs that belong to no layout, and those of the layouts that the workspace uses."""
    try:
        root = find_root(index)
    except QmdError:
        return [verb for verb in VERBS.values() if verb.layout is None]
    return [verb for verb in VERBS.values() if verb.layout is None or verb.layout.is_used_in(root)]


class Projects:
    """Middleware that runs after `Callers`. It sets a workspace up only once that is known to be the project."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._adopted: set[Path] = set()
        self._adopting = asyncio.Lock()

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        if ctx.method in CALLS or (ctx.method in _GREETINGS and not offers_roots(ctx)):
            await self._adopt()
        result = await call_next(ctx)
        if not isinstance(result, dict):
            return result
        with suppress(QmdError, OSError):  # a call will tell the model what is wrong
            if ctx.method in _GREETINGS:
                place = f" of {self._backend.callers.environment.directory}" if offers_roots(ctx) else ""
                result["instructions"] = instructions_for(self._backend.open(), f"Collections{place}:")
            elif ctx.method == "tools/list":
                unused = {verb.tool for verb in VERBS.values()} - {
                    verb.tool for verb in verbs_for(self._backend.open())
                }
                result["tools"] = [tool for tool in result["tools"] if tool["name"] not in unused]
        return result

    async def _adopt(self) -> None:
        folder = self._backend.callers.environment.directory
        async with self._adopting:
            if folder not in self._adopted:
                with suppress(QmdError, OSError):  # a search tries again, and tells
                    await asyncio.to_thread(lambda: self._backend.open().adopt_workspace())
                    self._adopted.add(folder)
