import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest

from qmd.config.layouts import PENDING
from tests.helpers import FIXTURES, TOKEN, Sandbox, bytes_under

PYTHON, POSTING = "20-BRANCHES/tech/python-style.md", "20-BRANCHES/workflow/posting.md"


@pytest.fixture
def tree(box):
    (box.root / "memory").rmdir()
    on(box, 0)
    box.ok("init", "--layout", "tree")
    box.write("00-CORE.md", "# Core\n\nBe brief.\n")
    box.ok(
        "memory",
        "save",
        "Python scripts use type hints and ruff.",
        "--branch",
        "tech",
        "--title",
        "Python style",
        "--tag",
        "code",
    )
    box.ok(
        "memory", "save", "Publish forum posts at nine in the morning.", "--branch", "workflow", "--title", "Posting"
    )
    return box


def on(box, day):
    box.env["QMD_NOW"] = f"{date(2026, 1, 1) + timedelta(day)}T09:00"


def heats(box):
    return {note["path"]: note for note in box.json("memory", "list")["notes"]}


@pytest.mark.models
def test_four_months(tree):
    tree.ok("memory", "propose", "Retry uploads twice.", "--title", "retry")
    tree.ok("memory", "propose", "Always use tabs.", "--title", "tabs")
    tree.ok("memory", "propose", "Nobody looked at this.", "--title", "forgotten")
    tree.ok("embed")
    assert "Retry" not in tree.recalled("retry uploads")
    expected = 0.0
    for day in range(120):
        on(tree, day)
        expected *= 0.5 ** (1 / 7)
        for _ in range(2):
            tree.ok("memory_get", POSTING)
            expected = expected * 0.95 + 10
        if day == 8:
            assert [row["overdue"] for row in tree.json("memory", "pending")["pending"]] == [True] * 3
            tree.ok("memory", "approve", "retry", "--branch", "tech", "--apply")
            tree.ok("memory", "reject", "tabs", "--apply")
        if day in (30, 31):
            assert len(tree.json("memory", "expire", "--apply")["plan"]) == day - 30
    assert tree.json("memory", "pending")["pending"] == []
    assert "Retry uploads" in tree.recalled("retry uploads")
    assert (tree.root / "40-EVOLUTION-LOG/expired/2026-01-01-forgotten.md").is_file()

    report = tree.json("memory", "heat")
    assert (report["hottest"][0]["path"], report["hottest"][0]["band"]) == (POSTING, "hot")
    assert report["hottest"][0]["heat"] == pytest.approx(expected, abs=0.01)
    assert PYTHON in [note["path"] for note in report["archivable"]]
    tree.ok("embed")
    assert tree.json("memory", "sparks", "when do I publish posts")["sparks"] == []
    loaded = tree.json("memory", "load", "写 Python 脚本")
    assert (loaded["loaded"], loaded["sparks"][0]["path"]) == (["00-CORE.md", "10-INDEX.md", PYTHON], PYTHON)
    assert heats(tree)[PYTHON]["heat"] == 10
    assert tree.json("memory", "archive", "--cold", "--apply")["plan"] == [
        "move 20-BRANCHES/tech/2026-01-01-retry.md → 50-ARCHIVE/tech/2026-01-01-retry.md"
    ]
    assert ("python-style.md" in tree.read("10-INDEX.md"), "retry" in tree.read("10-INDEX.md")) == (True, False)
    on(tree, 126)
    assert heats(tree)[PYTHON]["heat"] == pytest.approx(5)

    tree.write("20-BRANCHES/odd.md", "# 旧的笔记\r\n没有换行 -->".encode("utf-16"))
    tree.write("20-BRANCHES/damaged.md", b"valve \xff\xfe")
    notes = {path: data for path, data in tree.snapshot().items() if path.endswith(".md")}
    tree.write("30-VAULT.md", "hidden")
    tree.write("20-BRANCHES/diary.md", "---\nprivate: true\n---\nhidden")
    for name in ("json", "markdown"):
        tree.ok("memory", "export", name, "--output", file := tree.base / f"export.{name}")
        other = Sandbox(tree.base / name)
        other.ok("init", "--layout", "tree")
        other.ok("memory", "import", file)
        assert other.snapshot() == notes
        assert other.json("memory", "import", file)["paths"] == []


def test_saving_suggests_branches_points_out_duplicates_and_keeps_a_backup(tree):
    reply = tree.json("memory", "save", "Python scripts use type hints and ruff always.")
    assert (reply["suggestedBranches"][0], reply["nearDuplicates"]) == ("tech", [f"{PYTHON}:8"])
    assert reply["path"].startswith("40-EVOLUTION-LOG/pending/")
    before = tree.read(PYTHON)
    tree.ok("memory", "save", "Prefer pathlib.", "--branch", "tech", "--title", "Python style")
    assert (tree.read(f"{PYTHON}.bak"), tree.read(PYTHON).startswith(before)) == (before, True)


def test_load_keeps_to_its_depth_and_budget(tree):
    tree.write("20-BRANCHES/tech/a/b/c/deep.md", "".join(f"- a deep fact, number {number}\n" for number in range(200)))
    assert tree.json("memory", "load", "tech")["omitted"] == ["20-BRANCHES/tech/a/b/c/deep.md"]
    reply = tree.json("memory", "load", "tech", "--depth", 4, "--budget", 300)
    assert ("a deep fact" in reply["text"], reply["tokens"] <= 300) == (True, True)
    assert "from 1 to 5" in tree.fails("memory", "load", "tech", "--depth", 6)


def test_tags_and_time_combine_and_results_sort_by_time_or_heat(tree):
    on(tree, 10)
    tree.ok("memory", "save", "Shell scripts use set -e.", "--branch", "tech", "--title", "Shell", "--tag", "code")
    tree.ok("memory_get", PYTHON)

    def order(*argv):
        return list(
            dict.fromkeys(
                hit["path"].rpartition("/")[2] for hit in tree.json("memory_search", "--tag", "code", *argv)["results"]
            )
        )

    assert order("scripts", "--sort", "time") == order("--sort", "time") == ["shell.md", "python-style.md"]
    assert order("scripts", "--sort", "heat") == ["python-style.md", "shell.md"]
    assert order("--since", "3d") == ["shell.md"]


def test_heat_follows_a_note_and_outlives_the_cache(tree):
    tree.ok("get", PYTHON)
    tree.ok("memory_get", POSTING)
    tree.ok("memory_get", POSTING, QMD_TRACK_ACCESS="0")
    tree.ok("memory", "move", PYTHON, "projects", "--apply")
    shutil.rmtree(tree.root / ".qmd")
    (tree.root / "20-BRANCHES/projects/python-style.md").rename(tree.root / "20-BRANCHES/by-hand.md")
    assert heats(tree)["20-BRANCHES/by-hand.md"]["heat"] == 10
    tree.ok("memory", "merge", "20-BRANCHES/by-hand.md", POSTING, "--apply")
    assert (heats(tree)[POSTING]["heat"], tree.files("ruff", "--tag", "code").count(POSTING)) == (20, 1)
    assert tree.json("memory", "stats")["accesses"] == 2


def test_a_busy_or_broken_heat_store_does_not_stop_a_read(tree):
    tree.ok("memory_get", PYTHON)
    store = tree.base / "home/.local/share/qmd/heat.sqlite"
    with closing(sqlite3.connect(store)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        started = time.monotonic()
        assert "ruff" in tree.ok("memory_get", PYTHON).out
        assert time.monotonic() - started < 2
    store.write_bytes(b"rubbish" * 100)
    assert "not recorded" in tree.ok("memory_get", PYTHON).err


def test_the_trees_config_is_honoured(tree):
    tree.write("99-SYSTEM/config.json", '{"heat": {"heatIncrement": 50, // a comment\n "halfLifeDays": 1}}')
    tree.ok("memory_get", PYTHON)
    assert heats(tree)[PYTHON]["band"] == "warm"
    on(tree, 1)
    assert heats(tree)[PYTHON]["heat"] == 25
    tree.write("99-SYSTEM/config.json", '{"heat": {"halfLifeDays": 0}}')
    assert "heat.halfLifeDays must be" in tree.fails("memory", "heat")


@pytest.mark.parametrize("path", ["../out.md", "/tmp/out.md", ".qmd/index.yml", "30-VAULT.md", "link/out.md"])
def test_an_import_cannot_write_outside_the_workspace(tree, path):
    (tree.root / "link").symlink_to(tree.base / "home")
    (tree.base / "in.json").write_text(
        json.dumps({"qmdExport": 1, "notes": [{"path": "fine.md", "text": "a"}, {"path": path, "text": "b"}]})
    )
    before = tree.snapshot()
    assert "refused" in tree.fails("memory", "import", tree.base / "in.json")
    assert tree.snapshot() == before


def test_an_import_overwrites_nothing(tree):
    (tree.base / "in.json").write_text(
        json.dumps({"qmdExport": 1, "notes": [{"path": "00-CORE.md", "text": "theirs"}]})
    )
    tree.ok("memory", "import", tree.base / "in.json")
    assert ("Be brief" in tree.read("00-CORE.md"), tree.read("00-CORE.imported.md")) == (True, "theirs")


@pytest.mark.parametrize(
    "notes",
    [
        {"00-CORE.md": "theirs", "20-BRANCHES/tech/[new].md": "# New\n"},
        {"10-INDEX.md": "# Their index\n", "20-BRANCHES/tech/new.md": "# New\n"},
        {"10-INDEX.md": None, "20-BRANCHES/tech/new.md": "# New\n"},
    ],
)
def test_the_same_import_twice_changes_nothing(tree, notes):
    """None stands for the text that the note has here."""
    tree.write("00-CORE.imported.md", "from an earlier import")
    listed = [{"path": path, "text": text or tree.read(path)} for path, text in notes.items()]
    (tree.base / "in.json").write_text(json.dumps({"qmdExport": 1, "notes": listed}))
    assert tree.json("memory", "import", tree.base / "in.json")["paths"]
    (tree.root / "00-CORE.imported.md").unlink()
    before = tree.snapshot()
    again = tree.json("memory", "import", tree.base / "in.json")
    assert (again["paths"], again["unchanged"], tree.snapshot()) == ([], len(notes), before)


def test_a_note_that_opens_with_a_section_goes_by_its_file_name(tree):
    titles = {
        "## Settings\n\ncone 6\n": "kiln-0",
        "---\ntags: [clay]\n---\nSettings\n---\n\ncone 6\n": "kiln-1",
        "```sh\n# fire\n```\n\n## Settings\n": "kiln-2",
        "# Notes\n\n## Settings\n\ncone 6\n": "Notes",
        "---\ntitle: Firing\n---\n## Settings\n\ncone 6\n": "Firing",
    }
    paths = [f"20-BRANCHES/crafts/kiln-{number}.md" for number in range(len(titles))]
    tree.index({**dict(zip(paths, titles, strict=True)), f"{PENDING}/glaze.md": "## Settings\n\nthin\n"})
    tree.ok("memory", "index")
    listed = heats(tree)
    for path, title in zip(paths, titles.values(), strict=True):
        assert listed[path]["title"] == title
        assert f"- [{title}]({path})" in tree.read("10-INDEX.md")
    assert tree.json("memory", "pending")["pending"][0]["title"] == "glaze"
    assert tree.json("search", "cone", "--path", paths[0])[0]["title"] == "Settings"


@pytest.mark.slow
def test_a_planted_secret_is_in_no_reply_log_or_export(tree):
    saving = tree.ok("memory", "save", f"The deploy token {TOKEN} is for CI", "--branch", "tech")
    assert "vault" in saving.err
    tree.write("memory/2026-01-01.md", f"# deploy {TOKEN}\r\n\r\n- deploy with {TOKEN} ⚠️ 待验证(2020-01-01)\r\n")
    tree.write("MEMORY.md", f"- deploy with {TOKEN} ⚠️ 待验证(2020-01-01)")
    verbs = [
        ["search", "deploy"],
        ["get", "MEMORY.md"],
        ["recall", "deploy"],
        ["load", "deploy"],
        ["longterm_search", "deploy"],
        ["day"],
        ["boot"],
        ["recent"],
        ["review", "--report"],
        ["list"],
        ["heat"],
        ["export"],
        ["export", "markdown"],
    ]
    for argv in verbs:
        for result in (saving, tree.ok("memory", *argv), tree.ok("memory", *argv, "--json")):
            assert TOKEN[4:14].lower() not in (result.out + result.err).lower(), argv
    assert tree.json("memory", "recall", "deploy")["masked"] is True
    assert TOKEN not in tree.read("10-INDEX.md")
    assert TOKEN in tree.ok("memory", "export", "--reveal").out


@pytest.mark.models
def test_the_vault(tree):
    value = "correct-horse-9000"
    assert tree.run("memory", "vault", "set", "github", "--yes", input=value + "\n").status == 0
    refused = tree.run("memory", "vault", "get", "github")
    assert (refused.status, refused.out) == (1, "")
    assert tree.run("memory", "vault", "get", "github", "--yes").out == value + "\n"
    tree.index({}, embed=True)
    assert value.encode() not in bytes_under(tree.base)
    assert [line.split("] ")[1] for line in tree.read("40-EVOLUTION-LOG/vault-access.log").splitlines()] == [
        "set github (confirmed by --yes)",
        "get github (refused)",
        "get github (confirmed by --yes)",
    ]
    assert "inside the workspace" in tree.fails("memory", "vault", "list", "--yes", QMD_VAULT_KEY_FILE="key")
    assert "key is not at" in tree.fails("memory", "vault", "list", "--yes", QMD_VAULT_KEY_FILE=str(tree.base / "lost"))


@pytest.mark.models
def test_a_plain_vault_is_offered_for_import_and_never_changed(tree):
    plain = "# Vault\n\n## GitHub\n- token: plain-value-1\n"
    tree.index({"30-VAULT.md": plain}, embed=True)
    assert "vault import" in tree.ok("memory", "vault", "list", "--yes").err
    tree.ok("memory", "vault", "import", "--yes")
    assert tree.ok("memory", "vault", "get", "GitHub/token", "--yes").out == "plain-value-1\n"
    assert tree.read("30-VAULT.md") == plain
    assert b"plain-value-1" not in bytes_under(tree.root / ".qmd")


def test_stored_heat_vault_and_export_of_format_1_open(box):
    stored = FIXTURES / "format-1"
    shutil.copytree(stored / "data", box.base / "home/.local/share/qmd")
    shutil.copy(stored / "30-VAULT.enc", box.root)
    box.ok("memory", "import", stored / "export.json")
    assert heats(box)["MEMORY.md"]["heat"] == 19.5
    assert box.ok("memory", "vault", "get", "example", "--yes").out == "not a real secret\n"


def test_a_note_in_the_queue_ages_by_the_local_day(box):
    box.ok("init", "--layout", "tree")
    file = box.write(f"{PENDING}/idea.md", "# An idea\n\nBuy a kiln.\n")
    written = datetime.fromisoformat("2026-12-23T07:00+08:00").timestamp()
    os.utime(file, (written, written))
    (item,) = box.json("memory", "pending", TZ="Asia/Shanghai")["pending"]
    assert item["ageDays"] == 0
