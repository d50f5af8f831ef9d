"""The copies that a verb keeps: who can read them, when there is none, and which of them erasing takes."""

import json
import os
import stat

import pytest

from tests.helpers import TOKEN, Sandbox, bytes_under, commands_in

HISTORY = "memory/transcripts/corrections-2026-12.md"
TASK = "# Active\n\n## Current Instruction\n\nSweep the kiln\n"
MOVES = {
    "correct": ("MEMORY.md", "- Rent: 900\n", ["correct", "MEMORY.md", "950", "--was", "900", "--apply"], HISTORY),
    "forget": ("MEMORY.md", "- Rent: 900\n- b\n", ["forget", "MEMORY.md", "--was", "Rent: 900", "--apply"], HISTORY),
    "release": ("state/HOLD.md", "- Do not fire\n", ["release", "fire", "--apply"], "memory/recent-work.md"),
    "done": ("state/ACTIVE.md", TASK, ["done"], "memory/recent-work.md"),
    "active": ("state/ACTIVE.md", TASK, ["active", "Mix the glaze"], "memory/recent-work.md"),
    "archive": (
        "memory/recent-work.md",
        "[2026-12-01 10:00 | main] Swept\n",
        ["archive", "--apply"],
        "memory/archive/recent-work-2026-12.md",
    ),
}


def mode_of(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize("verb", MOVES)
def test_a_copy_is_as_private_as_its_note(box, verb, is_there):
    path, text, arguments, copy = MOVES[verb]
    box.index({path: text, **({copy: "# Earlier\n"} if is_there else {})})
    (box.root / path).chmod(0o600)
    box.ok("memory", *arguments)
    assert (mode_of(box.root / path), mode_of(box.root / copy)) == (0o600, 0o600)


@pytest.mark.parametrize("verb", MOVES)
def test_a_copy_does_not_bare_a_secret_whose_label_stays_behind(box, verb):
    path, text, arguments, copy = MOVES[verb]
    text = text.removesuffix("- b\n").rstrip()
    box.index({path: f"NAS password: Kp4vT9xq2Lm7\n\n{text}, with Kp4vT9xq2Lm7\n"})
    box.ok("memory", *arguments)
    assert ("with •••" in box.read(copy), "Kp4vT9xq2Lm7" in box.read(copy)) == (True, False)
    assert "password: Kp4vT9xq2Lm7" in box.read(path)


def test_a_label_is_not_archived_before_the_lines_that_repeat_its_secret(box):
    days = ["## 2026-12-01\n\n- NAS password: Kp4vT9xq2Lm7\n", "## 2026-12-23\n\n- Mounted it with Kp4vT9xq2Lm7\n"]
    box.index({"memory/recent-work.md": "\n".join(["## 2026-11-30\n\n- Swept\n", *days])})
    box.ok("memory", "archive", "--apply")
    assert box.read("memory/recent-work.md") == "\n".join(days)
    box.ok("memory", "archive", "--apply", QMD_NOW="2026-12-30")
    assert box.read("memory/archive/recent-work-2026-12.md") == "\n".join(days)


def test_a_secret_that_moves_with_its_label_is_kept(box):
    box.index({"state/HOLD.md": "- Do not share the password: Kp4vT9xq2Lm7\n"})
    box.ok("memory", "release", "share", "--apply")
    assert "Kp4vT9xq2Lm7" in box.read("memory/recent-work.md")


def test_a_history_is_shared_only_with_those_who_can_read_each_of_its_notes(box):
    box.index({"MEMORY.md": "- a1\n- b2\n", "memory/team.md": "- c3\n", "memory/own/diary.md": "- d4\n"})
    (box.root / "memory/team.md").chmod(0o640)
    (box.root / "memory/own").chmod(0o700)
    modes = []
    for path, was in (
        ("MEMORY.md", "a1"),
        ("memory/team.md", "c3"),
        ("memory/own/diary.md", "d4"),
        ("MEMORY.md", "b2"),
    ):
        box.ok("memory", "forget", path, "--was", was, "--apply")
        modes.append(mode_of(box.root / HISTORY))
    assert modes == [0o644, 0o640, 0o600, 0o600]


def test_a_note_that_takes_in_a_private_one_turns_as_private(box):
    box.index({"memory/a.md": "- Salary: 900\n", "memory/b.md": "- Rain\n"})
    (box.root / "memory/a.md").chmod(0o600)
    box.ok("memory", "merge", "memory/a.md", "memory/b.md", "--apply")
    assert {mode_of(box.root / path) for path, data in box.snapshot().items() if b"Salary" in data} == {0o600}


@pytest.mark.parametrize("verb", MOVES)
def test_a_read_only_note_is_refused_in_the_plan_too(box, verb):
    path, text, arguments, _ = MOVES[verb]
    box.index({path: text})
    (box.root / path).chmod(0o444)
    before = box.snapshot()
    for command in (arguments, [each for each in arguments if each != "--apply"]):
        assert f"{path} is read-only" in box.fails("memory", *command)
    assert box.snapshot() == before


@pytest.mark.parametrize(
    "arguments", [["save", "Rain", "--long-term"], ["todo", "--tick", "MEMORY.md", "--was", "Pay"]]
)
def test_no_other_verb_writes_to_a_read_only_note(box, arguments):
    box.index({"MEMORY.md": "- [ ] Pay\n"})
    (box.root / "MEMORY.md").chmod(0o444)
    assert "read-only" in box.fails("memory", *arguments)
    assert box.read("MEMORY.md") == "- [ ] Pay\n"


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize("verb", MOVES)
def test_a_write_that_fails_leaves_no_record(box, verb, is_there):
    path, text, arguments, copy = MOVES[verb]
    box.index({path: text, **({copy: "# Earlier\n"} if is_there else {})})
    before = box.snapshot()
    file = box.root / path
    file.with_name(f".{file.name}.qmd-tmp").mkdir()  # where the new note would be written first
    assert "Done:" not in box.fails("memory", *arguments)
    assert box.snapshot() == before


@pytest.mark.parametrize(
    ("note", "other", "was"),
    [
        ("- Flat 12 has a balcony\n- Gate 12\n", ["MEMORY.md#L1", "--was", "Flat 12 has a balcony"], "12"),
        ("## Home\n- Flat 12 has a balcony\n- Gate 12\n", ["MEMORY.md#L2", "--was", "balcony"], "12"),
        ("- 老王住在三楼\n- 老王\n", ["MEMORY.md#L1", "--was", "老王住在三楼"], "老王"),
        ("## A\n- Port: 80\n## B\n- Port: 80\n", ["MEMORY.md#L2", "--was", "Port: 80"], "Port: 80"),
        (
            "- The red gate sticks in winter\n- The red gate sticks\n",
            ["MEMORY.md#L1", "--was", "winter"],
            "gate sticks",
        ),
    ],
)
def test_erasing_spares_the_records_of_other_entries_and_names_them(box, note, other, was):
    box.index({"MEMORY.md": note})
    box.ok("memory", "forget", *other, "--whole", "--apply")
    before = box.read(HISTORY)
    reply = box.json("memory", "forget", "MEMORY.md", "--was", was, "--whole", "--erase", "--apply")
    assert box.read(HISTORY) == before
    assert [copy["kind"] for copy in reply["copies"]] == ["history"]


def test_erasing_an_entry_takes_its_earlier_states_and_not_those_of_its_twin(box):
    box.index({"MEMORY.md": "## A\n- [ ] Locker 41, blue\n## B\n- [ ] Locker 57\n- Locker 68\n"})
    for line, old, new in ((2, "41", "42"), (4, "57", "42"), (5, "68", "69"), (2, "42", "43")):
        box.ok("memory", "correct", f"MEMORY.md#L{line}", new, "--was", old, "--apply")
    box.ok("memory", "forget", "MEMORY.md#L2", "--was", "blue", "--apply")
    box.ok("memory", "todo", "--tick", "MEMORY.md#L2", "--was", "Locker")
    box.ok("memory", "forget", "MEMORY.md#L2", "--was", "Locker 43", "--erase", "--apply")
    assert [line for line in box.read(HISTORY).split("\n") if "Locker" in line] == [
        "> - [ ] Locker 57",
        "> - Locker 68",
    ]


def test_erasing_a_clause_takes_only_the_records_that_have_it(box):
    box.index({"MEMORY.md": "- Rent: 900\n"})
    box.ok("memory", "correct", "MEMORY.md", "950, paid by Zofia", "--was", "900", "--apply")
    box.ok("memory", "correct", "MEMORY.md", "990", "--was", "950", "--apply")
    box.ok("memory", "forget", "MEMORY.md", "--was", "paid by Zofia", "--erase", "--apply")
    assert b"zofia" not in bytes_under(box.base).lower()
    assert "Rent: 900" in box.read(HISTORY)


def test_erasing_a_section_takes_the_records_of_what_stood_in_it(box):
    box.index({"MEMORY.md": "## Zofia\n- Age: 40\n- Sings\n## Ann\n- Age: 50\n"})
    for old, new in (("40", "41"), ("50", "51")):
        box.ok("memory", "correct", "MEMORY.md", new, "--was", old, "--apply")
    box.ok("memory", "forget", "MEMORY.md", "--was", "Sings", "--apply")
    box.ok("memory", "forget", "MEMORY.md", "--was", "Zofia", "--whole", "--erase", "--apply")
    assert b"zofia" not in bytes_under(box.base).lower()
    assert "Age: 50" in box.read(HISTORY)


def test_words_in_the_records_of_two_entries_erase_neither(box):
    box.index({"MEMORY.md": "- Flat 12\n- Gate 12\n"})
    for was in ("Flat 12", "Gate 12"):
        box.ok("memory", "forget", "MEMORY.md", "--was", was, "--apply")
    _, gate = commands_in(box.fails("memory", "forget", HISTORY, "--was", "12", "--erase", "--apply"))
    box.ok(*gate)
    assert ("Flat" in box.read(HISTORY), "Gate" in box.read(HISTORY)) == (True, False)


def test_a_fact_of_hermes_is_an_entry_with_a_date_of_its_own(box):
    box.index({"MEMORY.md": "Likes tea\n§\nThe rent is 900\n§\nHas a cat"})
    box.ok("memory", "correct", "MEMORY.md", "950", "--was", "900", "--apply")
    box.ok("memory", "forget", "MEMORY.md", "--was", "tea", "--whole", "--apply")
    box.ok("memory", "save", "Uses vim", "--long-term")
    assert box.read("MEMORY.md").split("\n§\n") == [
        "[2026-12-23 corrected] The rent is 950",
        "Has a cat",
        "[2026-12-23] Uses vim\n",
    ]
    assert not box.json("memory_search", "cat")["results"][0].get("date")


@pytest.mark.parametrize("format", ["json", "markdown"])
def test_an_export_to_a_file_keeps_every_byte_and_is_the_users_alone(box, tmp_path, format):
    notes = {
        "MEMORY.md": f"- GitHub: {TOKEN}\n",
        "memory/nas.md": "\ufeff- NAS password: Kp4vT9xq2Lm7\r\n- Mounted with Kp4vT9xq2Lm7\r\n",
        "memory/路由器.md": "- 密码：Glaze#77zq\n".encode("utf-16"),
    }
    box.index(notes)
    (box.root / "memory/nas.md").chmod(0o600)
    file = tmp_path / "backup"
    done = box.ok("memory", "export", format, "--output", file)
    assert (mode_of(file), done.err) == (0o600, "")
    other = Sandbox(tmp_path / "other", **{key: value for key, value in box.env.items() if key != "HOME"})
    other.ok("memory", "import", file)
    assert other.snapshot() == box.snapshot()
    assert [mode_of(other.root / path) for path in notes] == [0o644, 0o600, 0o644]


def test_a_printed_export_is_masked_and_its_import_says_so(box, tmp_path):
    box.index({"MEMORY.md": f"- GitHub: {TOKEN}\n"})
    printed = box.ok("memory", "export").out
    assert TOKEN not in json.loads(printed)["notes"][0]["text"]
    (tmp_path / "printed.json").write_text(printed, encoding="utf-8")
    assert "has • for its secrets" in box.ok("memory", "import", tmp_path / "printed.json").err


def test_an_export_is_not_written_where_any_collection_would_index_it(box, tmp_path):
    box.index({"MEMORY.md": "- The kiln is new\n"})
    other = tmp_path / "other"
    other.mkdir()
    box.ok("collection", "add", other)
    (tmp_path / "link").symlink_to(box.root)
    for folder in (box.root, other, tmp_path / "link"):
        assert "would be indexed" in box.fails("memory", "export", "markdown", "--output", folder / "all.md")
        assert not (folder / "all.md").exists()
