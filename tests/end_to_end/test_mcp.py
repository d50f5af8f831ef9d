"""The SDK's real client, against the real process."""

import json
import subprocess

import pytest

from tests.helpers import TOKEN
from tests.mcp_clients import serving, talk


@pytest.mark.models
def test_an_agent_searches_then_fetches(example):
    example.write("secret.md", f"# deploy {TOKEN}\n\nThe deploy token is {TOKEN}")
    example.write("30-VAULT.md", "hidden")

    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {
            "memory_search",
            "memory_get",
            "query",
            "get",
            "multi_get",
            "status",
            "daily_get",
            "time_context",
        } <= tools.keys()
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert list(tools["memory_get"].input_schema["properties"]) == ["path", "from", "lines", "corpus"]
        assert not any("reveal" in json.dumps(tool.input_schema) or "vault" in name for name, tool in tools.items())

        found = await client.call_tool(
            "memory_search", {"query": "why did we choose PostgreSQL", "maxResults": 1, "budget": 60}
        )
        (hit,) = found.structured_content["results"]
        count = hit["endLine"] - hit["startLine"] + 1
        lines = await client.call_tool("memory_get", {"path": hit["path"], "from": hit["startLine"], "lines": count})
        assert json.loads(lines.content[0].text)["text"] == hit["snippet"]

        found = await client.call_tool("query", {"searches": [{"type": "lex", "query": "Hangzhou"}], "rerank": False})
        (hit,) = found.structured_content["results"]
        assert found.content[0].text.startswith('Found 1 result for "Hangzhou":')
        assert (
            "10: - Booked" in (await client.call_tool("get", {"file": f"{hit['file']}:10:1"})).content[0].resource.text
        )
        assert "Booked" in (await client.read_resource(f"qmd://{hit['file']}")).contents[0].text
        assert "[SKIPPED" in (await client.call_tool("multi_get", {"pattern": "*.md", "maxBytes": 5})).content[0].text
        assert (await client.call_tool("status")).structured_content["hasVectorIndex"] is True
        assert "游泳" in (await client.call_tool("daily_get", {"date": "上周三"})).content[0].text

        calls = {
            "memory_search": {"query": "deploy token"},
            "memory_get": {"path": "secret.md"},
            "query": {"query": "deploy token"},
            "get": {"file": "secret.md"},
            "multi_get": {"pattern": "s*.md"},
            "memory_recall": {"query": "deploy token"},
        }
        for name, arguments in calls.items():
            reply = (await client.call_tool(name, arguments)).model_dump_json()
            assert (TOKEN[4:14] in reply, '"masked":true' in reply) == (False, True), name

        mistakes = [
            ("memory_get", {"path": "30-VAULT.md"}, "refused"),
            ("query", {}, "exactly one of"),
            ("get", {"file": "none.md"}, "not found"),
            ("memory_review", {"report": True}, "--write"),
            ("daily_append", {"content": "x"}, "Unknown tool"),
        ]
        for name, arguments, words in mistakes:
            result = await client.call_tool(name, arguments)
            assert (result.is_error, words in result.content[0].text) == (True, True), result

    talk(example, conversation, "--format", "json")


@pytest.mark.slow
def test_write_tools_and_a_named_index(box):
    box.write("other/a.md", "a kiln elsewhere")
    box.ok("collection", "add", "other")
    box.ok("--index", "agent", "collection", "add", "memory")

    async def conversation(client):
        await client.call_tool("daily_append", {"content": "Fired the kiln."})
        found = await client.call_tool("memory_search", {"query": "kiln"})
        assert [hit["snippet"] for hit in found.structured_content["results"]] == ["Fired the kiln."]

    talk(box, conversation, "--format", "json", "--write", "--index", "agent")


@pytest.mark.models
def test_only_protocol_reaches_stdout_and_closing_stdin_ends_the_server(example):
    server = example.start("mcp", stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "memory_search", "arguments": {"query": "Redis"}}},
    ]
    for message in messages:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    greeting, answer = (json.loads(server.stdout.readline())["result"] for _ in range(2))
    assert (greeting["serverInfo"]["name"], "workspace" in greeting["instructions"], answer["isError"]) == (
        "qmd",
        True,
        False,
    )
    assert (server.communicate(timeout=10)[0], server.returncode) == ("", 0)


@pytest.mark.models
def test_http(example):
    example.index({"a b.md": "zebra"})
    searches = {"searches": [{"type": "lex", "query": "zebra"}], "rerank": False}
    with serving(example) as (port, request):
        assert "Already running" in example.run("mcp", "--http", "--daemon").err
        assert json.loads(request("GET", "/health")[1])["status"] == "ok"
        assert json.loads(request("POST", "/query", searches)[1])["results"][0]["file"] == "qmd://workspace/a%20b.md"
        lenient = json.loads(request("POST", "/query", {**searches, "min_score": 0, "depth": 1})[1])
        assert (lenient["warningCodes"][0], lenient["warnings"][0][:16]) == ("unknown_argument", "ignored: depth. ")
        assert [request("POST", "/search", body)[0] for body in ({}, "{oops", " " * (4 * 1024**2 + 1))] == [
            400,
            400,
            413,
        ]
        assert (request("GET", "/mcp")[0], request("GET", "/other")[0]) == (405, 404)
        for header in ({"Origin": "https://example.test"}, {"Origin": "null"}, {"Host": "localhost.example.test"}):
            status, body = request("POST", "/query", searches, **header)
            assert (status, json.loads(body)["error"]["code"]) == (403, -32003)
        assert request("GET", "/health", Origin="http://localhost:3000")[0] == 200

        async def conversation(client):
            (example.root / "a b.md").rename(example.root / "c.md")
            example.ok("update")
            assert [
                hit["file"] for hit in (await client.call_tool("query", searches)).structured_content["results"]
            ] == ["workspace/c.md"]

        talk(example, conversation, url=f"http://127.0.0.1:{port}/mcp")
    assert "Not running" in example.run("mcp", "stop").out


@pytest.mark.slow
def test_a_token_is_needed_beyond_loopback_and_is_checked(box):
    assert "QMD_MCP_TOKEN" in box.run("mcp", "--http", "--host", "0.0.0.0").err
    with serving(box, QMD_MCP_TOKEN="sesame") as (_, request):
        assert [request("GET", "/health", Authorization=f"Bearer {token}")[0] for token in ("", "guess", "sesame")] == [
            401,
            401,
            200,
        ]


@pytest.mark.slow
def test_replies_are_text_with_no_structured_copy_unless_json_is_asked_for(box):
    box.index({"MEMORY.md": "## Kiln\n\n- It fires at 900\n- It is hired\n\n## Wheel\n\n- It squeaks\n"})

    async def conversation(client):
        found = await client.call_tool("memory_search", {"query": "kiln", "budget": 100})
        assert found.content[0].text + "\n" == box.ok("memory_search", "kiln", "--budget", 100).out
        assert "keywords alone" in found.content[1].text
        lines = await client.call_tool("memory_get", {"path": "MEMORY.md", "from": 3, "lines": 2})
        assert lines.content[0].text == "MEMORY.md#L3-L4\n- It fires at 900\n- It is hired\n(nextFrom: 5)"
        recalled = await client.call_tool("memory_recall", {"query": "kiln"})
        assert " Kiln\n- It fires at 900\n" in recalled.content[0].text
        assert [each.structured_content for each in (found, lines, recalled)] == [None] * 3
        assert (await client.call_tool("status", {})).structured_content["totalDocuments"] == 1

    for flags in ([], ["--format", "text"], ["--format", "cli"]):
        talk(box, conversation, *flags)
    assert "unknown format 'txt'" in box.fails("mcp", "--format", "txt")
