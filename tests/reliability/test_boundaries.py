import os

import pytest

from tests.helpers import bytes_under

PRIVATE = {
    "30-VAULT.md": "GitHub token forbidden",
    "deep/30-vault.MD": "forbidden",
    "private.md": "---\nprivate: true\n---\nforbidden",
    "broken.md": "\ufeff---\r\ntitle: [a: b\r\nPrivate: 'yes'\r\n---\r\nforbidden",
    "unclosed.md": "---\nprivate: true\nforbidden",
    "odd-key.md": "---\n$schema: x\nprivate: true\n---\nforbidden",
    "toml.md": "+++\nprivate = true\n+++\nforbidden",
    "a.md.bak": "forbidden",
    "a.bak.md": "forbidden",
    ".git/a.md": "forbidden",
    "script.sh": "forbidden",
}


@pytest.fixture
def guarded(box):
    (box.base / "outside").mkdir()
    (box.base / "outside/a.md").write_text("forbidden")
    for path, text in PRIVATE.items():
        box.write(path, text)
    (box.root / "file-link.md").symlink_to(box.base / "outside/a.md")
    (box.root / "folder-link").symlink_to(box.base / "outside")
    (box.root / "vault-link.md").symlink_to("30-VAULT.md")
    os.link(box.root / "30-VAULT.md", box.root / "hard-link.md")
    os.mkfifo(box.root / "pipe.md")
    box.index({"open.md": "GitHub is allowed"}, embed=True)
    return box


@pytest.mark.models
def test_nothing_out_of_bounds_is_indexed_or_served(guarded):
    links = ["file-link.md", "folder-link/a.md", "vault-link.md", "hard-link.md", "pipe.md"]
    outside = [
        "../outside/a.md",
        "memory/../../outside/a.md",
        "..\\outside\\a.md",
        "%2e%2e/outside/a.md",
        "memory/../30-VAULT.md",
        "30-VAULT.md/",
        "./30-VAULT.md",
    ]
    for path in [*PRIVATE, *links, *outside]:
        for spelled in (path, f"qmd://workspace/{path}", f"workspace/{path}", f"{guarded.root}/{path}"):
            for command in ("memory_get", "get", "multi-get"):
                assert "forbidden" not in guarded.call(command, spelled).out, (command, spelled)
    for argv in (
        ["search", "GitHub token forbidden", "--full"],
        ["query", "GitHub token"],
        ["multi-get", "**/*"],
        ["memory", "export"],
        ["memory", "recall", "GitHub"],
    ):
        shown = guarded.ok(*argv).out
        assert ("allowed" in shown, "forbidden" in shown) == (True, False)
    assert b"forbidden" not in bytes_under(guarded.catalog.parent)
    for verb in ("private.md", "30-VAULT.md"):
        guarded.fails("memory", "merge", verb, "open.md", "--apply")


@pytest.mark.models
def test_a_mask_cannot_reach_the_vault(guarded):
    guarded.ok("collection", "add", ".", "--name", "all", "--mask", "30-VAULT.md,../outside/*,**/*.bak")
    assert guarded.files("forbidden") == []


def test_a_note_made_private_is_withheld_before_any_update(box):
    box.index({"a.md": "forbidden"})
    box.write("a.md", "---\nprivate: true\n---\nforbidden")
    assert box.files("forbidden") == []
    assert "forbidden" not in box.call("get", "a.md").out + box.call("multi-get", "*").out


@pytest.mark.models
def test_index_files_are_private_to_the_user(box):
    box.env["INDEX_PATH"] = str(box.base / "index.sqlite")
    box.index({"a.md": "text"}, embed=True)
    assert {path.stat().st_mode & 0o077 for path in box.base.glob("index.*")} == {0}


@pytest.mark.models
def test_quotes_stay_text_in_filters(box):
    name = 'it\'s "x" OR 1=1'
    box.write("a.md", "kiln")
    box.ok("collection", "add", ".", "--name", name)
    box.ok("embed")
    assert len(box.json("query", "body:kiln) OR *", "-c", name)) == 1
    assert box.json("query", "kiln", "--tag", "' OR ''='") == []
