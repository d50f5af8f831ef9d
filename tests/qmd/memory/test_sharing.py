"""The recipe of docs/layouts/tree.md for several users, snapshots and sync, run as it is printed there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import QMD, REPOSITORY, Sandbox, bytes_under

PAGE = (REPOSITORY / "docs/layouts/tree.md").read_text(encoding="utf-8")
STEPS = dict(re.findall(r"^### ([^\n]+)\n.*?```sh\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))
POSTING = "20-BRANCHES/workflow/posting.md"


class Machine(Sandbox):
    def __init__(self, base, **variables):
        identity = {f"GIT_{role}_{field}": "user" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
        path = f"{Path(QMD).parent}{os.pathsep}{os.environ['PATH']}"
        base.mkdir()
        super().__init__(base, **variables, **identity, PATH=path, QMD_DAEMON="0")
        self.home = base / "home"
        self.root = self.home / "Sync/mine"
        self.team = self.home / "Sync/team"

    def shell(self, script):
        done = subprocess.run(["bash", "-e", "-c", script], cwd=self.home, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def set_up(self):
        """Line by line, so that qmd needs no process."""
        own = self.root
        for line in STEPS["Set up"].splitlines():
            program, *words = line.replace("~", str(self.home)).split()
            if program == "cd":
                self.root = Path(words[0])
            elif program == "qmd":
                self.ok(*words)
            else:
                self.shell(line)
        assert self.root == own
        return self


def sync(source, target):
    """As a sync tool does it: files keep their times."""
    shutil.copytree(source, target, dirs_exist_ok=True)


@pytest.fixture
def first(tmp_path, variables):
    return Machine(tmp_path / "first", **variables)


@pytest.fixture
def second(tmp_path, variables):
    return Machine(tmp_path / "second", **variables)


@pytest.mark.slow
def test_users_share_one_folder_and_nothing_else(first, second):
    assert "on Mondays" in first.set_up().shell(STEPS["Share"])
    first.ok("memory", "save", "体检安排在周五。", "--branch", "projects", "--title", "体检")
    second.set_up()
    sync(first.team, second.team)
    assert "on Mondays" in second.recalled("pager")
    assert "on Mondays" in second.ok("memory", "recall", "pager").out
    assert "Friday" in first.recalled("review") and "周五" in first.recalled("体检")
    assert not re.search("Friday|体检".encode(), bytes_under(second.home))
    assert "Mondays" not in second.ok("memory", "export").out

    second.root = second.home
    assert "set QMD_WORKSPACE" in second.fails("memory", "save", "Whose is this?")


@pytest.mark.slow
def test_only_notes_and_the_encrypted_vault_are_synced(first, second):
    first.set_up()
    first.ok("memory", "save", "Post at nine.", "--branch", "workflow", "--title", "Posting")
    first.ok("memory", "load", "posting")
    first.shell("cd ~/Sync/mine; echo glaze | qmd memory vault set kiln --yes")
    synced = {file.name for file in (first.home / "Sync").rglob("*") if file.is_file()}
    assert synced == {"00-CORE.md", "10-INDEX.md", "posting.md", "30-VAULT.enc", "vault-access.log"}
    for kept in re.findall(r"`~/(\.[^`]+)`", PAGE):
        assert (first.home / kept).exists()

    sync(first.root, second.root)
    second.set_up()
    assert second.snapshot() == first.snapshot()
    assert "nine" in second.recalled("post")
    assert "key is not at" in second.fails("memory", "vault", "list", "--yes")
    sync(first.home / ".local", second.home / ".local")
    assert second.ok("memory", "vault", "get", "kiln", "--yes").out == "glaze\n"

    before = (first.root / POSTING).stat()
    changed = first.write(POSTING, first.read(POSTING).replace("nine", "noon"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))  # neither its size nor its time tells
    first.write(POSTING.replace(".md", " (conflicted copy 2026-12-23).md"), "Post at ten.\n")
    sync(first.root, second.root)
    assert "noon" in second.json("memory_search", "post")["results"][0]["snippet"]
    assert "conflicted copy" in second.ok("status").out


@pytest.mark.slow
def test_a_snapshot_restores_and_the_index_follows(first):
    first.set_up()
    first.ok("memory", "save", "Post at nine.", "--branch", "workflow", "--title", "Posting")
    first.write("30-VAULT.md", "kiln: glaze\n")
    first.shell(STEPS["Take a snapshot"])
    taken = first.snapshot()
    assert not any(path.startswith(".git/") or path == ".git" for path in taken)

    (first.root / POSTING).unlink()
    first.ok("memory", "save", "发帖改到中午。", "--branch", "platform", "--title", "发帖")
    assert not first.files("nine") and first.files("中午")
    function = STEPS["Take a snapshot"].splitlines()[0]
    first.shell(f"{function}\n{STEPS['Restore one']}")
    assert first.snapshot() == taken
    assert first.files("nine") == [POSTING] and not first.files("中午")
    history = first.shell(f"{function}\nsnap log -p")
    assert "中午" in history and "glaze" not in history
    first.ok("memory", "save", "Its empty folder is gone.", "--branch", "platform", "--title", "Again")


def test_users_of_one_account_have_an_index_each(box):
    for user in ("one", "two"):
        box.root = box.base / user
        box.root.mkdir()
        box.ok("--index", user, "collection", "add", ".")
        box.ok("--index", user, "init", "--layout", "tree")
        box.ok("--index", user, "memory", "save", f"The locker is {user}.", "--branch", "tech", "--title", "Locker")
        assert not (box.root / ".qmd").exists()
    found = box.ok("--index", "one", "memory_search", "locker").out  # from the other's folder
    assert "is one" in found and "is two" not in found


def test_a_workspace_may_be_called_memory(box):
    box.root = box.base / "Sync/memory"
    box.root.mkdir(parents=True)
    box.ok("collection", "add", ".")
    box.ok("init", "--layout", "tree")
    workspace = box.root
    box.root = box.base / "home"
    box.ok("memory", "save", "Post at nine.", "--branch", "workflow", "--title", "Posting")
    assert (workspace / POSTING).exists()
    assert os.listdir(workspace.parent) == ["memory"]
