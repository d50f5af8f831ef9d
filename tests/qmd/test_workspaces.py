"""A workspace is served its own memory alone, and qmd leaves a checkout clean."""

import json
import subprocess

import pytest

from qmd.config.environment import Environment
from qmd.config.location import find_workspace

QUESTION = "Where is the spare key?"


def git(box, *argv):
    identity = ["-c", "user.name=qmd", "-c", "user.email=qmd@example.com"]
    done = subprocess.run(["git", *identity, *argv], cwd=box.root, env=box.env, capture_output=True, check=True)
    return done.stdout.decode()


def at(box, folder):
    box.root = box.base / "notes" / folder
    return box


def hook(box):
    return box.ok("hook", "prompt", json.dumps({"cwd": str(box.root), "prompt": QUESTION})).out


@pytest.mark.parametrize("note", ["MEMORY.md", "memory/2026-12-01.md", ".brain/SEMANTIC.md"])
@pytest.mark.parametrize("has_parent_memory", [True, False])
def test_repositories_below_a_project_get_the_nearest_memory_alone(box, note, has_parent_memory):
    if has_parent_memory:
        box.write("MEMORY.md", "- The spare key is in the attic.\n")
    else:
        (box.root / "memory").rmdir()
    for name, place in (("shop", "jar"), ("blog", "boot")):
        box.write(f"{name}/{note}", f"- The spare key is in the {place}.\n")
        box.write(f"{name}/src/.keep", "")
        git(box, "init", name)
    box.ok("init")
    assert box.call("memory_search", QUESTION).out.count("spare key") == has_parent_memory
    assert box.call("memory_get", f"shop/{note}").status == 1
    for folder, place in (("shop", "jar"), ("blog/src", "boot")):
        at(box, folder)
        for shown in (hook(box), box.recalled(QUESTION), box.ok("search", "spare").out):
            assert (place in shown, shown.count("spare key")) == (True, 1)


def test_a_folder_with_its_own_memory_needs_no_git(box):
    box.index({"MEMORY.md": "- Key in the attic\n", "a/MEMORY.md": "- Key in the jar\n", "b/MEMORY.md": "- Key lost\n"})
    assert at(box, "a").recalled("key") == "- Key in the jar"


@pytest.mark.parametrize("folder", ["memory", "memory/projects/shop", "drafts"])
def test_a_part_of_a_workspace_is_served_all_of_it(box, folder):
    notes = dict.fromkeys(["memory/MEMORY.md", "memory/projects/shop/MEMORY.md", "drafts/a.md"], "- Glazed bowls\n")
    box.index({"MEMORY.md": "- Key in the attic\n", **notes})
    git(box, "init", folder)
    assert at(box, folder).recalled("key") == "- Key in the attic"
    assert len(box.files("bowls")) == 3


def test_a_collection_that_was_added_on_purpose_serves_every_repository(box):
    (box.root / "memory").rmdir()
    for name in ("shop", "blog"):
        box.write(f"{name}/MEMORY.md", f"- The key of the {name}\n")
        git(box, "init", name)
    box.ok("init")
    box.ok("collection", "add", ".", "--name", "workspace")
    assert sorted(at(box, "shop").files("key")) == ["blog/MEMORY.md", "shop/MEMORY.md"]


@pytest.fixture
def checkout(box):
    box.write("MEMORY.md", "- The spare key is under the jar.\n")
    git(box, "init")
    git(box, "add", "-A")
    git(box, "commit", "-m", "Notes")
    return box


def staged(box):
    git(box, "add", "-A")
    return git(box, "diff", "--cached", "--name-only").split()


@pytest.mark.parametrize("argv", [["update"], ["memory_search", "key"], ["hook", "start", "{}"], None], ids=str)
def test_only_init_leaves_something_to_commit(checkout, argv):
    assert checkout.ok(*argv).out if argv else hook(checkout)
    assert (checkout.root / ".qmd/index.sqlite").exists()
    assert git(checkout, "status", "--porcelain") == ""
    checkout.ok("init")
    assert staged(checkout) == [".qmd/.gitignore", ".qmd/index.yml"]


@pytest.mark.parametrize("argv", [["update"], ["search", "key"], ["context", "add", "/", "Notes"]], ids=" ".join)
@pytest.mark.parametrize("rules", [None, "", "index.sqlite\r\n"])
def test_no_index_file_of_a_clone_can_be_staged(checkout, argv, rules):
    checkout.write(".qmd/index.yml", "collections:\n  workspace: {path: .}\n")
    if rules is not None:
        checkout.write(".qmd/.gitignore", rules)
    git(checkout, "add", "-A")
    git(checkout, "commit", "-m", "Config")
    checkout.ok(*argv)
    assert set(staged(checkout)) <= {".qmd/.gitignore", ".qmd/index.yml"}


def test_a_home_folder_behind_a_link_is_no_workspace(box):
    real = box.base / "home"
    (real / "MEMORY.md").write_text("- The kiln is new\n")
    (real / "sub").mkdir()
    (box.base / "link").symlink_to(real)
    assert find_workspace(Environment(real / "sub", {"HOME": str(box.base / "link")})) is None
