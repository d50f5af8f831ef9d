"""An option that is declared once must work on every surface."""

import inspect
import json

import pytest

import qmd
from qmd.search_options import FilterOptions, fields_of
from tests.mcp_clients import serving, talk

NOTES = {
    "one/MEMORY.md": "The kiln is blue #clay",
    "one/2026-01-05.md": "The kiln arrived",
    "two/2026-12-22.md": "---\nstatus: done\n---\nFired the kiln",
}
FILTERED = {
    "collections": (["two"], "2026-12-22.md"),
    "layers": (["semantic"], "MEMORY.md"),
    "tags": (["clay"], "MEMORY.md"),
    "since": ("7d", "2026-12-22.md"),
    "until": ("2026-06-01", "2026-01-05.md"),
    "paths": (["2026-01-*.md"], "2026-01-05.md"),
    "where": (["status=done"], "2026-12-22.md"),
}
"""For each filter, a value and the one note that passes it."""


@pytest.fixture
def notes(box):
    for path, text in NOTES.items():
        box.write(path, text)
    for name in ("one", "two"):
        box.ok("collection", "add", name)
    return box


def names(hits, key):
    return [hit[key].rpartition("/")[2] for hit in hits]


@pytest.mark.parametrize(("name", "option"), [(name, option) for name, _, option in fields_of(FilterOptions)])
def test_a_filter_works_on_the_command_line_and_in_python(notes, name, option):
    value, expected = FILTERED[name]
    argv = "kiln", option.flags.split()[0], "".join(value)
    for command in ("search", "vsearch", "query"):
        assert names(notes.json(command, *argv), "file") == [expected]
        assert [hit.path for hit in getattr(notes.memory, command)("kiln", **{name: value})] == [expected]
    assert names(notes.json("memory_search", *argv)["results"], "path") == [expected]
    assert [each.path for each in notes.memory.memory_search("kiln", **{name: value}).results] == [expected]


@pytest.mark.slow
def test_every_filter_and_other_wordings_work_over_mcp_and_http(notes):
    async def conversation(client):
        for name, _, option in fields_of(FilterOptions):
            value, expected = FILTERED[name]
            argument = {option.mcp_name: "".join(value) if option.mcp_type else value}
            for tool, key in (("memory_search", "path"), ("query", "file")):
                reply = await client.call_tool(tool, {"query": "kiln", **argument})
                assert names(reply.structured_content["results"], key) == [expected], (tool, name)
            _, body = request("POST", "/query", {"searches": [{"type": "lex", "query": "kiln"}], **argument})
            assert names(json.loads(body)["results"], "file") == [expected], name
        for also in ("blue clay", ["blue", "clay"]):
            reply = await client.call_tool("memory_search", {"query": "oven", "also": also})
            assert names(reply.structured_content["results"], "path") == ["MEMORY.md"]

    with serving(notes, "--format", "json") as (port, request):
        talk(notes, conversation, url=f"http://127.0.0.1:{port}/mcp")


WORDED = {"kiln.md": "The kiln is hired", "flag.md": "Pass --skill to print it", "wheel.md": "拉坯机坏了"}


@pytest.mark.parametrize(
    ("also", "found"),
    [
        ([], set()),
        (["--also", "kiln, hired", "--also=拉坯机"], {"kiln.md", "wheel.md"}),
        (["--also", "--skill"], {"flag.md"}),
        (["--also=-kiln", "--also", "--", "--also="], {"kiln.md"}),
    ],
)
def test_other_wordings_are_searched_from_the_command_line(box, also, found):
    box.index({f"memory/{name}": text for name, text in WORDED.items()})
    for argv in ([*also, "memory_search", "oven"], ["memory_search", "oven", *also]):
        assert set(names(box.ok("--json", *argv).json["results"], "path")) == found


def test_python_takes_a_string_as_one_wording_and_refuses_other_types(notes):
    for also in ("blue clay", ["blue clay"], ("blue", "clay")):
        assert [each.path for each in notes.memory.memory_search("oven", also=also).results] == ["MEMORY.md"]
    assert not notes.memory.memory_search("oven", also=None).results
    for also in (3, ["blue", 3], b"blue", {"text": "blue"}):
        with pytest.raises(qmd.QmdError, match="`also` must be a list of strings"):
            notes.memory.memory_search("oven", also=also)


def test_python_refuses_an_unknown_keyword(notes):
    assert "since" in inspect.signature(qmd.Memory.search).parameters
    with pytest.raises(TypeError, match="sinse"):
        notes.memory.search("kiln", sinse="7d")


@pytest.mark.models
def test_vsearch_has_a_score_floor(example):
    every_score = [hit.score for hit in example.memory.vsearch("spare key", limit=20, min_score=0)]
    above_floor = [score for score in every_score if score >= 0.3]
    assert 0 < len(above_floor) < len(every_score)
    assert len(example.json("vsearch", "spare key")) == len(above_floor)
    assert len(example.memory.vsearch("spare key", limit=20)) == len(above_floor)
    assert len(example.json("vsearch", "spare key", "--min-score", 0)) == len(every_score)
