"""A process that searches a large collection again and again lists only the folders that have changed."""

import mmap
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from indexer.sources import scan as scanning
from indexer.sources import watching
from indexer.sources.collection import Collection
from indexer.sources.scan import scan
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.transcripts import conversations_in, read_again
from indexer.writers.survey import survey
from qmd.config.layouts import CONVENTIONS
from tests.transcript_lines import append, as_jsonl, claude

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="folders are watched on Linux alone")


@pytest.fixture(autouse=True)
def listed(monkeypatch, tmp_path):
    """Makes every collection large, and gives the folders as they are listed."""
    monkeypatch.setattr(watching, "_LEAST_FILES", 1)
    monkeypatch.setattr(watching, "_LOCAL_FILE_SYSTEMS", (watching._file_system_of(str(tmp_path)),))
    monkeypatch.setattr(watching, "_large", set())
    watching._watcher.cache_clear()
    folders = []
    read = scanning._Scanner._read_folder
    monkeypatch.setattr(scanning._Scanner, "_read_folder", lambda *given: folders.append(given[1]) or read(*given))
    yield folders
    watching._watcher.cache_clear()


@pytest.fixture
def notes(box):
    for path in ("a.md", "x/b.md", "x/y/c.md", "z/d.md"):
        box.write(path, "kiln")
    collection = Collection("notes", str(box.root), CONVENTIONS, is_automatic=True)
    scan(collection)
    scan(collection, quickly=True)
    return collection


def test_a_search_lists_only_the_folder_that_changed_and_finds_the_new_line(box, listed, monkeypatch):
    box.index({"memory/old/a.md": "kiln", "memory/new/b.md": "glaze"})
    assert box.recalled("kiln") == "kiln"
    listed.clear()
    with monkeypatch.context() as patch:
        patch.setattr(Catalog, "sound_signatures", None)
        assert (box.recalled("kiln"), box.files("kiln"), listed) == ("kiln", ["memory/old/a.md"], [])
    append(box.root / "memory/old/a.md", b"\n\namber flange")
    assert "the index is behind: 1 file" in box.ok("search", "kiln").err
    assert "amber flange" in box.recalled("amber flange")
    assert listed == ["memory/old/"]
    box.ok("update")
    assert {"memory/old/", "memory/new/"} <= set(listed[1:]), "an update trusts no watch"


def test_any_run_of_changes_gives_the_listing_of_a_fresh_scan(box, notes):
    chance = random.Random(0)
    for step in range(300):
        folders = [box.root, *sorted(each for each in box.root.rglob("*") if each.is_dir())]
        folder, other = chance.choice(folders), chance.choice(folders)
        file = folder / f"{chance.randrange(3)}.md"
        action = chance.choice(["append"] * 4 + ["folder", "replace", "delete", "touch", "move", "remove", "mark"])
        if action == "append":
            append(file, b"x")
        elif action == "folder":
            (folder / f"f{step}").mkdir()
        elif action == "replace":
            append(other / "draft", b"y").replace(file)
        elif action == "delete":
            file.unlink(missing_ok=True)
            (folder / "pyvenv.cfg").unlink(missing_ok=True)
        elif action == "touch" and file.exists():
            os.utime(file, (step, step))
        elif action == "mark":
            (folder / "pyvenv.cfg").touch()
        elif action in ("move", "remove") and not other.is_relative_to(folder):
            folder.rename(other / f"f{step}") if action == "move" else shutil.rmtree(folder)
            folder.mkdir()
        assert scan(notes, quickly=True) == scan(notes), (step, action)


def test_writes_that_no_event_of_the_folder_reports_are_seen(box, notes):
    os.link(append(box.base / "outside.md", b"kiln"), box.root / "z/linked.md")
    box.write("x/.git/HEAD", "")
    box.write("x/memory/.keep", "")
    scan(notes, quickly=True)
    append(box.base / "outside.md", b" and glaze")
    box.write("x/memory/2026-03-05.md", "which may make x another memory")
    with (box.root / "a.md").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0] = ord("K")
    assert scan(notes, quickly=True) == scan(notes)


def test_a_change_is_seen_when_its_event_was_lost(box, notes):
    most_events = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(min(most_events, 100_000) + 2):
        os.utime(box.root / ("a.md", "x/b.md")[number % 2])
    append(box.root / "z/d.md", b" and glaze")
    assert scan(notes, quickly=True) == scan(notes)


@pytest.mark.parametrize(("name", "value"), [("_LOCAL_FILE_SYSTEMS", ()), ("_MOST_WATCHES", 0), ("_LEAST_FILES", 5)])
def test_what_is_not_watched_is_listed_each_time(notes, listed, monkeypatch, name, value):
    monkeypatch.setattr(watching, name, value)
    watching._watcher.cache_clear()
    watching._large.clear()
    for _ in range(3):
        listed.clear()
        assert sorted(scan(notes, quickly=True).folders) == sorted(listed)


def test_a_conversation_that_is_to_be_read_again_counts_as_changed(box):
    file = append(box.base / "past/talk.jsonl", as_jsonl(claude("user", "amber flange")))
    box.ok("collection", "add", file.parent, "--transcripts")
    past = Collection("past", str(file.parent), CONVENTIONS, "**/*.jsonl", transcripts=True)
    with open_catalog(box.catalog, snapshot=False) as catalog:
        recipes = [catalog.document_at("past", "talk.jsonl").recipe]
        assert not any(survey(catalog, past, recipes, quickly=True).changed for _ in range(3))
        read_again(catalog, [each.key for each in conversations_in(catalog, ["past"])])
        assert list(survey(catalog, past, recipes, quickly=True).changed) == ["talk.jsonl"]
