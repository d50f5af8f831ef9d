"""`correct` and `forget` as commands: citations, the history, secrets, and erasing."""

import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

import qmd
from indexer.store.catalog import open_catalog
from indexer.store.vectors import VectorTable
from tests.helpers import bytes_under

MEMORY = "# Memory\n\n## Flat\n\n- Rent: €900, due on the first\n- The landlord is Zofia Quillfeather\n- No pets\n"
HISTORY = "memory/transcripts/corrections-2026-12.md"
PASSWORD = "Kiln@2026xq"


@pytest.fixture
def flat(box):
    box.index({"MEMORY.md": MEMORY})
    return box


def test_a_plan_changes_nothing_and_the_old_text_goes_to_the_raw_layer(flat):
    command = ("memory", "correct", "MEMORY.md#L5-L7", "€950", "--was", "€900")
    before = flat.snapshot()
    assert flat.ok(*command).out.split("\n")[:3] == [
        "correct MEMORY.md#L5 Flat",
        "  was: - Rent: €900, due on the first",
        "  now: - [2026-12-23 corrected] Rent: €950, due on the first",
    ]
    assert flat.snapshot() == before
    flat.ok(*command, "--apply")
    assert flat.read("MEMORY.md") == MEMORY.replace("Rent: €900", "[2026-12-23 corrected] Rent: €950")
    assert "€950" in flat.recalled("rent")
    assert "€900" not in flat.recalled("rent €900")
    (old,) = flat.json("memory_search", "rent", "--layer", "raw")["results"]
    assert (old["path"], old["date"], old["snippet"]) == (HISTORY, "2026-12-23", "> - Rent: €900, due on the first")
    assert f"the history has them at {HISTORY}#L3" in flat.fails(*command, "--apply")


def test_every_form_of_citation_is_taken(flat):
    (hit,) = flat.json("search", "landlord")
    forms = [
        "MEMORY.md",
        "MEMORY.md:6",
        "./MEMORY.md:5-7",
        "MEMORY.md：６",
        "[MEMORY.md#L6, 2026-12-01]",
        f"{flat.root}/MEMORY.md#L6",
        f"{hit['file']}:6 {hit['docid']}",
        f"{hit['file'].removeprefix('qmd://')}:6",
        f"{hit['docid']}:6",
    ]
    for form in forms:
        assert flat.json("memory", "forget", form, "--was", "zofia  quill…", "--whole")["citation"] == "MEMORY.md#L6", (
            form
        )


@pytest.mark.parametrize(
    ("citation", "was", "reason"),
    [
        ("MEMORY.md#L5", "No pets", "they are at MEMORY.md#L7"),
        ("MEMORY.md#L50", "No pets", "they are at MEMORY.md#L7"),
        ("MEMORY.md#L5", "€90", "nor does the rest"),
        ("MEMORY.md#L5-L7", "the", "2 times in MEMORY.md#L5, MEMORY.md#L6"),
        ("MEMORY.md#L5", " - ", "give some of the words"),
        ("MEMORY.md#L7-L5", "pets", "names no lines"),
        ("MEMORY.md#Flat", "pets", "is no citation"),
        ("gone.md#L1", "pets", "there is no note"),
        ("../MEMORY.md#L1", "pets", "refused"),
        ("diary.md#L4", "ring", "private"),
    ],
)
def test_a_citation_that_does_not_hold_changes_nothing(flat, citation, was, reason):
    flat.write("diary.md", "---\nprivate: true\n---\n- Bought a ring\n")
    before = flat.snapshot()
    assert reason in flat.fails("memory", "forget", citation, "--was", was, "--apply")
    assert flat.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_log_keeps_its_day_and_its_other_bytes(box, encoding):
    log = "# 今天的记录\r\n\r\n- 上午和房东谈了续租的事情，他同意再签两年\r\n- 每月房租是 300"
    box.index({"memory/2026-12-01.md": log.encode(encoding)})
    box.ok("memory", "correct", "memory/2026-12-01.md#L4", "3000", "--was", "300", "--apply")
    assert (box.root / "memory/2026-12-01.md").read_bytes() == f"{log}0".encode(encoding)


@pytest.mark.parametrize(
    ("layout", "path"), [("tree", "20-BRANCHES/tech/flat.md"), ("brain", ".brain/SEMANTIC.md"), ("dory", "MEMORY.md")]
)
def test_each_layout_has_a_raw_history_of_its_own(box, layout, path):
    (box.root / "memory").rmdir()
    box.ok("init", "--layout", layout)
    folders = set(box.root.iterdir())
    box.index({path: MEMORY})
    qmd.memory.forget(box.memory, f"{path}#L6", was="landlord", whole=True, apply=True)
    assert "Zofia" not in box.recalled("landlord Zofia")
    assert "Zofia" in box.recalled("landlord Zofia", "--layer", "raw")
    assert set(box.root.iterdir()) == folders


def test_the_history_of_a_note_that_turns_private_is_withheld(flat):
    flat.write("memory/my health.md", "- Takes warfarin\n- Walks daily\n")
    flat.ok("memory", "forget", "memory/my health.md#L1", "--was", "Takes warfarin", "--apply")
    flat.ok("memory", "forget", "MEMORY.md#L7", "--was", "No pets", "--apply")
    assert flat.files("warfarin") == [HISTORY]
    flat.write("memory/my health.md", "---\nprivate: true\n---\n- Walks daily\n")
    assert flat.files("warfarin") == []
    shown = flat.recalled("warfarin pets", "--layer", "raw")
    shown += flat.ok("memory_get", HISTORY).out + flat.ok("memory", "export").out
    assert ("warfarin" in shown, "health" in shown, shown.count("No pets")) == (False, False, 3)


def test_a_secret_stays_covered_and_cannot_be_guessed(box):
    box.index({"MEMORY.md": f"| Site | Password |\n|---|---|\n| bank | {PASSWORD} |\n"})
    masked = box.recalled("bank")
    replies = [
        box.call("memory", "correct", "MEMORY.md#L1", "Notes", "--was", "Password", "--apply"),
        box.ok("memory", "correct", "MEMORY.md#L3", "post office", "--was", "bank", "--json"),
        box.ok("memory", "forget", "MEMORY.md#L3", "--was", PASSWORD, "--erase", "--json"),
    ]
    assert "would lose the label" in replies[0].err
    assert replies[1].json["masked"]
    assert "would be lost" in box.fails("memory", "correct", "MEMORY.md#L3", masked.upper(), "--was", masked)
    assert "does not hold" in box.fails("memory", "forget", "MEMORY.md#L3", "--was", "bank | Kiln")
    replies.append(box.ok("memory", "forget", "MEMORY.md#L3", "--was", masked, "--apply"))
    assert not any(PASSWORD in reply.out + reply.err for reply in replies)
    assert PASSWORD.encode() not in b"".join(box.snapshot().values())
    assert masked in box.read(HISTORY)


def test_other_notes_that_say_the_same_are_named(flat):
    flat.write("memory/2026-12-01.md", "- 10:00 The landlord is Zofia Quillfeather.\n")
    assert flat.json("memory", "forget", "MEMORY.md#L6", "--was", "Zofia", "--whole")["alsoIn"] == [
        "memory/2026-12-01.md#L1"
    ]


def vectors_of(box, word):
    """As they are stored, for the entries that hold the word."""
    index = box.memory._open()
    with closing(sqlite3.connect(box.catalog)) as db:
        keys = {key for (key,) in db.execute("SELECT key FROM qmd_entries WHERE instr(text, ?)", [word])}
    blocks = VectorTable(index.paths.vectors, index.space).blocks()
    return [vector.tobytes() for block in blocks for key, vector in zip(*block, strict=True) if key in keys]


@pytest.mark.models
def test_erasing_leaves_no_byte_in_the_notes_the_history_or_the_index(flat):
    flat.ok("embed")
    embedded = vectors_of(flat, "Quillfeather")
    flat.ok("memory", "correct", "MEMORY.md#L6", "Sofia", "--was", "Zofia", "--apply")
    flat.ok("memory", "forget", "MEMORY.md#L7", "--was", "No pets", "--apply")
    assert "Sofia" in flat.recalled("Who owns the flat?", "--no-rerank")  # which makes the missing vectors
    embedded += vectors_of(flat, "Quillfeather")
    stored = bytes_under(flat.base)
    assert len(embedded) == 3
    assert all(vector in stored for vector in embedded)
    with open_catalog(flat.catalog, snapshot=False):  # so that SQLite keeps its log, as under OpenClaw
        reply = flat.json("memory", "forget", "MEMORY.md#L6", "--was", "Quillfeather", "--whole", "--erase", "--apply")
        stored = bytes_under(flat.base)
    assert reply["copies"] == []
    assert b"quillfeath" not in stored.lower()
    assert not any(vector in stored for vector in embedded)
    assert "No pets" in flat.read(HISTORY)
    assert len(vectors_of(flat, "€900")) == 1


def test_text_that_was_forgotten_earlier_is_erased_from_the_history(flat):
    flat.ok("memory", "forget", "MEMORY.md#L6", "--was", "Zofia", "--whole", "--apply")
    (hit,) = flat.json("memory_search", "Zofia", "--layer", "raw")["results"]
    assert "only `forget --erase`" in flat.fails("memory", "forget", hit["citation"], "--was", "Zofia", "--apply")
    flat.ok("memory", "forget", hit["citation"], "--was", "Zofia", "--erase", "--apply")
    assert b"zofia" not in bytes_under(flat.base).lower()


def test_erasing_names_every_other_copy_and_changes_none(flat):
    for arguments in (["init"], ["add", "MEMORY.md"], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m."]):
        subprocess.run(["git", *arguments], cwd=flat.root, env=flat.env, check=True, capture_output=True)
    flat.ok("memory", "export", "--output", flat.root / "all.json")
    flat.ok("update", "--index", "other")
    shutil.copy(flat.catalog, f"{flat.catalog}.damaged")
    others = {
        "MEMORY.md.bak": MEMORY.encode("utf-16"),
        "MEMORY.sync-conflict-20261201-101010-ABCDEFG.md": MEMORY,
        "memory/archive/2026-01-05.md": "- Rain.\n- Met zofia\n  quillfeather today.\n",
        "diary.md": f"---\nprivate: true\n---\n{MEMORY}",
        "old.zip": "PK",
        "unrelated.txt": "Zofia Smith",
    }
    flat.index(others)
    before = flat.snapshot()
    command = ("memory", "forget", "MEMORY.md#L6", "--was", "Zofia Quillfeather", "--whole", "--erase")
    planned = flat.json(*command)
    assert flat.snapshot() == before
    done = flat.json(*command, "--apply")
    assert planned["copies"] == done["copies"]
    assert {(copy["place"].replace(f"{flat.base}/", ""), copy["kind"]) for copy in done["copies"]} == {
        ("MEMORY.md.bak", "backup"),
        ("MEMORY.sync-conflict-20261201-101010-ABCDEFG.md", "conflict copy"),
        ("memory/archive/2026-01-05.md#L2", "note"),
        ("a private note", "private"),
        ("old.zip", "unsearched"),
        ("all.json", "file"),
        ("notes/.git", "git"),
        ("notes/.qmd/index.sqlite.damaged", "backup"),
        ("home/.cache/qmd/other.sqlite", "index"),
    }
    assert [path for path, data in flat.snapshot().items() if before.get(path) != data] == ["MEMORY.md"]


def test_erasing_names_a_report_that_has_the_words_escaped(flat):
    flat.write("TODO.md", "- [ ] Ask Dr O'Brien about R&D\n")
    flat.ok("memory", "report", "--html", "report.html")
    copies = flat.json("memory", "forget", "TODO.md", "--was", "Ask Dr O'Brien about R&D", "--erase")["copies"]
    assert [copy["place"].partition("#")[0] for copy in copies] == ["report.html"]


def test_erasing_names_what_the_index_has_from_other_collections(flat):
    (flat.base / "team").mkdir()
    (flat.base / "team/people.md").write_text("# People\n\n- Zofia Quillfeather lets flats\n")
    flat.ok("collection", "add", flat.base / "team", "--name", "team")
    reply = flat.json("memory", "forget", "MEMORY.md#L6", "--was", "Zofia Quillfeather", "--whole", "--erase")
    assert [copy["place"] for copy in reply["copies"]] == ["qmd://team/people.md#L3"]
    assert "outside the workspace" in flat.fails("memory", "forget", "qmd://team/people.md#L3", "--was", "Zofia")


@pytest.mark.parametrize(
    ("arguments", "held"),
    [
        (["save", "no pets."], ["MEMORY.md#L7"]),
        (["save", "No pets", "--section", "Flat", "--long-term", "--tag", "home"], ["MEMORY.md#L7"]),
        (["save", "No pets", "--score", "0,0,0,0"], ["MEMORY.md#L7"]),
        (["daily_append", "- No pets\n- 房东姓王"], ["MEMORY.md#L7", "memory/2026-12-01.md#L1"]),
        (["longterm_append", "房东姓王。"], ["memory/2026-12-01.md#L1"]),
        (["save", "Pets"], []),
        (["save", "Rent: €950, due on the first"], []),
        (["save", "No pets. No smoking."], []),
        (["save", "Bought a ring"], []),
    ],
)
def test_saving_says_where_the_memory_holds_the_text_already(flat, arguments, held):
    flat.write("memory/2026-12-01.md", "- 10:00 签了合同。房东姓王。\n")
    flat.write("memory/diary.md", "---\nprivate: true\n---\n- Bought a ring\n")
    reply = flat.json("memory", *arguments)
    assert reply["alreadyIn"] == held
    assert ("held this already" in reply["text"]) == bool(held)
    assert arguments[1] in flat.read(reply["path"])


def test_a_correction_leads_the_logs_that_repeat_the_old_value(box):
    logs = {
        f"memory/2026-11-{day}.md": f"## Flat rent\n\n- {said} about the flat and its rent of €900, over a long lunch\n"
        for day, said in ((10, "Sam talked"), (17, "Zofia asked"), (24, "Ann complained"))
    }
    box.index({"MEMORY.md": MEMORY, **logs})
    box.ok("memory", "correct", "MEMORY.md#L5", "€950", "--was", "€900", "--apply")

    def leader(question):
        return box.json("memory_search", question)["results"][0]["path"]

    assert leader("What is the flat rent?") == "MEMORY.md"
    assert leader("What was the flat rent before?") in logs
    assert leader("Who was talking about the flat rent over lunch?") in logs
    assert "corrected +" not in box.ok("memory_search", "Who talks about the flat rent over lunch?", "--explain").out
    assert leader("What was the flat rent on November 17?") == "memory/2026-11-17.md"


@pytest.mark.parametrize(
    ("note", "argv"),
    [
        ("- NAS password: {0}\n- Mounted it with {0}\n", ["forget", "MEMORY.md#L1", "--was", "NAS", "--whole"]),
        ("- 密码：{0}\n- 用 {0} 登上了\n", ["forget", "MEMORY.md#L1", "--was", "密码", "--whole", "--erase"]),
        ("Passwords:\n- router: {0}\n", ["correct", "MEMORY.md#L1", "Devices", "--was", "Passwords"]),
    ],
)
def test_an_edit_that_would_unmask_a_secret_is_refused(box, note, argv):
    box.index({"MEMORY.md": note.format(PASSWORD)})
    refused = box.fails("memory", *argv, "--apply")
    assert (box.read("MEMORY.md"), PASSWORD in refused) == (note.format(PASSWORD), False)
    assert "only the plan" in box.ok("memory", *argv, "--reveal").out
    box.ok(*shlex.split(refused.splitlines()[-1])[1:])
    box.ok("memory", *argv, "--apply")
    assert PASSWORD not in box.read("MEMORY.md")


@pytest.mark.parametrize(
    ("item", "was", "rest"),
    [("Bo drives and Cy cycles", "Bo drives", "Cy cycles"), ("喜欢咖啡但是不吃香菜", "不吃香菜", "喜欢咖啡")],
)
def test_a_refused_forget_first_offers_to_keep_the_other_words(box, item, was, rest):
    box.index({"memory/2026-12-01.md": f"- {item}\n"})
    refused = box.fails("memory", "forget", "memory/2026-12-01.md#L1", "--was", was, "--apply")
    box.ok(*shlex.split(refused.splitlines()[2])[1:])
    assert box.read("memory/2026-12-01.md") == f"- {rest}\n"


@pytest.mark.slow
def test_text_is_written_as_given_in_an_ascii_locale(box):
    box.index({"memory/2026-12-01.md": "- 房租九百\n"})
    argv = ["memory", "correct", "memory/2026-12-01.md", "一千", "--was", "九百", "--apply"]
    assert box.run(*argv, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").status == 0
    assert box.read("memory/2026-12-01.md") == "- 房租一千\n"


@pytest.mark.parametrize("folder", [".openclaw", ".openclaw-work"])
def test_erasing_names_the_index_of_an_openclaw_profile(box, folder):
    words = "The safe is behind the painting"
    box.index({"MEMORY.md": f"- {words}\n- The kiln is new\n"})
    other = box.write(box.base / "home" / folder / "memory/main.sqlite", words)
    argv = ("memory", "forget", "MEMORY.md#L1", "--was", words, "--erase")
    assert str(other) in box.ok(*argv, OPENCLAW_PROFILE="work").out
