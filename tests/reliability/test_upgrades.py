import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from indexer.store.catalog import Filters, open_catalog
from indexer.store.schema import FORMAT, upgrade
from indexer.writers import changes
from qmd.index import opened
from tests.helpers import FIXTURES, bytes_under, catalog_rows, fresh_build
from tests.transcript_lines import append, as_jsonl, claude


def execute(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def restore(box, version):
    shutil.copytree(FIXTURES / f"format-{version}/workspace", box.root, dirs_exist_ok=True)
    os.rename(box.root / "dot-qmd", box.root / ".qmd")
    return box


@pytest.fixture
def format_1(box):
    return restore(box, 1)


def test_the_stored_index_and_config_of_format_1_open(format_1):
    result = format_1.ok("search", "濾網", "--json")
    (hit,) = result.json
    assert "older format 1" in result.err
    assert (hit["file"], hit["line"], hit["context"]) == ("qmd://workspace/memory/2026-03-05.md", 3, "Daily logs")
    assert "2 unchanged" in format_1.ok("update").out
    assert catalog_rows(format_1.catalog) == catalog_rows(fresh_build(format_1))


def test_an_upgrade_keeps_the_notes_of_a_folder_that_is_away(format_1):
    format_1.write(".qmd/index.yml", "collections:\n  workspace: {path: away}\n")
    assert format_1.files("濾網") == ["memory/2026-03-05.md"]


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_the_stored_indexes_of_later_formats_open(box, version):
    result = restore(box, version).ok("search", "glaze", "--json")
    (hit,) = result.json
    assert ("older format" in result.err) == (version < FORMAT)
    assert (hit["file"], hit["date"]) == ("qmd://workspace/.learnings/LEARNINGS.md", "2026-03-07")
    assert "0 new, 0 updated" in box.ok("update").out
    rows = catalog_rows(box.catalog)
    box.ok("update", "--rebuild")
    assert rows == catalog_rows(box.catalog), "entries are cut differently: raise FORMAT"


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_upgraded_index_takes_transcripts(box, version):
    file = append(box.base / "past/talk.jsonl", as_jsonl(claude("user", "amber flange")))
    restore(box, version).ok("collection", "add", file.parent, "--transcripts")
    assert box.files("amber flange") == ["talk.jsonl"]


@pytest.mark.parametrize("version", range(4, FORMAT + 1))
def test_stored_transcripts_are_cut_as_they_were(box, version):
    stored = catalog_rows(restore(box, version).catalog)
    box.ok("update", "--rebuild")
    assert "sessions/talk.jsonl" in {row[0] for row in stored}
    assert stored == catalog_rows(box.catalog), "entries are cut differently: raise FORMAT"


@pytest.mark.parametrize("argv", [["imprimante"], ["Atelier"], ["réparer", "--tag", "project"]])
def test_the_stored_terms_of_format_3_are_found(box, argv):
    assert restore(box, 3).files(*argv) == ["memory/2026-W10.md"], "the analyser has changed: raise FORMAT"


def test_an_older_index_lists_its_tasks_before_its_notes_are_cut_again(box):
    restore(box, 7)
    execute(box.catalog, "UPDATE qmd_entries SET text = '- [ ] glaze' WHERE id = (SELECT min(id) FROM qmd_entries)")
    upgrade(box.catalog)
    with open_catalog(box.catalog) as catalog:
        assert [each.entry.text for each in catalog.tasks(Filters())] == ["- [ ] glaze"]


def test_an_older_index_answers_before_its_notes_are_cut_again(format_1, monkeypatch):
    monkeypatch.setattr(opened, "_UPGRADE_SECONDS", 0)
    monkeypatch.setattr(changes, "_LEAST_CATCH_UP_SECONDS", -1)
    result = format_1.ok("search", "濾網 kiln", "--json")
    assert len(result.json) == 2
    assert "the index is behind: 1 file" in result.err


@pytest.mark.models
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_the_stored_vectors_of_every_format_are_used(box, version):
    assert restore(box, version).files("what is the oven's temperature", command="vsearch")[0] == "MEMORY.md"
    box.ok("update")
    assert "already have embeddings" in box.ok("embed").out
    assert "keyword index: whole" in box.ok("doctor").out


def test_an_older_format_is_rebuilt_with_a_notice(box):
    box.index({"a.md": "kiln"})
    execute(box.catalog, "UPDATE qmd_meta SET value = 0 WHERE name = 'format'")
    result = box.ok("search", "kiln")
    assert ("older format" in result.err, "a.md" in result.out) == (True, True)


@pytest.mark.models
def test_a_newer_format_is_refused_untouched(box):
    box.index({"a.md": "kiln"}, embed=True)
    execute(box.catalog, "UPDATE qmd_meta SET value = 99 WHERE name = 'format'")
    before = bytes_under(box.catalog.parent)
    for argv in (
        ["update"],
        ["update", "--rebuild"],
        ["embed"],
        ["cleanup"],
        ["search", "kiln"],
        ["memory_search", "kiln"],
    ):
        assert "format 99" in box.fails(*argv)
    assert bytes_under(box.catalog.parent) == before


def test_an_index_of_the_peer_is_copied_aside(box):
    box.write("a.md", "kiln")
    box.configure("collections:\n  mem: {path: '{root}'}\n")
    box.catalog.parent.mkdir(parents=True)
    execute(
        box.catalog, "CREATE TABLE documents (path); CREATE TABLE content (doc); INSERT INTO content VALUES ('theirs')"
    )
    result = box.ok("search", "kiln")
    assert ("was copied to" in result.err, "qmd://mem/a.md" in result.out) == (True, True)
    with closing(sqlite3.connect(f"{box.catalog}.before-qmd-memory")) as copy:
        assert copy.execute("SELECT doc FROM content").fetchall() == [("theirs",)]


def test_kept_conversations_and_the_record_of_a_setup_open(box):
    home = box.base / "home"
    stored = FIXTURES / "conversations-1"
    for file in filter(os.path.isfile, stored.rglob("*")):
        restored = home / file.relative_to(stored).as_posix().replace("dot-", ".", 1)
        append(restored, file.read_bytes().replace(b"{home}", bytes(home)))
    recalled = box.recalled("celadon teapots walrus", "--all-projects")
    assert ("Celadon, fired to cone 10." in recalled, "walrus" in recalled) == (True, False)
    box.ok("setup", "--remove", "--apply")
    left = {path.name for path in home.rglob("*") if path.is_file() and not {".local", ".cache"} & set(path.parts)}
    assert left == {"gone.jsonl"}
