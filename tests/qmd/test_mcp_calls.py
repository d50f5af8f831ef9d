"""The MCP server's arguments, annotations and errors, through the SDK's client and in this process."""

import asyncio
import json

import pytest
from mcp import Client, MCPError

from qmd.config.environment import Environment
from qmd.config.layouts import LAYOUTS, TREE_INDEX, create_layout
from qmd.index.opened import Index
from qmd.mcp_server.server import build_server


def talk(box, conversation, *, may_write=False, as_text=False):
    def open_index():
        return Index(Environment(box.root, box.env))

    server = build_server(open_index, lambda call: call.run(open_index()), may_write=may_write, as_text=as_text)

    async def run():
        async with Client(server) as client:
            return await conversation(client)

    return asyncio.run(run())


def test_other_names_for_max_results(box):
    box.index({f"memory/2026-12-0{day}.md": f"- Fired the kiln with {glaze}" for day, glaze in enumerate("abc", 1)})
    cases = [
        ({"minScore": None, "depth": None}, 3, False),
        ({"limit": 1}, 1, False),
        ({"max_results": 2, "min_score": 0}, 2, False),
        ({"maxResults": None, "limit": 2}, 2, False),
        ({"maxResults": 2, "limit": 2}, 2, False),
        ({"limit": 1, "maxResults": 2}, 2, True),
        ({"top_k": 1}, 3, True),
    ]

    async def conversation(client):
        for arguments, count, is_warned in cases:
            found = json.loads(
                (await client.call_tool("memory_search", {"query": "kiln", **arguments})).content[0].text
            )
            assert (len(found["results"]), "unknown_argument" in found["warningCodes"]) == (count, is_warned), arguments
        assert (await client.call_tool("memory_search", {"query": "kiln", "limit": 0})).is_error

    talk(box, conversation)


@pytest.mark.parametrize("as_text", [False, True])
def test_every_kind_of_tool_warns_of_an_unknown_argument_for_that_call_alone(box, as_text):
    box.index({"MEMORY.md": "- The kiln is hired"})
    calls = [
        ("memory_search", {"query": "kiln"}),
        ("memory_get", {"path": "MEMORY.md", "from": 1}),
        ("memory_get", {"path": "memory/2030-01-01.md"}),
        ("query", {"query": "kiln"}),
        ("get", {"file": "MEMORY.md"}),
        ("multi_get", {"pattern": "*.md"}),
        ("status", {}),
        ("time_context", {}),
        ("memory_save", {"text": "Fired it."}),
    ]

    async def conversation(client):
        for name, arguments in calls:
            warned = await client.call_tool(name, {**arguments, "colour": "red"})
            assert not warned.is_error
            assert "ignored: colour. The arguments are: " in str(warned.content), name
            assert "ignored" not in str((await client.call_tool(name, arguments)).content), name

    talk(box, conversation, may_write=True, as_text=as_text)


def test_a_missing_resource_is_invalid_params(box):
    box.index({"MEMORY.md": "kiln", "hidden.md": "---\nprivate: true\n---\nkiln"})

    async def conversation(client):
        assert "kiln" in (await client.read_resource("qmd://workspace/MEMORY.md")).contents[0].text
        missing = ["workspace/none.md", "none/MEMORY.md", "workspace/hidden.md", "workspace/../MEMORY.md", "workspace/"]
        for path in [*missing, str(box.root / "MEMORY.md")]:
            with pytest.raises(MCPError) as raised:
                await client.read_resource(f"qmd://{path}")
            assert raised.value.code == -32602, path

    talk(box, conversation)


def is_kept_in(old, new):
    remaining = iter(new.splitlines())
    return all(line in remaining for line in old.splitlines())


def test_annotations_say_what_the_tools_do_to_the_notes(box):
    for layout in LAYOUTS:
        create_layout(box.root, layout)
    box.write("MEMORY.md", "- The kiln is hired ⚠️ 待验证(2026-01-01)\n")
    box.write("memory/2026-12-23.md", "## 检查点摘要\n\n- Earlier\n\n## 知识验证报告\n\n- Earlier\n")
    box.write("state/ACTIVE.md", "## Current Instruction\n\nSweep\n")
    box.write("state/HOLD.md", "- Do not fire the kiln\n- Do not fire the kiln 0\n- Do not fire the kiln 1\n")
    box.write("TODO.md", "- [ ] Mix glaze 0\n- [ ] Order cone 1\n- Clay 0\n- Clay 1\n- Sand 0\n- Sand 1\n")
    box.ok("update")

    def arguments_for(tool, turn):
        special = {
            "memory_get": {"path": "MEMORY.md"},
            "get": {"file": "MEMORY.md"},
            "multi_get": {"pattern": "*.md"},
            "query": {"query": "kiln"},
            "memory_review": {"report": True},
            "memory_reflect": {"cycle": "deep"},
            "memory_todo": {"tick": "TODO.md", "was": ("glaze", "cone")[turn]},
            "memory_correct": {"citation": "TODO.md", "text": "Slip", "was": f"Clay {turn}", "apply": True},
            "memory_forget": {"citation": "TODO.md", "was": f"Sand {turn}", "apply": True},
            "memory_release": {"words": f"kiln {turn}", "apply": True},
        }
        needed = dict.fromkeys(tool.input_schema.get("required", ()), "kiln")
        if "confidence" in tool.input_schema["properties"]:
            needed["confidence"] = 0.8 + turn / 10
        return special.get(tool.name, needed)

    async def conversation(client):
        for tool in (await client.list_tools()).tools:
            is_changed = is_lost = False
            for turn in range(1 if tool.annotations.read_only_hint or tool.name == "memory_done" else 2):
                before = box.snapshot()
                result = await client.call_tool(tool.name, arguments_for(tool, turn))
                assert not result.is_error, result
                after = box.snapshot()
                is_changed |= after != before
                # The tree's index is only a list of the other notes.
                is_lost |= not all(is_kept_in(before[path], after[path]) for path in before if path != TREE_INDEX)
            hints = tool.annotations
            assert (hints.read_only_hint, bool(hints.destructive_hint)) == (not is_changed, is_lost), tool.name

    talk(box, conversation, may_write=True)

    async def without_write(client):
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        assert (await client.call_tool("memory_review", {"report": True})).is_error
        assert not (await client.call_tool("memory_todo", {})).is_error
        assert (await client.call_tool("memory_todo", {"tick": "MEMORY.md", "was": "kiln"})).is_error

    talk(box, without_write)
