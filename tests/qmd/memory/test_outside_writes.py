"""Other programs append to the notes at any moment, and take no lock."""

import os
import re
import resource
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count

import pytest

from qmd.memory import shared_file

LOG = "memory/2026-12-23.md"
SECTIONS = "# Day\n\n## 检查点摘要\n\nold\n\n## Later\n\n- kept\n"
FACTS = ".brain/SEMANTIC.md"
RECENT = "memory/recent-work.md"
WRITING_FILES = ("memory/shared_file.py", "memory/workspace.py", "support/atomic.py")
needs_proc = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="open files are seen through /proc")


def echo(file, text):
    with open(file, "a", encoding="utf-8") as stream:
        stream.write(text)


@contextmanager
def at_each_step(action):
    """Calls `action` with 1, 2, … before each line of the code that writes notes."""
    steps = count(1)

    def on_line(frame, event, _):
        if event == "line":
            action(next(steps))
        return on_line

    def on_call(frame, *_):
        code = frame.f_code
        return on_line if code.co_filename.endswith(WRITING_FILES) and code.co_name != "_has_a_writer" else None

    tracer = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(tracer)


def outside_numbers(text):
    return sorted(map(int, re.findall(r"^- outside (\d+)$", text, re.MULTILINE)))


@pytest.mark.parametrize("end", ["\n", ""])
@pytest.mark.parametrize(
    ("path", "before", "argv"),
    [
        (LOG, "", ["save", "mine"]),
        (LOG, SECTIONS, ["save", "mine"]),
        (LOG, SECTIONS, ["save", "mine", "--section", "Later"]),
        (LOG, SECTIONS, ["checkpoint", "mine"]),
        ("state/HOLD.md", "[2026-12-20 09:00 | main] kept\n", ["hold", "mine"]),
        (FACTS, "# Facts\n\n- kept\n", ["fact", "mine"]),
    ],
)
def test_outside_lines_at_every_step_are_kept_and_the_cited_line_is_true(box, path, before, argv, end):
    file = box.write(path, before)
    written = []

    def append_outside(step):
        echo(file, f"- outside {step}{end}")
        written.append(step)

    with at_each_step(append_outside):
        reply = box.json("memory", *argv)
    text = box.read(path)
    assert sorted(map(int, re.findall(r"- outside (\d+)", text))) == written
    assert ("kept" in text) == bool(before)
    cited = text.split("\n")[reply["line"] - 1]
    assert "mine" in cited
    assert "outside" not in cited


@pytest.mark.parametrize(
    ("path", "before", "argv", "gone"),
    [
        (RECENT, "[2026-11-01 09:00 | main] aged\n\n## Now\n", ["archive", "--apply"], "aged"),
        ("state/HOLD.md", "- lifted\n- kept\n", ["release", "lifted", "--apply"], "lifted"),
        ("state/ACTIVE.md", "## Current Instruction\n\nfinished\n\n## Notes\n", ["done"], "finished"),
    ],
)
def test_taking_lines_out_keeps_the_outside_ones(box, path, before, argv, gone):
    file = box.write(path, before)
    box.ok("update")
    written = []

    def append_outside(step):
        echo(file, f"- outside {step}\n")
        written.append(step)

    with at_each_step(append_outside):
        box.ok("memory", *argv)
    assert outside_numbers(box.read(path)) == written
    assert gone not in box.read(path)


@pytest.mark.parametrize("outside", ["outside\n", "outside"])
@pytest.mark.parametrize("before", [None, b"", b"first\n"])
def test_an_append_meets_one_outside_write_at_any_step(tmp_path, before, outside):
    for moment in count(1):
        file = tmp_path / f"{moment}.md"
        if before is not None:
            file.write_bytes(before)
        with at_each_step(lambda step: step == moment and echo(file, outside)):  # noqa: B023
            landed = shared_file.append(file, b"- mine\n", b"\n", title=b"# Title\n")
        lines = file.read_text().splitlines()
        if "outside" not in file.read_text():
            break
        assert file.read_bytes().startswith(landed)
        assert landed.endswith(b"\n- mine\n")
        assert sorted(set(lines) - {"# Title", "first"}) == ["- mine", "outside"]
    assert moment > 10


def test_an_append_keeps_the_file_that_a_program_holds_open(box):
    file = box.write(LOG, SECTIONS)
    with file.open("a") as held:
        box.ok("memory", "save", "mine")
        held.write("- outside\n")
    assert box.read(LOG) == SECTIONS + "\n## 10:00:00\n\nmine\n- outside\n"


@pytest.mark.parametrize("delay", [0, pytest.param(0.2, marks=needs_proc)])
def test_a_line_written_to_the_replaced_file_is_carried_over(tmp_path, monkeypatch, delay):
    file = tmp_path / "a.md"
    file.write_bytes(b"old\n")
    replace = os.replace

    def open_then_replace(source, target):
        late = open(file, "ab")  # noqa: SIM115
        replace(source, target)
        timer = threading.Timer(delay, lambda: (late.write(b"late\n"), late.close()))
        timer.start()
        timer.join(None if delay == 0 else 0)

    monkeypatch.setattr(os, "replace", open_then_replace)
    monkeypatch.setattr(shared_file, "_PATIENCE_SECONDS", 60)
    assert shared_file.rewrite(file, b"old\n", b"new\n")
    assert file.read_bytes() == b"new\nlate\n"


@needs_proc
def test_a_file_that_a_program_keeps_open_for_writing_is_not_replaced(box, monkeypatch):
    monkeypatch.setattr(shared_file, "_PATIENCE_SECONDS", 0)
    file = box.write(LOG, SECTIONS)
    with file.open("a") as held:
        assert "open for writing" in box.fails("memory", "checkpoint", "mine")
        held.write("- outside\n")
    assert box.snapshot() == {LOG: f"{SECTIONS}- outside\n".encode()}
    with file.open():
        box.ok("memory", "checkpoint", "mine")


@pytest.mark.parametrize("by_rename", [False, True])
def test_an_outside_edit_stops_a_rewrite(box, monkeypatch, by_rename):
    file = box.write(LOG, SECTIONS)
    edited = SECTIONS.replace("kept", "KEPT")

    def edit(_):
        if not list(file.parent.glob(".*.qmd-tmp")):
            return
        if by_rename:
            box.write("saved", edited).replace(file)
        else:
            box.write(LOG, edited)

    monkeypatch.setattr(os, "fsync", edit)
    assert "another program changed" in box.fails("memory", "checkpoint", "mine")
    assert box.snapshot() == {LOG: edited.encode()}


def test_a_move_never_replaces_a_note_that_appears_meanwhile(box, monkeypatch):
    box.index({"MEMORY.md": "# Memory\n", "memory/a.md": "mine\n"})
    link = os.link
    monkeypatch.setattr(os, "link", lambda source, target: (echo(target, "outside\n"), link(source, target)))
    assert "exists already" in box.fails("memory", "move", "memory/a.md", "memory/b.md", "--apply")
    assert (box.read("memory/a.md"), box.read("memory/b.md")) == ("mine\n", "outside\n")


def test_a_disk_without_hard_links_takes_new_and_moved_notes(box, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    box.ok("memory", "save", "mine")
    box.ok("memory", "move", LOG, "memory/b.md", "--apply")
    assert box.snapshot() == {"memory/b.md": b"# 2026-12-23\n\n## 10:00:00\n\nmine\n"}


@pytest.mark.parametrize("before", [None, b"first\n"])
def test_an_append_that_does_not_fit_leaves_no_part_of_itself(tmp_path, before):
    file = tmp_path / "a.md"
    if before:
        file.write_bytes(before)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError, match=r"a\.md"):
            shared_file.append(file, b"- a line too long\n", b"\n")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == ([before] if before else [])


@needs_proc
@pytest.mark.slow
def test_a_race_with_a_shell_loses_no_line(box, monkeypatch):
    monkeypatch.setattr(shared_file, "_PATIENCE_SECONDS", 60)
    file = box.write(LOG, SECTIONS)
    stop = box.base / "stop"
    loop = 'n=0; until [ -e "$2" ]; do n=$((n+1)); echo "- outside $n" >> "$1"; sleep 0.002; done; echo $n'
    with subprocess.Popen(["sh", "-c", loop, "sh", file, stop], stdout=subprocess.PIPE) as shell:
        try:
            for number in range(4):
                box.ok("memory", "checkpoint", f"summary {number}")
                line = box.json("memory", "save", f"mine {number}")["line"]
                assert box.read(LOG).split("\n")[line - 1] == f"mine {number}"
        finally:
            stop.touch()
        written = int(shell.stdout.read())
    assert outside_numbers(box.read(LOG)) == list(range(1, written + 1))
    assert re.findall(r"mine (\d)", box.read(LOG)) == list("0123")
