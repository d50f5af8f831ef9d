"""Calling a `qmd mcp` server. The SDK's client would load the server's libraries here too, which lowers its PSS."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.programs import Program

_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "speed", "version": "1"}}


@contextmanager
def server_after_a_search(program: Program, index: str, question: str) -> Iterator[int]:
    """Start a server, search once, and yield its process id."""
    command = [*program.command, "--index", index, "mcp", "--format", "json"]
    with subprocess.Popen(
        command, env=program.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        _request(server, 1, "initialize", _HANDSHAKE)
        _send(server, {"method": "notifications/initialized"})
        _request(server, 2, "tools/list", {})
        result = _request(server, 3, "tools/call", {"name": "memory_search", "arguments": {"query": question}})
        found = result.get("structuredContent", {})
        if not found.get("results") or found.get("warnings"):
            sys.exit(f"memory_search over MCP failed, or was degraded: {result}")
        yield server.pid


def _send(server: "subprocess.Popen[str]", message: dict[str, object]) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def _request(server: "subprocess.Popen[str]", number: int, method: str, parameters: object) -> Any:
    _send(server, {"id": number, "method": method, "params": parameters})
    assert server.stdout
    for line in server.stdout:
        reply = json.loads(line)
        if reply.get("id") != number:
            continue
        if "error" in reply:
            sys.exit(f"qmd mcp refused {method}: {reply['error']}")
        return reply["result"]
    sys.exit(f"qmd mcp ended before it answered {method}")
