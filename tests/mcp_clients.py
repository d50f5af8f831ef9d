"""Clients of the real MCP server."""

import asyncio
import http.client
import json
import socket
from contextlib import closing, contextmanager

from mcp import Client, StdioServerParameters

from tests.helpers import QMD


def talk(box, conversation, *argv, url=None):
    """Run `conversation(client)` against the server at `url`, or against `qmd mcp ARGV` over stdio."""
    server = url or StdioServerParameters(command=QMD, args=["mcp", *argv], env=box.env, cwd=box.root)

    async def run():
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(run())


@contextmanager
def serving(box, *argv, **variables):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    assert "Started on" in box.run("mcp", "--http", "--daemon", "--port", port, *argv, **variables).out

    def request(method, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    try:
        yield port, request
    finally:
        assert "Stopped" in box.run("mcp", "stop").out
