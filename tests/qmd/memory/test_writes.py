import io
import signal
import subprocess
import sys
from itertools import count

import pytest

import qmd
from indexer.notes.parse import parse_note

LOG = "memory/2026-12-23.md"
OLD_NOTE = "## First\n\n- one\n\n## Last\n\n" + "- kept\n" * 1000
APPENDED = OLD_NOTE + "\n## 2026-12-23 10:00\n\nadded\n"
REWRITTEN = OLD_NOTE.replace("- one\n", "- one\n- [2026-12-23] added\n")
IN_A_SECTION = ["--section", "First"]
KILL_AT_A_STEP = """
steps = []
def count_steps(event, arguments):
    if (event == "open" or event.startswith("os.")) and "MEMORY.md" in str(arguments):
        steps.append(event)
        if len(steps) == {step}:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count_steps)
"""
KILL_AT_A_SIZE = """
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
"""


@pytest.mark.slow
def test_twenty_agents_appending_at_once_lose_nothing(box):
    agents = [box.start("memory", "save", f"finding number{number}x") for number in range(20)]
    assert [agent.wait() for agent in agents] == [0] * 20
    for number in range(20):
        assert box.read(LOG).count(f"number{number}x") == 1
        assert f"number{number}x" in box.json("search", f'"number{number}x"')[0]["snippet"]


def save_and_die(box, preparation, *flags):
    """Run `memory save` in a process that `preparation` has set up to be killed. Returns its exit status."""
    script = f"import os, resource, signal, sys\n{preparation}\nfrom qmd.launcher import main; main()"
    command = [sys.executable, "-B", "-c", script, "memory", "save", "added", "--long-term", *flags]
    return subprocess.run(command, cwd=box.root, env=box.env, capture_output=True).returncode


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "new"), [([], APPENDED), (IN_A_SECTION, REWRITTEN)], ids=["append", "rewrite"])
def test_a_writer_killed_at_any_step_leaves_the_old_note_or_the_new(box, flags, new):
    outcomes = set()
    for step in count(1):
        box.write("MEMORY.md", OLD_NOTE)
        status = save_and_die(box, KILL_AT_A_STEP.format(step=step), *flags)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        outcomes.add(box.read("MEMORY.md"))
    assert outcomes == {OLD_NOTE, new}
    assert box.snapshot() == {"MEMORY.md": new.encode()}


@pytest.mark.slow
def test_a_rewrite_killed_half_way_through_its_bytes_leaves_the_old_note(box):
    box.index({"MEMORY.md": OLD_NOTE})
    half = len(OLD_NOTE) // 2
    assert save_and_die(box, KILL_AT_A_SIZE.format(size=half), *IN_A_SECTION) == -signal.SIGXFSZ
    assert set(box.snapshot().values()) == {REWRITTEN[:half].encode(), OLD_NOTE.encode()}
    assert box.read("MEMORY.md") == OLD_NOTE
    box.ok("memory", "save", "added", "--long-term", *IN_A_SECTION)
    assert box.snapshot() == {"MEMORY.md": REWRITTEN.encode()}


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
    cut_short = "周五更换了阀门和两个滤网".encode()[:-1]
    file = box.write(LOG, cut_short)
    box.ok("memory", "save", "more")
    assert file.read_bytes() == cut_short + b"\n\n## 10:00:00\n\nmore\n"
    box.write(LOG, "café crème".encode("cp1252"))
    assert "save it as UTF-8" in box.fails("memory", "save", "中文")
    assert file.read_bytes() == "café crème".encode("cp1252")


@pytest.mark.parametrize(
    "data",
    [
        b"valve \xff\xfe replaced",
        "Купить хлеб".encode("cp1251"),
        "Wrocław: spotkanie w środę".encode("cp1250"),
        "hi".encode("utf-16-le"),
    ],
)
def test_nothing_is_written_into_or_out_of_a_note_whose_encoding_is_a_guess(box, data):
    box.index({LOG: data, "MEMORY.md": "# Memory\n"})
    before = box.snapshot()
    for argv in (["save", "ascii"], ["checkpoint", "ascii"], ["merge", LOG, "MEMORY.md", "--apply"]):
        assert f"the encoding of {LOG} is ambiguous" in box.fails("memory", *argv)
    assert box.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_text_on_stdin_is_decoded_as_a_note_is(box, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("下周更换滤网，记得提前订货\r\n".encode(encoding))))
    box.ok("memory", "save", "-")
    assert box.read(LOG).endswith("\n\n下周更换滤网，记得提前订货\n")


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


@pytest.mark.slow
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


def test_a_link_that_the_user_lets_us_follow_is_written_through_and_kept(box):
    target = box.base / "dotfiles.md"
    target.write_text("## First\n\n- one\n\n## Last\n")
    (box.root / "MEMORY.md").symlink_to(target)
    box.configure('collections:\n  w: {path: "{root}"}')
    assert "followLinks" in box.fails("memory", "save", "added", "--long-term")
    assert "MEMORY.md" in box.ok("memory", "export").err
    box.configure('collections:\n  w: {path: "{root}", followLinks: true}')
    box.ok("memory", "save", "added", "--long-term", *IN_A_SECTION)
    box.ok("memory", "save", "appended", "--long-term")
    assert "is a link" in box.fails("memory", "move", "MEMORY.md", "memory", "--apply")
    assert (box.root / "MEMORY.md").is_symlink()
    assert target.read_text().endswith("] added\n\n## Last\n\n## 2026-12-23 10:00\n\nappended\n")
    assert "appended" in box.ok("memory", "export").out


def test_a_note_that_is_only_a_bom_starts_on_its_first_line(box):
    box.write(LOG, "\ufeff")
    assert box.json("memory", "save", "added")["line"] == 5
    assert box.read(LOG) == "\ufeff# 2026-12-23\n\n## 10:00:00\n\nadded\n"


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


def test_only_the_same_statement_confirms_a_fact(box):
    for text in ("Takes the pill before dinner", "takes the **pill** before dinner.", "Takes the pill after dinner"):
        reply = box.json("memory", "fact", text)
    assert reply["conflicts"] == ['"Takes the pill before dinner"']
    assert '| "Takes the pill before dinner" | 2 |' in box.read(".brain/SEMANTIC.md")


@pytest.mark.parametrize("label", ["date: ", "Date : ", "创建时间：", "創建時間：", "**日期**："])
def test_saved_text_cannot_date_its_section(box, label):
    box.ok("memory", "save", f"{label}2020-01-01\n\nThe kiln is new")
    assert [hit["date"] for hit in box.json("search", "kiln")] == ["2026-12-23"]
