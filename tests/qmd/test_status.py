"""`status` tells where the entries come from, and what was skipped."""

import os

import pytest

from indexer.limits import MAX_FILE_BYTES
from indexer.sources.collection import Collection
from tests.helpers import TOKEN
from tests.mcp_clients import talk


def collection(box):
    (row,) = box.json("status")["collections"]
    return row


def skipped(box):
    return {each["reason"]: (each["count"], each["paths"]) for each in collection(box)["skipped"]}


def test_sources_are_few_with_memory_first(box):
    guides = {f"guide-{number}.md": "- step\n" * number for number in range(1, 8)}
    box.index(
        {"MEMORY.md": "- a", "memory/a.md": "- a\n- b", "memory/b/c.md": "- c", "memory/backup/a.md": "a"} | guides
    )
    rows = [(each["path"], each["documents"], each["entries"], each["isMemory"]) for each in collection(box)["sources"]]
    assert rows == [
        ("memory/", 2, 3, True),
        ("MEMORY.md", 1, 1, True),
        *((f"guide-{number}.md", 1, number, False) for number in (7, 6, 5, 4, 3)),
        (None, 3, 4, False),
    ]
    text = box.ok("status").out
    assert "memory/ (memory): 2 notes, 3 entries\n" in text
    assert "the rest (not memory): 3 notes, 4 entries\n" in text
    assert "Skipped" not in text


def test_each_skip_has_its_reason(box):
    for path in (
        ".git/a.md",
        "node_modules/a.md",
        "memory/a.txt",
        "MEMORY.bak.md",
        *(f"skills/{n}/a.md" for n in "abcd"),
    ):
        box.write(path, "text")
    (box.root / "link.md").symlink_to("MEMORY.md")
    (box.root / "loop.md").symlink_to("loop.md")
    os.mkfifo(box.root / "pipe.md")
    box.write(os.fsdecode(b"\xff.md"), "text")
    os.truncate(box.write("huge.md", ""), MAX_FILE_BYTES + 1)
    box.configure('collections:\n  w: {path: "{root}", ignore: ["skills/**"]}')
    box.index({"MEMORY.md": "text", "blank.md": "", "diary.md": "---\nprivate: true\n---\ntext"})
    assert skipped(box) == {
        "code or system folder": (1, ["node_modules/"]),
        "dot file, backup or vault": (1, ["MEMORY.bak.md"]),
        "dot folder": (1, [".git/"]),
        "private": (1, []),
        "ignored by 'skills/**'": (4, ["skills/a/", "skills/b/", "skills/c/"]),
        "it is over the limit of 100 MB for a file; split it": (1, ["huge.md"]),
        "its name is not valid UTF-8": (1, ["?.md"]),
        "link": (2, ["link.md", "loop.md"]),
        "not a regular file": (1, ["pipe.md"]),
        "outside the pattern": (1, ["memory/a.txt"]),
    }
    text = box.ok("status").out
    assert "ignored by 'skills/**': skills/a/, skills/b/, skills/c/, and 1 more\n" in text
    assert "private: 1\n" in text


def test_what_cannot_be_read_is_named_and_no_skipped_folder_is_entered(box, monkeypatch):
    box.index({"MEMORY.md": "text", "shut/a.md": "text", ".git/a/b.md": "text", "node_modules/a/b.md": "text"})
    box.write("new.md", "text")
    entered = set()
    real = os.scandir

    def refuse(*_, **__):  # root can read anything, so a mode would not do
        raise PermissionError(13, "Permission denied")

    def scandir(folder):
        entered.add(os.path.relpath(folder, box.root).partition("/")[0])
        return refuse() if str(folder).endswith("shut/") else real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    monkeypatch.setattr(Collection, "read", refuse)
    assert skipped(box)["unreadable (Permission denied)"] == (2, ["new.md", "shut/"])
    assert entered - {".qmd", ".."} == {".", "memory", "shut"}


@pytest.mark.slow
def test_the_mcp_tool_says_the_same_without_secrets(box):
    box.index({"MEMORY.md": "text", f"{TOKEN}.md": "text", f"{TOKEN}.txt": "text", ".git/a.md": "text"})

    async def conversation(client):
        reply = await client.call_tool("status")
        assert "MEMORY.md (memory): 1 note, 1 entry" in reply.content[0].text
        assert "dot folder: .git/" in reply.content[0].text
        assert reply.structured_content["collections"][0]["sources"][0]["isMemory"] is True
        assert TOKEN not in reply.model_dump_json()

    talk(box, conversation)


def test_the_copies_of_sync_tools_are_named(box):
    copies = [
        "MEMORY 2.md",
        "MEMORY-DESKTOP-1A2B3C4.md",
        "MEMORY.sync-conflict-20261224-101500-ABCDEFG.md",
        "memory/kiln (1).md",
        "memory/kiln (笔记本 的冲突副本 2026-12-24).md",
    ]
    notes = ["MEMORY.md", "memory/kiln.md", "memory/chapter 2.md", "memory/merge-conflict.md"]
    box.index(dict.fromkeys([*copies, *notes], "text"))
    named = {each["path"]: each["isMemory"] for each in collection(box)["sources"] if each.get("isConflictCopy")}
    assert sorted(named) == copies
    assert named[copies[-1]] is False
    assert f"{copies[2]} (likely a copy from a sync conflict): 1 note" in box.ok("status").out
