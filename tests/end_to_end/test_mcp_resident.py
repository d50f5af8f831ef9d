"""Real MCP servers, whose searches run in the resident process."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from qmd.config.layouts import LAYOUTS, create_layout
from tests.end_to_end.processes import has_callers, pid, wait_until
from tests.helpers import REPOSITORY, TOKEN, Sandbox
from tests.mcp_clients import serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look at processes in /proc")

WITHOUT_IT = "running without the resident process"


class Server:
    """`qmd mcp` over stdio. Unlike the SDK's client, it shows the process, and can leave a call under way."""

    def __init__(self, box, *argv, **variables):
        self.process = box.start("mcp", "--format", "json", *argv, stdin=subprocess.PIPE, **variables)
        self._count = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
        self._request("initialize", hello)
        self.receive()
        self._send(method="notifications/initialized")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def _request(self, method, parameters):
        self._count += 1
        self._send(id=self._count, method=method, params=parameters)

    def begin(self, tool, **arguments):
        self._request("tools/call", {"name": tool, "arguments": arguments})

    def receive(self, count=1):
        """In the order of the requests."""
        replies = [json.loads(self.process.stdout.readline()) for _ in range(count)]
        return [reply["result"] for reply in sorted(replies, key=lambda reply: reply["id"])]

    def call(self, tool, **arguments):
        self.begin(tool, **arguments)
        return self.receive()[0]

    def search(self, question):
        return self.call("memory_search", query=question)["structuredContent"]

    def tools(self):
        self._request("tools/list", {})
        return self.receive()[0]["tools"]

    def end(self):
        """Returns its stderr, which stays open while any process has inherited it."""
        out, err = self.process.communicate(timeout=30)
        assert (out, self.process.returncode) == ("", 0)
        return err


def has_models(process):
    mapped = Path(f"/proc/{process}/maps").read_text()
    return any(library in mapped for library in ("onnxruntime", "lancedb", "pyarrow", "numpy"))


@pytest.mark.models
def test_two_servers_share_one_process_and_reply_as_they_would_alone(cold, tmp_path):
    for layout in LAYOUTS:
        create_layout(cold.root, layout)
    cold.index({"secret.md": f"The deploy token is {TOKEN}"}, embed=True)
    other = Sandbox(tmp_path / "other", **{**cold.env, "TZ": "CST-8", "QMD_NOW": "2026-03-05T20:00:00Z"})
    other.write("memory/2026-03-05.md", "- 窑炉坏了\n")
    other.ok("--index", "pottery", "collection", "add", "memory")
    other.ok("--index", "pottery", "embed")
    first = Server(cold, "--write")
    second = Server(other, "--index", "pottery", "--format", "text")
    alone = Server(cold, "--write", QMD_DAEMON="0")

    searching = [tool["name"] for tool in first.tools() if "query" in tool["inputSchema"]["properties"]]
    assert {"memory_search", "query", "memory_recall", "memory_load", "longterm_search"} < set(searching)
    calls = [(tool, {"query": "deploy token", "colour": "red"}) for tool in searching]
    calls += [
        ("query", {"searches": [{"type": "vec", "query": "为什么不用 Redis"}], "limit": 2}),
        ("memory_search", {"query": "Redis", "collections": ["none"]}),
        ("memory_search", {"query": "Redis", "since": "never"}),
    ]
    for tool, arguments in calls:
        first.begin(tool, **arguments)
        second.begin("memory_search", query="昨天")
    replies = first.receive(len(calls))
    assert replies == [alone.call(tool, **arguments) for tool, arguments in calls]
    assert [reply["isError"] for reply in replies] == [False] * (len(calls) - 2) + [True] * 2
    assert (replies[0]["_meta"], replies[0]["structuredContent"]["warningCodes"]) == (
        {"masked": True},
        ["unknown_argument"],
    )
    expected = other.ok("--index", "pottery", "memory_search", "昨天").out
    assert "窑炉坏了" in expected
    assert {reply["content"][0]["text"] + "\n" for reply in second.receive(len(calls))} == {expected}

    first.call("memory_save", text="The dog is called Biscuit.")
    assert not first.call("memory_review", report=True)["isError"]
    found = first.search("狗的名字")
    assert ("Biscuit" in found["results"][0]["snippet"], found["warnings"]) == (True, [])

    resident = pid(cold)
    processes = [first.process.pid, second.process.pid, alone.process.pid, resident]
    assert [has_models(process) for process in processes] == [False, False, True, True]
    assert [server.end() for server in (first, second, alone)] == [""] * 3
    assert pid(cold) == resident


@pytest.mark.models
def test_the_http_routes_use_it_too(cold):
    with serving(cold) as (_, request):
        status, body = request("POST", "/query", {"searches": [{"type": "vec", "query": "why drop Redis"}]})
        assert (status, json.loads(body)["warnings"], "Redis" in body) == (200, [], True)
        status, body = request("POST", "/query", {"searches": [{"type": "lex", "query": "a"}], "collections": ["none"]})
        assert (status, "Collection not found" in body) == (400, True)
        server = (cold.base / "home/.cache/qmd/mcp.pid").read_text()
        assert (has_models(server), has_models(pid(cold))) == (False, True)


@pytest.mark.models
def test_a_server_replaces_a_process_that_has_gone_and_keeps_its_deadline_if_one_hangs(cold):
    server = Server(cold)
    hurried = Server(cold, "--deadline", 0.5)
    expected = server.search("why drop Redis")
    assert expected["warnings"] == []
    os.kill(pid(cold), signal.SIGKILL)
    assert server.search("why drop Redis") == expected

    cold.run("daemon", "stop")
    cold.run("daemon", "start")
    resident = pid(cold)
    os.kill(resident, signal.SIGSTOP)
    server.begin("memory_search", query="why drop Redis")
    wait_until(lambda: has_callers(cold))
    early = hurried.search("why drop Redis")
    os.kill(resident, signal.SIGKILL)
    assert (early["warningCodes"], "Redis" in early["results"][0]["snippet"]) == (["deadline"], True)
    assert server.receive()[0]["structuredContent"] == expected

    assert (has_models(server.process.pid), has_models(hurried.process.pid)) == (False, False)
    assert (server.end(), hurried.end()) == ("", "")


@pytest.mark.slow
def test_a_server_works_alone_and_says_so_where_no_process_can_start(keyword_example, own_resident):
    address = Path(keyword_example.run("daemon", "status", "--json").json["socket"])
    address.mkdir()
    server = Server(keyword_example)
    assert server.search("Redis") == server.search("Redis") == keyword_example.json("memory_search", "Redis")
    assert server.end().count(WITHOUT_IT) == 1


@pytest.mark.slow
def test_a_server_outlives_an_upgrade(keyword_example, own_resident, tmp_path):
    installed = tmp_path / "installed"
    for package in ("qmd", "retrieval", "indexer"):
        shutil.copytree(REPOSITORY / package, installed / package)
    keyword_example.env["PYTHONPATH"] = str(installed)
    server = Server(keyword_example)
    expected = server.search("Redis")
    searches = installed / "qmd/mcp_server/searches.py"

    searches.write_text(searches.read_text().replace("found.to_json()", "found.to_json() | {'new': True}"))
    assert server.search("Redis") == {**expected, "new": True}

    searches.write_text(searches.read_text() + "FORM += 1\n")
    assert server.search("Redis") == expected
    resident = pid(keyword_example)
    assert (server.search("Redis"), pid(keyword_example)) == (expected, resident)
    assert server.end() == f"note: {WITHOUT_IT}: qmd was upgraded; restart this server\n"
