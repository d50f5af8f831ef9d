"""The MCP server's arguments, annotations and errors, through the SDK's client and in this process."""

import asyncio
import json

import pytest
from mcp import Client, MCPError

from indexer.monitor import Monitor
from qmd.config.environment import Environment
from qmd.config.layouts import LAYOUTS, TREE_INDEX, create_layout
from qmd.mcp_server.backend import Backend
from qmd.mcp_server.server import build_server


@pytest.fixture(autouse=True)
def searches_run_here(monkeypatch):
    monkeypatch.setenv("QMD_DAEMON", "0")


def talk(box, conversation, *, may_write=False, as_text=False):
    server = build_server(
        Backend(Environment(box.root, box.env), None, Monitor()), may_write=may_write, as_text=as_text
    )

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


@pytest.mark.slow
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


def call(box, tool, **arguments):
    return talk(box, lambda client: client.call_tool(tool, arguments), may_write=True, as_text=True)


def text_of(result):
    return "\n".join(item.text if item.type == "text" else item.resource.text for item in result.content)


NOTES = {
    "MEMORY.md": "---\nstatus: live\n---\n- The kiln is hired #ops\n",
    "memory/2026-12-01.md": "- The kiln cracked\n",
}


@pytest.mark.parametrize(
    "empty",
    [
        {"corpus": "", "sort": "", "paths": [""], "where": {}},
        {"since": " ", "until": "", "layer": [], "tags": "", "collections": [None]},
        {"maxResults": "", "budget": "", "minScore": "", "paths": "[]", "depth": ""},
    ],
)
def test_an_empty_argument_is_as_if_left_out(box, empty):
    box.index(NOTES)
    assert text_of(call(box, "memory_search", query="kiln", **empty)) == text_of(
        call(box, "memory_search", query="kiln")
    )
    assert "hired" in text_of(call(box, "memory_get", path="MEMORY.md", lines="", corpus=""))


@pytest.mark.parametrize(
    "narrowing",
    [
        {"tags": "ops"},
        {"paths": "MEMORY.md"},
        {"tags": '["ops"]'},
        {"where": {"status": "live"}},
        {"layer": ["semantic"]},
    ],
)
def test_an_argument_in_another_shape_is_understood(box, narrowing):
    box.index(NOTES)
    found = text_of(call(box, "memory_search", query="kiln", **narrowing))
    assert ("hired" in found, "cracked" in found) == (True, False)


def test_a_verb_takes_one_tag_as_a_list(box):
    assert not call(box, "memory_save", text="Paid the rent", tags="ops", section="").is_error
    assert "#ops" in box.read("memory/2026-12-23.md")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("memory_search", {"query": "a", "sort": "best"}, '`sort` must be one of relevance, time, heat, not "best"'),
        ("memory_search", {"budget": 0}, "`query` must be a string, and is missing; `budget` must be a whole number"),
        ("memory_search", {"query": "a", "also": [3]}, "`also` must be a list of strings, not [3]"),
        ("memory_get", {"path": "a.md", "from": "top"}, '`from` must be a whole number of at least 1, not "top"'),
        ("query", {"searches": [{"type": "x"}]}, "`searches` must be a list of up to 10 {type: lex, vec or hyde,"),
    ],
)
def test_a_wrong_argument_is_refused_in_plain_words(box, tool, arguments, message):
    result = call(box, tool, **arguments)
    assert result.is_error
    assert text_of(result).startswith(message)


@pytest.mark.parametrize(
    ("count", "note"),
    [
        (12, "- Fired the kiln\n" * 500),
        (6, "- 窑炉烧好了\n" * 900),
        pytest.param(900, "x" * 99, marks=pytest.mark.slow),
    ],
    ids=["english", "chinese", "many"],
)
@pytest.mark.slow
def test_multi_get_keeps_to_a_total_and_lists_the_rest(box, count, note):
    box.index({f"memory/{number:03}.md": note for number in range(count)})
    *shown, warning = call(box, "multi_get", pattern="memory/*.md").content
    assert 40_000 < sum(len(item.resource.text.encode()) for item in shown) <= 65_536
    assert f"65,536 bytes, so {count - len(shown)} were left out: workspace/memory/{len(shown):03}.md" in warning.text
    assert len(call(box, "multi_get", pattern="memory/*.md", maxTotalBytes=10**7).content) == count


def test_get_cuts_a_long_note_at_a_line(box):
    box.index({"MEMORY.md": "- Fired the kiln\n" * 4000})
    shown, warning = call(box, "get", file="MEMORY.md").content
    assert len(shown.resource.text) <= 65_536
    assert shown.resource.text.endswith(": - Fired the kiln")
    assert "go on with fromLine" in warning.text
