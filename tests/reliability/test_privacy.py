"""A note that is made private is gone from every reply, whatever else is done to it and whenever `update` runs."""

import pytest

from indexer.notes import listing
from indexer.store import schema
from indexer.store.catalog import Catalog
from qmd.config.environment import Environment
from qmd.index.opened import Index
from tests.helpers import bytes_under, catalog_rows, fresh_build
from tests.transcript_lines import append, as_jsonl, claude

MARK = "---\nprivate: true\n---\n"


@pytest.mark.parametrize("target", ["b.md", "deep/er/b.md", ".trash/a.md"])
def test_made_private_and_moved_before_any_update(box, target):
    box.index({"merger.md": "forbidden", "open.md": "allowed"})
    box.write(target, f"{MARK}forbidden")
    (box.root / "merger.md").unlink()
    assert box.files("forbidden") == []
    for argv in (["get", "merger.md"], ["multi-get", "*"], ["memory_search", "merger"]):
        assert "forbidden" not in box.call(*argv).out
    assert "merger" not in box.ok("ls", "workspace").out + box.fails("get", "marger.md")


@pytest.fixture
def tree(box):
    box.ok("init", "--layout", "tree")
    for title in ("Zanzibar takeover", "Kiln repairs"):
        path = box.json("memory", "save", "Some details.", "--branch", "work", "--title", title)["path"]
        if title.startswith("Z"):
            box.secret = path
    assert "Zanzibar" in box.read("10-INDEX.md")
    box.write(box.secret, MARK + box.read(box.secret))
    return box


READERS = [
    ["search", "zanzibar takeover repairs", "--full"],
    ["get", "10-INDEX.md"],
    ["multi-get", "**/*.md"],
    ["memory_get", "10-INDEX.md"],
]
READERS_THAT_UPDATE = [
    ["memory_search", "takeover repairs"],
    ["memory", "export"],
    ["memory", "export", "markdown"],
    ["memory", "boot"],
]


@pytest.mark.parametrize("first_to_update", READERS_THAT_UPDATE, ids=" ".join)
def test_the_list_of_a_tree_does_not_give_away_a_private_title_before_an_update(tree, first_to_update):
    notes = tree.snapshot()
    for argv in (*READERS, first_to_update):
        result = tree.call(*argv)
        assert "zanzibar" not in (result.out + result.err).lower(), argv
    assert tree.snapshot() == notes


def test_an_upgrade_that_has_not_cut_the_notes_again_withholds_as_much(tree):
    private = tree.read(tree.secret)
    tree.write(tree.secret, private.removeprefix(MARK))
    file = append(tree.base / "past/talk.jsonl", as_jsonl(claude("user", "amber flange")))
    tree.ok("collection", "add", file.parent, "--transcripts")
    tree.write(tree.secret, private)
    schema.upgrade(tree.catalog)
    index = Index(Environment(tree.root, tree.env), None)
    documents = {each.path: each for each in index.read(Catalog.documents)}
    assert not index.is_visible(documents["10-INDEX.md"])
    assert index.is_visible(documents["00-CORE.md"])
    assert [path for path, each in documents.items() if each.is_a_transcript] == ["talk.jsonl"]


def test_a_list_that_is_appended_to_a_large_note_does_not_give_away_a_private_title(box, monkeypatch):
    monkeypatch.setattr("indexer.writers.changes._QUICKLY_CUT_BYTES", 1)
    box.index({"all.md": "- Kiln repairs\n", "deal.md": f"{MARK}forbidden"})
    box.write("all.md", f"- Kiln repairs\n\n{listing.BEGIN}\n- [Zanzibar takeover](deal.md)\n{listing.END}\n")
    assert "zanzibar" not in box.ok("memory_search", "takeover repairs").out.lower()


def test_after_an_update_the_list_of_a_tree_lacks_only_the_private_title(tree):
    notes = tree.snapshot()
    tree.ok("update")
    for argv in (*READERS, *READERS_THAT_UPDATE):
        result = tree.call(*argv)
        assert "zanzibar" not in (result.out + result.err).lower(), argv
        assert "Kiln repairs" in result.out or "boot" in argv, argv
    assert tree.snapshot() == notes


def test_the_title_leaves_the_index_and_returns_with_its_note(tree):
    tree.ok("cleanup")
    assert b"Zanzibar" not in bytes_under(tree.catalog.parent)
    assert "`qmd memory index`" in tree.json("memory_get", "10-INDEX.md")["warnings"][0]
    tree.index({tree.secret: tree.read(tree.secret).removeprefix(MARK)})
    assert "Zanzibar" in tree.ok("get", "10-INDEX.md").out
    assert catalog_rows(tree.catalog) == catalog_rows(fresh_build(tree))


@pytest.mark.parametrize("is_updated", [False, True])
@pytest.mark.parametrize(
    "note",
    [
        "private:: true\n\n- forbidden",
        "title:: Merger\r\nPrivate:: TRUE\r\ntags:: work\r\n\r\n- forbidden",
        "- private:: yes\n- forbidden",
        "- forbidden\n  private:: true",
        "# Merger [private:: true]\n\nforbidden",
    ],
)
def test_a_property_of_logseq_or_dataview_makes_a_note_private(box, note, is_updated):
    box.index({"MEMORY.md": "- allowed", "memory/merger.md": "- forbidden"})
    box.write("memory/merger.md", note)
    if is_updated:
        box.ok("update")
    for argv in (["search", "merger"], ["multi-get", "**"], ["memory_get", "memory/merger.md"], ["memory", "export"]):
        assert "forbidden" not in box.call(*argv).out


@pytest.mark.parametrize(
    "note", ["private:: false\n- kiln", "```\nprivate:: true\n```\nkiln", "kiln: `[private:: true]`"]
)
def test_a_property_that_is_off_or_quoted_hides_nothing(box, note):
    box.index({"a.md": note})
    assert box.files("kiln") == ["a.md"]


def test_saved_text_cannot_make_its_note_private(box):
    box.index({"MEMORY.md": "- The kiln is hired\n"})
    for text in ("private:: true", "Logseq hides a page with\nprivate:: true", "Dataview takes [private:: true] too"):
        box.ok("memory", "save", text, "--long-term")
    assert "hired" in box.recalled("kiln")
