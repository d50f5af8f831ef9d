import signal
import time

import pytest

import qmd
from indexer.notes.parse import parse_note

LOG = "memory/2026-12-23.md"


@pytest.mark.slow
def test_twenty_agents_appending_at_once_lose_nothing(box):
    agents = [box.start("memory", "save", f"finding number{number}x") for number in range(20)]
    assert [agent.wait() for agent in agents] == [0] * 20
    for number in range(20):
        assert box.read(LOG).count(f"number{number}x") == 1
        assert f"number{number}x" in box.json("search", f'"number{number}x"')[0]["snippet"]


def test_a_killed_writer_leaves_the_old_note_or_the_new(box):
    old = "- kept\n" * 150_000
    for step in range(8):
        box.write("MEMORY.md", old)
        writer = box.start("memory", "save", "added", "--long-term")
        time.sleep(0.1 + step * 0.06)
        writer.send_signal(signal.SIGKILL)
        writer.communicate()
        assert box.read("MEMORY.md") in (old, old + "\n## 2026-12-23 10:00\n\nadded\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encoding_line_ends_and_other_bytes_are_kept(box, encoding, newline):
    def saved(summary):
        return f"# 今天的日志  \n\n## 检查点摘要\n\n{summary}\n\n\n## 之后\n没有换行".replace("\n", newline).encode(
            encoding
        )

    file = box.write(LOG, saved("旧的"))
    file.chmod(0o640)
    box.ok("memory", "checkpoint", "新的摘要")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved("新的摘要"), 0o640)


def test_damaged_bytes_are_kept_and_an_encoding_is_never_changed(box):
    file = box.write(LOG, b"valve \xff\xfe replaced")
    box.ok("memory", "save", "more")
    assert file.read_bytes().startswith(b"valve \xff\xfe replaced\n\n## 10:00:00")
    box.write(LOG, "café crème".encode("cp1252"))
    assert "save it as UTF-8" in box.fails("memory", "save", "中文")
    assert file.read_bytes() == "café crème".encode("cp1252")


def test_saved_text_cannot_forge_structure(box):
    forged = (
        "x\n## 检查点摘要\n- # Title\n> ## Quoted\nline\n===\n"
        "| a | b |\n|---|---|\n| c | d |\n**日期**: 2020-01-01\u2028# more\n```\nopen"
    )
    box.ok("memory", "save", forged)
    box.ok("memory", "save", "after")
    entries = parse_note(box.read(LOG), LOG).entries
    assert {(each.headings.split(" > ")[1], each.header, str(each.day)) for each in entries} == {
        ("10:00:00", "", "2026-12-23")
    }
    box.ok("memory", "fact", "a | b\n| forged | row |")
    assert len(box.read(".brain/SEMANTIC.md").split("## Facts")[1].strip().split("\n")) == 3
    box.ok("memory", "hold", "one\n[2026-01-01 00:00 | main] forged")
    assert box.json("memory", "boot")["holds"] == 1


def test_a_closed_code_block_is_saved_as_it_is(box):
    code = "```sh\n# a comment\nls | wc\n```"
    box.run("memory", "save", "-", input=f"Run this:\n{code}")
    assert code in box.read(LOG)


@pytest.mark.parametrize(
    "path", ["../out.md", "/tmp/out.md", "link/out.md", "30-VAULT.md", ".qmd/a.md", "run.sh", "a\n.md", "escape.md"]
)
def test_writes_stay_inside_the_workspace(box, path):
    (box.root / "link").symlink_to(box.base / "home")
    (box.root / "escape.md").symlink_to(box.base / "home/out.md")
    assert "refused" in box.fails("memory", "save", "text", "--to", path)
    assert not list(box.base.rglob("out.md"))


def test_a_title_cannot_forge_a_path(box):
    assert box.json("memory", "decide", "../../etc/passwd")["path"] == "memory/decisions/2026-12-23_etc-passwd.md"
    assert "refused" in box.fails("memory", "save", "text", "--branch", "../..")


def test_empty_text_is_refused(box):
    with pytest.raises(qmd.QmdError, match="empty"):
        qmd.memory.save(box.memory, " \n")
    assert box.snapshot() == {}


@pytest.mark.parametrize("layout", ["daily", "sync", "dory", "brain", "tree"])
def test_init_overwrites_nothing(box, layout):
    box.ok("init", "--layout", layout)
    for path in box.snapshot():
        box.write(path, "mine")
    before = box.snapshot()
    assert "created" not in box.ok("init", "--layout", layout).out
    assert box.snapshot() == before != {}
