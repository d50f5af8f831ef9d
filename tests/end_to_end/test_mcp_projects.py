"""One server over stdio serves every project: by the client's roots, or else by its working folder."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager
from itertools import count
from subprocess import PIPE

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from tests.conversations import converse, set_up
from tests.helpers import QMD

pytestmark = pytest.mark.slow

OLD, NEW = "2025-11-25", "2026-07-28"
SEARCH = {"name": "memory_search", "arguments": {"query": "Where is the kiln?"}}


@pytest.fixture
def shed(box):
    """A second project. The server starts in the first."""
    box.write("MEMORY.md", "The kiln is in the cellar.")
    folder = box.base / "the shed"
    folder.mkdir()
    (folder / "MEMORY.md").write_text("The kiln is in the garden.")
    return folder


class Wire:
    """A client that can misbehave. `roots` is its answer, and None is no answer."""

    def __init__(self, process, version, name, capabilities):
        self._process, self._ids, self._meta = process, count(), {}
        self.roots = None
        about = {"name": name, "version": "1"}
        if version == NEW:
            envelope = {"protocolVersion": version, "clientInfo": about, "clientCapabilities": capabilities}
            self._meta = {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}
            self.ask("server/discover")
        else:
            self.ask("initialize", protocolVersion=version, clientInfo=about, capabilities=capabilities)
            self._send(method="notifications/initialized")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def ask(self, method, meta=(), **params):
        self._send(id=next(self._ids), method=method, params={**params, "_meta": self._meta | dict(meta)})
        answer = {"roots": [{"uri": uri} for uri in self.roots or ()]}
        while "method" in (message := json.loads(self._process.stdout.readline())):
            if message["method"] == "roots/list" and self.roots is not None:
                self._send(id=message["id"], result=answer)
        assert "result" in message, message
        result = message["result"]
        if "inputRequests" in result and self.roots is not None:
            responses = dict.fromkeys(result["inputRequests"], answer)
            return self.ask(method, meta, **params, inputResponses=responses, requestState=result["requestState"])
        return result

    def search(self, **meta):
        return json.dumps(self.ask("tools/call", meta, **SEARCH))


@contextmanager
def connected(box, version=OLD, *, name="some-editor", offers_roots=True, **variables):
    with box.start("mcp", "--write", stdin=PIPE, **variables) as process:
        watchdog = threading.Timer(90, process.kill)
        watchdog.start()
        try:
            yield Wire(process, version, name, {"roots": {}} if offers_roots else {})
        finally:
            process.communicate()
            watchdog.cancel()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_every_kind_of_call_follows_the_roots_and_the_working_folder_is_left_alone(box, shed, mode):
    roots = [box.base / "gone", shed]

    async def list_roots(_):
        return ListRootsResult(roots=[Root(uri=root.as_uri()) for root in roots])

    async def conversation():
        server = StdioServerParameters(command=QMD, args=["mcp", "--write"], env=box.env, cwd=box.root)
        async with Client(server, mode=mode, list_roots_callback=list_roots) as client:
            assert (client.protocol_version == NEW) == (mode == "auto")
            assert "past conversations" in client.instructions
            await client.list_tools()
            assert str(shed) in str(await client.call_tool("status"))
            assert "garden" in str(await client.call_tool(**SEARCH))
            assert "garden" in str(await client.read_resource("qmd://workspace/MEMORY.md"))
            await client.call_tool("memory_save", {"text": "The glaze is celadon."})
            assert any("celadon" in file.read_text() for file in shed.rglob("*.md"))
            assert sorted(file.name for file in box.root.rglob("*")) == ["MEMORY.md", "memory"]
            roots.append(box.base)  # it holds the working folder
            assert "cellar" in str(await client.call_tool(**SEARCH))

    asyncio.run(conversation())


@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_root_that_is_no_local_folder_is_passed_over(box, shed, version):
    with connected(box, version) as client:
        client.roots = [f"file://elsewhere{box.root}", (shed / "MEMORY.md").as_uri(), "file:///a%00b", shed.as_uri()]
        assert "garden" in client.search()
        client.roots = []
        assert "cellar" in client.search()
        client.roots = ["untitled:draft", shed.as_uri()]
        assert "garden" in client.search()


def test_a_named_workspace_outranks_the_roots_for_notes_but_not_for_conversations(box, shed):
    converse(set_up(box, "claude"), "talk", "Where is the kiln?", "The kiln went to the attic.", folder=shed)
    with connected(box, QMD_WORKSPACE=".") as client:
        client.roots = [shed.as_uri()]
        found = client.search()
    assert ("cellar" in found, "garden" in found, "attic" in found) == (True, False, True)


def test_a_client_that_does_not_answer_is_served_from_the_working_folder_until_it_does(box, shed):
    with connected(box, "2024-11-05") as client:
        assert "cellar" in client.search()
        client.roots = [shed.as_uri()]
        assert any("garden" in client.search() for _ in range(5))


def test_a_client_that_never_comes_back_with_its_roots_is_asked_no_more(box, shed):
    with connected(box, NEW) as client:
        assert "roots/list" in client.search()
        while "roots/list" in (found := client.search()):
            time.sleep(0.2)
    assert "cellar" in found


def test_the_tools_are_those_of_the_layout_in_the_root(box, shed):
    box.ok("init", "--layout", "brain")
    with connected(box) as client:
        offered = []
        for root in (box.root, shed):
            client.roots = [root.as_uri()]
            offered.append({tool["name"] for tool in client.ask("tools/list")["tools"]})
    assert offered[0] > offered[1]


@pytest.mark.parametrize(
    ("version", "name", "variables", "is_shown"),
    [
        (OLD, "claude-code", {}, True),
        (OLD, "Cursor-vscode", {}, False),
        (NEW, "codex-mcp-client", {}, False),
        (NEW, "codex-mcp-client", {"QMD_CLIENT": "claude"}, True),
    ],
)
def test_one_clients_own_notes_are_kept_from_another(box, version, name, variables, is_shown):
    folder = CLIENTS["claude"].memory_folder(Environment(box.root, box.env), box.root)
    folder.mkdir(parents=True)
    (folder / "kiln.md").write_text("The kiln is in the attic.")
    box.write("MEMORY.md", "The kiln is blue.")
    with connected(box, version, name=name, offers_roots=False, **variables) as client:
        found = client.search()
    assert ("blue" in found, "attic" in found) == (True, is_shown)


def test_the_conversation_that_a_call_names_is_left_out(box):
    set_up(box, "claude")
    converse(box, "one", "Where is the kiln?", "The kiln is in the attic.")
    converse(box, "two", "Where is the kiln now?", "The kiln is in the garage.")
    with connected(box, NEW, offers_roots=False) as client:
        found = [client.search(threadId=name, sessionId=7) for name in ("one", "two")]
    assert [("attic" in each, "garage" in each) for each in found] == [(False, True), (True, False)]
