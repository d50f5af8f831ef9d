"""An unexpected error in a tool names its cause, whichever process it arose in."""

import asyncio

import pytest
from mcp import Client

from indexer.monitor import Monitor
from qmd.config.environment import Environment
from qmd.mcp_server import delegation
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.server import build_server
from qmd.operations import search_passages
from qmd.resident import client
from tests.helpers import TOKEN


def in_the_resident_process(request, *_):
    return client.Outcome(0, output=delegation.answer(request, Monitor()))


def in_the_server(*_):
    return client.Outcome()


@pytest.mark.parametrize("where", [in_the_resident_process, in_the_server])
def test_the_client_is_told_the_cause_but_no_secret(box, monkeypatch, where):
    def crash(*_):
        raise KeyError(f"glaze {TOKEN}")

    box.index({"MEMORY.md": "The kiln"})
    monkeypatch.setattr(search_passages, "memory_search", crash)
    monkeypatch.setattr(client, "search", where)
    backend = Backend(Environment(box.root, box.env), None, Monitor())

    async def call():
        async with Client(build_server(backend, may_write=False, as_text=True)) as connected:
            return await connected.call_tool("memory_search", {"query": "kiln"})

    reply = asyncio.run(call())
    assert reply.is_error
    assert reply.content[0].text.endswith(f": internal error (KeyError('glaze {'•' * len(TOKEN)}')); please report it")
